"""Measures for each group of rows."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from lossary.catalog.kinds.options import Options
from lossary.catalog.measures.measure import Measure
from lossary.catalog.score import Measures
from lossary.catalog.scoring.columns import Columns
from lossary.catalog.scoring.group_stream import GroupStream
from lossary.catalog.scoring.groups import Key, Segments, segments_of, tallies_by
from lossary.catalog.scoring.prepare import prepare
from lossary.catalog.scoring.scoring import Scoring
from lossary.catalog.scoring.tally import Outcome, Tally, category_of, status_of, warn_of_skipped
from lossary.catalog.sources.opening import open_call
from lossary.evaluation.reports.report_table import Report
from lossary.evaluation.uncertainty.cells import Cell, cells_of
from lossary.evaluation.uncertainty.design import with_design
from lossary.evaluation.uncertainty.methods import intervals_by
from lossary.evaluation.uncertainty.results import Interval
from lossary.evaluation.uncertainty.spec import IntervalSpec, check_size, interval_spec
from lossary.losses.errors import InputError, warn

Estimates = dict[Key, dict[Cell, Outcome]]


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
    resamples: int = 1000,
    rng: int | np.random.Generator | None = None,
    **options: Any,
) -> Report:
    """A table with a line for each group and measure. It takes the options of `score`.

    `by` is a column, or several as a dataframe, dict or list. Rows whose group is missing form a
    group of their own. `ci` is a level such as 0.95, and adds each group's `interval`.

    >>> report("mae", [1, 2, 3], [2, 2, 5], weights=[1, 3, 2], by={"shop": ["a", "a", "b"]})
    shop  measure  rows  weight  value
    ----  -------  ----  ------  -----
    a     mae         2       4   0.25
    b     mae         1       2      2
    """
    spec = spec_for(ci, clusters, resamples, rng)
    source = open_call(measure, Columns(y_true, y_pred, weights, by, clusters), data, options)
    if spec is None and not source.in_memory:
        stream = source.streamed(GroupStream)
        return report_of(stream.tallies(), stream.names, stream.options)
    columns = source.whole()
    scoring = prepare(source.measures, columns, source.options)
    beside = {"y_true": columns.y_true, "y_pred": columns.y_pred, "weights": columns.weights}
    segments = segments_of(columns.by, scoring.size + scoring.dropped, **beside)
    if spec is not None:
        spec = with_design(spec, scoring, columns.clusters, **beside)
    return report_on(scoring, segments, spec)


def spec_for(ci: Any, clusters: Any, resamples: Any, rng: Any) -> IntervalSpec | None:
    """The spec for a report's intervals, if it is to have any. True stands for 0.95."""
    if ci is not None and ci is not False:
        return interval_spec(0.95 if ci is True else ci, resamples, rng)
    if clusters is not None:
        raise InputError("clusters= changes only intervals. Pass ci=0.95 too, or by= for groups.")
    return None


def report_on(scoring: Scoring, segments: Segments, spec: IntervalSpec | None = None) -> Report:
    """The report of prepared rows."""
    if spec is not None:
        check_size(spec, len(segments.keys) * len(scoring.measures))
    tallies = tallies_by(scoring, segments)
    found = _findings(tallies, scoring.options)
    if spec is not None:
        estimates = {key: each.estimates for key, each in found.items()}
        for key, intervals in intervals_by(scoring, segments, estimates, spec, tallies).items():
            found[key].intervals.update(intervals)
    return laid_out(found, segments.names, scoring.measures)


def report_of(tallies: Mapping[Key, Tally], names: Sequence[str], options: Options) -> Report:
    """The report of each group's tally. Tallies need not keep rows, so it has no intervals."""
    return laid_out(_findings(tallies, options), names, next(iter(tallies.values())).measures)


def _findings(tallies: Mapping[Key, Tally], options: Options) -> dict[Key, Findings]:
    """After the errors and warnings that scoring all the rows at once would give."""
    groups = list(tallies.values())
    weighty = next((tally for tally in groups if tally.weight), groups[0])
    rows, dropped = sum(each.rows for each in groups), sum(each.dropped for each in groups)
    weighty._replace(rows=rows, dropped=dropped).check()
    return {
        key: Findings(tallies[key].rows, tallies[key].weight, estimates, {})
        for key, estimates in estimates_of(tallies, options).items()
    }


def laid_out(
    found: Mapping[Key, Findings], names: Sequence[str], measures: Mapping[str, Measure]
) -> Report:
    """The table, with one warning for all that is undefined or doubtful in it."""
    keys: list[Key] = []
    lines: list[dict[str, Any]] = []
    limits = None
    for group, (rows, weight, estimates, intervals) in found.items():
        for (key, label), (value, reason, *_) in estimates.items():
            of_class = measures[key].task == "classification"
            line = {
                "measure": key,
                "class": label if of_class else None,
                "target": None if of_class else label,
                "rows": rows,
                "weight": weight,
                "value": value,
            }
            if intervals:
                limits = intervals[key, label]
                reason = limits.reason
                line |= {"low": limits.low, "high": limits.high}
                line["undefined_resamples"] = limits.undefined_resamples
            line["reason"] = f"{key} {reason}" if reason else None
            keys.append(group)
            lines.append(line)
    columns = {name: [line[name] for line in lines] for name in lines[0]}
    for name in ("class", "target"):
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


def estimates_of(tallies: Mapping[Key, Tally], options: Options) -> Estimates:
    """Each group's numbers. Where a measure has one per class, it has in every group."""
    outcomes = {group: tally.outcomes(options) for group, tally in tallies.items()}
    warn_of_skipped(outcomes.values(), "the groups" * (len(outcomes) > 1))
    labels = {
        key: list(value)
        for own in outcomes.values()
        for key, (value, *_) in own.items()
        if isinstance(value, dict)
    }
    for own in outcomes.values():
        for key in labels:
            if not isinstance(own[key].value, dict):
                own[key] = own[key]._replace(value=dict.fromkeys(labels[key], own[key].value))
    return {group: cells_of(own) for group, own in outcomes.items()}
