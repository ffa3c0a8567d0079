"""The rows' order in time and their series: for scales such as that of mase, and for horizons."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.labels import Labels
from lossary.evaluation.folds.target import SERIES
from lossary.evaluation.resampling.sample import Fold, Sample, are_dates
from lossary.evaluation.resampling.strategies import Resampling, TimeSeriesCV
from lossary.losses.errors import InputError, Message, Option, warn


def periods_of(sample: Sample, folds: Sequence[Fold], strategy: Any, size: int) -> Array | None:
    """The rank of each row's date, or of its place, where that is known to be its order in time.

    It is known where the groups can only be dates, or where every fold tests on later rows.
    """
    dated = sample.groups is not None and are_dates(sample.groups.values)
    if not dated and isinstance(strategy, Resampling) and not isinstance(strategy, TimeSeriesCV):
        return None
    periods = np.full(size, -1)
    try:
        periods[sample.rows] = sample.periods()
    except InputError:  # the groups have no order
        return None
    # Another library's splitter may shuffle the training rows, which given pairs keep as they are.
    by_place = sample.groups is None and hasattr(strategy, "split")
    return periods if dated or by_place or goes_forward(periods, folds) else None


def goes_forward(periods: Array | None, folds: Sequence[Fold]) -> bool:
    """Whether they are a backtest's folds: each tests only on what follows its training rows."""
    return periods is not None and all(
        fold.train_size and periods[fold.test].min() > periods[fold.train].max() for fold in folds
    )


def in_time_order(rows: Array, periods: Array | None, series: Labels | None) -> Array:
    """One series after another, each from its first date to its last."""
    if periods is not None:
        rows = rows[np.argsort(periods[rows], kind="stable")]
    return rows if series is None else rows[np.argsort(series.codes[rows], kind="stable")]


def check_steps(
    key: str, rows: Array, periods: Array | None, series: Labels | None, groups: Labels | None
) -> None:
    """Refuse to scale the measure `key` by steps that lead from one series into another."""
    if groups is None:
        return
    why = f"{key} is scaled by the steps from each value to the next, but "
    advice = Message(
        " Pass ", Option(SERIES), f' with all that tells series apart, or "{key}(scale=...)".'
    )
    if periods is None:
        if series is None and np.bincount(groups.codes[rows]).max() > 1:
            warn(why + "some lead from one group into another, which can flatter it." + advice)
        return
    ordered = in_time_order(rows, periods, series)
    repeated = np.diff(periods[ordered]) == 0
    if series is not None:
        repeated &= np.diff(series.codes[ordered]) == 0
    if repeated.any():
        row = ordered[repeated.argmax()]
        whose = "" if series is None else f" of the series {series.values[series.codes[row]]!r}"
        date = groups.values[groups.codes[row]]
        raise InputError(why, f"several rows{whose} have the date {date}.", advice)
