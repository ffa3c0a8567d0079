"""Measures for each group of rows."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple, Unpack

import numpy as np

from lossary.catalog.kinds.keywords import ScoreOptions
from lossary.catalog.kinds.options import Options
from lossary.catalog.measures.measure import PARTS, Measure
from lossary.catalog.score import Measures
from lossary.catalog.scoring.columns import Columns
from lossary.catalog.scoring.grouped.finish import columns_of
from lossary.catalog.scoring.grouped.tallies import GroupTallies
from lossary.catalog.scoring.groups import Key, key_columns
from lossary.catalog.scoring.tally import Outcome, category_of, status_of
from lossary.catalog.sources.opening import open_call
from lossary.evaluation.reports.report_table import Report
from lossary.evaluation.uncertainty.cells import Cell
from lossary.evaluation.uncertainty.estimation import Estimation, estimate
from lossary.evaluation.uncertainty.results import Interval
from lossary.evaluation.uncertainty.spec import IntervalSpec, Method, interval_spec
from lossary.losses.errors import InputError, warn

_OF_INTERVALS = ("low", "high", "undefined_resamples", "standard_error")


class Findings(NamedTuple):
    """One group's numbers. `intervals` is empty if none were asked for."""

    rows: int
    weight: float
    estimates: dict[Cell, Outcome]
    intervals: dict[Cell, Interval]


def report(
    measure: Measures,
    y_true: Any,
    y_pred: Any,
    *,
    weights: Any = None,
    data: Any = None,
    by: Any = None,
    ci: float | None = None,
    clusters: Any = None,
    strata: Any = None,
    method: Method = "bootstrap",
    resamples: int = 1000,
    rng: int | np.random.Generator | None = None,
    **options: Unpack[ScoreOptions],
) -> Report:
    """A table with a line for each group and measure. It takes the options of `score`.

    `by` is a column, or several as a dataframe, dict or list. Rows whose group is missing form a
    group of their own. `ci` is a level such as 0.95, and adds each group's `interval`, whose
    options `method`, `clusters`, `strata`, `resamples` and `rng` then apply.

    >>> report("mae", [1, 2, 3], [2, 2, 5], weights=[1, 3, 2], by={"shop": ["a", "a", "b"]})
    shop  measure  rows  weight  value
    ----  -------  ----  ------  -----
    a     mae         2       4   0.25
    b     mae         1       2      2
    """
    spec = spec_for(ci, clusters, resamples, rng, method, strata)
    columns = Columns(y_true, y_pred, weights, by, clusters, strata=strata)
    source = open_call(measure, columns, data, options)
    if spec is not None:
        return report_with_intervals(estimate(source, spec))
    with source.tallies() as tallies:
        return report_of(tallies, source.options)


def spec_for(
    ci: Any, clusters: Any, resamples: Any, rng: Any, method: Any = "bootstrap", strata: Any = None
) -> IntervalSpec | None:
    """The spec for a report's intervals, if it is to have any. True stands for 0.95."""
    if ci is not None and ci is not False:
        return interval_spec(0.95 if ci is True else ci, resamples, rng, method)
    for name, given in (("clusters", clusters), ("strata", strata)):
        if given is not None:
            raise InputError(
                f"{name}= changes only intervals. Pass ci=0.95 too, or by= for groups."
            )
    if method != "bootstrap":
        raise InputError("method= changes only intervals. Pass ci=0.95 too.")
    return None


def report_of(tallies: GroupTallies, options: Options) -> Report:
    """The report of each group's tally, made column by column."""
    tallies.whole.check()
    found = columns_of(tallies, options)
    width = len(found)

    def interleaved(columns: Sequence[list[Any]]) -> list[Any]:
        """From each number's column of groups to a column of lines."""
        if width == 1:
            return columns[0]
        lines = [None] * (width * len(tallies))
        for at, column in enumerate(columns):
            lines[at::width] = column
        return lines

    reasons: list[str | None] = [None] * (width * len(tallies))
    for at, ((key, _), column) in enumerate(found.items()):
        for groups, reason in column.reasons:
            text = f"{key} {reason}"
            for group in groups:
                reasons[group * width + at] = text
    named = _named(list(found), tallies.whole.measures)
    columns = {name: own * len(tallies) for name, own in named.items()} | {
        "rows": interleaved([tallies.rows.tolist()] * width),
        "weight": interleaved([tallies.weights.tolist()] * width),
        "value": interleaved([each.values for each in found.values()]),
        "reason": reasons,
    }
    by = {
        name: interleaved([labels] * width)
        for name, labels in zip(tallies.names, key_columns(tallies.groups), strict=True)
    }
    return _warned(by, columns, tallies.whole.measures)


def report_with_intervals(found: Estimation) -> Report:
    tallies = found.tallies
    findings = {
        key: Findings(rows, weight, {**found.estimates[key]}, found.intervals[key])
        for key, rows, weight in zip(
            tallies, tallies.rows.tolist(), tallies.weights.tolist(), strict=True
        )
    }
    result = laid_out(findings, tallies.names, tallies.whole.measures)
    result._shares_clusters = found.shares_clusters
    return result


def laid_out(
    found: Mapping[Key, Findings], names: Sequence[str], measures: Mapping[str, Measure]
) -> Report:
    """The report of each group's findings."""
    lines = [(key, own, cell) for key, own in found.items() for cell in own.estimates]
    columns: dict[str, list[Any]] = _named([cell for _, _, cell in lines], measures) | {
        "rows": [own.rows for _, own, _ in lines],
        "weight": [own.weight for _, own, _ in lines],
        "value": [own.estimates[cell].value for _, own, cell in lines],
    }
    intervals = [own.intervals[cell] for _, own, cell in lines if own.intervals]
    for name in _OF_INTERVALS if intervals else ():
        columns[name] = [getattr(each, name) for each in intervals]
    reasons = [(cell[0], (own.intervals or own.estimates)[cell].reason) for _, own, cell in lines]
    columns["reason"] = [f"{key} {reason}" if reason else None for key, reason in reasons]
    by = {name: [key[at] for key, _, _ in lines] for at, name in enumerate(names)}
    return _warned(by, columns, measures, intervals[-1] if intervals else None)


def _named(cells: Sequence[Cell], measures: Mapping[str, Measure]) -> dict[str, list[Any]]:
    """The columns that say which number each line holds."""
    columns: dict[str, list[Any]] = {"measure": [key for key, _ in cells]}
    used = {measures[key]._part for key, label in cells if label is not None}
    for name in filter(used.__contains__, PARTS):
        columns[name] = [label if measures[key]._part == name else None for key, label in cells]
    return columns


def _warned(
    by: dict[str, list[Any]],
    columns: dict[str, list[Any]],
    measures: Mapping[str, Measure],
    sample: Interval | None = None,
) -> Report:
    """The table, with one warning for all that is undefined or doubtful in it."""
    by = {f"by_{name}" if name in columns else name: own for name, own in by.items()}
    result = Report(by | columns, tuple(by), measures, sample)
    if caveats := result._caveats():
        undefined = any(columns.get("undefined_resamples", ()))
        doubtful = compress(columns["value"], columns["reason"])
        warn(" ".join(caveats), category_of("undefined" if undefined else status_of(doubtful)))
    return result
