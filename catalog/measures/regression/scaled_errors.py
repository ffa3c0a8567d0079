"""Forecast errors as multiples of a scale: the error of repeating the last training value."""

import math
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import numbers
from lossary.adapters.columns.labels import Labels
from lossary.adapters.columns.missing import refuse_missing
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.define import from_terms
from lossary.catalog.measures.regression.errors import absolute_errors
from lossary.losses.errors import InputError
from lossary.losses.facts import NON_NEGATIVE, About, Floats
from lossary.losses.sources import HYNDMAN

_NO_SCALE = "its scale is 0, as it is for training targets that never change"


def _step_size(y: Any, series: Labels | None, power: int) -> dict[str, Any]:
    """The power mean of the steps between neighbouring rows; with `series`, one for each of them.

    It belongs to the series, so weights have no part in it.
    """
    values = numbers(y, "y").astype(np.float64)
    if values.ndim != 1:
        raise InputError("Each target needs a scale of its own. Evaluate one target at a time.")
    refuse_missing(values, "y")
    steps = np.abs(np.diff(values)) ** power
    if series is None:
        return {"scale": (float(steps.sum()) / max(len(steps), 1)) ** (1 / power)}
    within = np.diff(series.codes) == 0
    codes, count = series.codes[1:][within], len(series.values)
    means = np.bincount(codes, steps[within], count) / np.bincount(codes, None, count).clip(1)
    return {"scale": means ** (1 / power)}


def _mean_step(y: Any, weights: Any, series: Labels | None = None) -> dict[str, Any]:
    return _step_size(y, series, 1)


def _rms_step(y: Any, weights: Any, series: Labels | None = None) -> dict[str, Any]:
    return _step_size(y, series, 2)


@from_terms(
    prediction="point",
    direction="minimize",
    accepts={"scale": NON_NEGATIVE},
    undefined=_NO_SCALE,
    from_training=_mean_step,
    stepwise=True,
    about=About(
        meaning="Mean absolute scaled error: mae over the scale s, the mae that repeating the "
        "last value had in training.",
        formula=r"\frac{\sum_i w_i \, |\hat y_i - y_i|}{s \, \sum_i w_i}",
        range=(0, math.inf),
        best=0,
        estimates="median",
        use="Forecasts of series with different units, or with zeros, are to be compared.",
        avoid="The rows have no order in time, so that the step between neighbours means nothing.",
        pitfalls=(
            "evaluate takes the scale from each training fold: the unweighted mean of the absolute "
            "one-step changes. Elsewhere, and for a seasonal baseline, pass scale=.",
            "Above 1 need not be bad: the baseline only had to look one step ahead.",
            "One scale serves every row, unless evaluate is given series=.",
        ),
        related=("rmsse", "mae", "wape", "rae"),
        aliases=("mean absolute scaled error",),
        tags=("forecasting", "time series", "scale-free", "baseline", "intermittent demand"),
        chinese="平均绝对比例误差",
        source=HYNDMAN,
        example="mase(scale=2)",
    ),
)
def mase(rows: Rows, *, scale: float) -> Floats:
    errors = absolute_errors(rows)
    errors /= scale
    return errors


@from_terms(
    "rms",
    prediction="point",
    direction="minimize",
    accepts={"scale": NON_NEGATIVE},
    undefined=_NO_SCALE,
    from_training=_rms_step,
    stepwise=True,
    about=About(
        meaning="Root mean squared scaled error: rms over the scale s, the rms that repeating the "
        "last value had in training.",
        formula=r"\sqrt{\frac{\sum_i w_i \, ((\hat y_i - y_i) / s)^2}{\sum_i w_i}}",
        range=(0, math.inf),
        best=0,
        estimates="mean",
        use="Series of different sizes are compared, and forecasts must be right on average, as "
        "for items that seldom sell.",
        avoid="A few spikes should not decide the result. mase counts them for less.",
        pitfalls=(
            "evaluate takes the scale from each training fold: the root of the unweighted mean of "
            "the squared one-step changes. Elsewhere pass scale=, in the target's unit.",
            "With series= it takes one root over all the rows. Where each series' own root is "
            "to be averaged, take those from Evaluation.by.",
        ),
        related=("mase", "rms", "rse"),
        aliases=("root mean squared scaled error",),
        tags=("forecasting", "time series", "scale-free", "baseline", "intermittent demand"),
        chinese="均方根比例误差",
        source=HYNDMAN,
        example="rmsse(scale=2)",
    ),
)
def rmsse(rows: Rows, *, scale: float) -> Floats:
    errors = absolute_errors(rows)
    errors /= scale
    errors *= errors
    return errors
