"""Measures for each group of rows."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from lossary.catalog.kinds.options import Options
from lossary.catalog.measures.measure import PARTS, Measure
from lossary.catalog.score import Measures
from lossary.catalog.scoring.columns import Columns
from lossary.catalog.scoring.group_stream import GroupStream
from lossary.catalog.scoring.groups import Key, segments_of, tallies_by
from lossary.catalog.scoring.tally import Outcome, Tally, category_of, status_of
from lossary.catalog.sources.opening import open_call
from lossary.evaluation.reports.report_table import Report
from lossary.evaluation.uncertainty.cells import Cell, estimates_of
from lossary.evaluation.uncertainty.estimation import Estimation, check_groups, estimate
from lossary.evaluation.uncertainty.pairing import beside
from lossary.evaluation.uncertainty.results import Interval
from lossary.evaluation.uncertainty.spec import IntervalSpec, Method, interval_spec
from lossary.losses.errors import InputError, warn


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
    **options: Any,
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
    if not source.in_memory:
        stream = source.streamed(GroupStream)
        return report_of(stream.tallies(), stream.names, stream.options)
    columns, scoring = source.whole(), source.prepared()
    segments = segments_of(columns.by, scoring.size + scoring.dropped, **beside(columns))
    return report_of(tallies_by(scoring, segments), segments.names, scoring.options)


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


def report_of(tallies: Mapping[Key, Tally], names: Sequence[str], options: Options) -> Report:
    """The report of each group's tally."""
    check_groups(tallies)
    estimates = estimates_of(tallies, options)
    return report_with_intervals(Estimation(names, tallies, estimates, {}))


def report_with_intervals(found: Estimation) -> Report:
    findings = {
        key: Findings(
            tally.rows, tally.weight, {**found.estimates[key]}, found.intervals.get(key, {})
        )
        for key, tally in found.tallies.items()
    }
    return laid_out(findings, found.names, next(iter(found.tallies.values())).measures)


def laid_out(
    found: Mapping[Key, Findings], names: Sequence[str], measures: Mapping[str, Measure]
) -> Report:
    """The table, with one warning for all that is undefined or doubtful in it."""
    keys: list[Key] = []
    lines: list[dict[str, Any]] = []
    limits = None
    for group, (rows, weight, estimates, intervals) in found.items():
        for (key, label), (value, reason, *_) in estimates.items():
            line = {
                "measure": key,
                **dict.fromkeys(PARTS),
                measures[key]._part: label,
                "rows": rows,
                "weight": weight,
                "value": value,
            }
            if intervals:
                limits = intervals[key, label]
                reason = limits.reason
                line |= {"low": limits.low, "high": limits.high}
                line["undefined_resamples"] = limits.undefined_resamples
                line["standard_error"] = limits.standard_error
            line["reason"] = f"{key} {reason}" if reason else None
            keys.append(group)
            lines.append(line)
    columns = {name: [line[name] for line in lines] for name in lines[0]}
    for name in PARTS:
        if all(label is None for label in columns[name]):
            del columns[name]
    by = {
        f"by_{name}" if name in columns else name: [key[at] for key in keys]
        for at, name in enumerate(names)
    }
    result = Report(by | columns, tuple(by), measures, limits)
    if caveats := result._caveats():
        warn(
            " ".join(caveats),
            category_of(
                "undefined"
                if any(columns.get("undefined_resamples", ()))
                else status_of(columns["value"])
            ),
        )
    return result
