"""What ``lossary score`` works out: a line for each group and measure, and what was assumed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from lossary.adapters.columns.classes import UNSEEN, format_labels
from lossary.adapters.files.source import Source
from lossary.catalog.kinds.base import kind_named
from lossary.catalog.kinds.rows import Reading
from lossary.catalog.measures.measure import PARTS
from lossary.catalog.sources.files import FileSource
from lossary.evaluation.reports.report import report_of, report_with_intervals
from lossary.evaluation.reports.report_table import Report
from lossary.evaluation.uncertainty.estimation import estimate
from lossary.evaluation.uncertainty.results import Comparison
from lossary.evaluation.uncertainty.spec import IntervalSpec

Line = dict[str, Any]

_OWN_KEYS = ("against", "difference", "p_value", "error_bound")


class Scored(NamedTuple):
    report: Report
    lines: list[Line]
    readings: list[Reading]


def group_names(by: Sequence[str], source: Source) -> dict[str, str] | None:
    """The columns of groups, under names that the keys added here cannot overwrite."""
    columns = map(source.column, by)
    return {f"by_{name}" if name in _OWN_KEYS else name: name for name in columns} or None


def scored(feed: FileSource, plan: IntervalSpec | None) -> Scored:
    beside, after = [], []
    if plan is None:
        with feed.tallies() as tallies:
            report = report_of(tallies, feed.options)
    else:
        found = estimate(feed, plan)
        tallies, report = found.tallies, report_with_intervals(found)
        for each in (each for own in found.intervals.values() for each in own.values()):
            if isinstance(each, Comparison):
                beside.append({"against": each.b, "difference": each.estimate})
                after.append({"p_value": each.p_value})
    pieces = tallies.whole.pieces
    return Scored(report, _lines(report, beside, after), [piece.reading for piece in pieces])


def _lines(report: Report, beside: Sequence[Line] = (), after: Sequence[Line] = ()) -> list[Line]:
    """`beside` goes after each line's value, and `after` after its interval."""
    lines = []
    for at, given in enumerate(report):
        line: Line = {}
        for name, cell in given.items():
            if name != "error_bound" and (cell or name != "reason"):
                line[name] = cell
            if name == "value" and hasattr(cell, "error_bound"):
                other = getattr(beside[at]["against"], "error_bound", 0) if beside else 0
                line["error_bound"] = cell.error_bound + other
            if beside:
                line |= beside[at] if name == "value" else after[at] if name == "high" else {}
        lines.append(line)
    return lines


def as_table(found: Scored) -> list[Line]:
    """Without what the notes say once. Labels are text, so that no number among them is rounded."""
    report, lines = found.report, found.lines
    hidden = {"reason", "undefined_resamples", *(() if report.by else ("rows", "weight"))}
    if report.resamples:
        hidden.add("standard_error")
    if all(line["weight"] == line["rows"] for line in lines):
        hidden.add("weight")
    names = dict.fromkeys(name for line in lines for name in line if name not in hidden)
    labels = {*report.by, *PARTS}
    return [
        {name: report._cell(name, at) if name in labels else line.get(name) for name in names}
        for at, line in enumerate(lines)
    ]


def assumed(feed: FileSource, found: Scored) -> tuple[dict[str, Any], list[str]]:
    """How the rows were read: as facts for the JSON, and in words."""
    source, layout, options = feed.source, feed.layout, feed.options
    pred, *against = ([*each.values()] for each in layout.predictions)
    facts: dict[str, Any] = {"file": source.name, "rows": source.rows, "dropped": source.dropped}
    facts |= {"target": layout.truth, "pred": pred, "weights": layout.weights}
    notes = []
    for reading in found.readings:
        if reading.classes and "classes" not in facts:
            notes += _about_classes(reading, feed, facts)
        elif note := _as_stated(reading, feed).sentence(layout.predictions[0]):
            notes += [note] * (note not in notes)
    weights = f"Weighted by {layout.weights!r}" if layout.weights else "No weights"
    if options.class_weights:
        facts["class_weights"] = options.class_weights
        weights = f"{weights}, and by class" if layout.weights else "Weighted by class"
    notes.append(f"{weights}.")
    if source.dropped:
        notes.append(f"Rows dropped for a missing value: {source.dropped:,}.")
    if any("error_bound" in line for line in found.lines):
        notes.append("A binned result is no further than error_bound from the exact one.")
    if against:
        facts["against"] = against[0]
        notes.append(
            f"The difference is {format_labels(pred)} minus {format_labels(against[0])}; low, high "
            "and p_value are those of the difference."
        )
    facts |= found.report._about()
    notes += found.report._method_note()
    return facts, notes


def _as_stated(reading: Reading, feed: FileSource) -> Any:
    """The kind of the file's own columns, which measures may read converted, as logits are."""
    stated = kind_named(feed.options.prediction)
    return stated if stated.by_class and reading.kind.by_class else reading.kind


def _about_classes(reading: Reading, feed: FileSource, facts: dict[str, Any]) -> list[str]:
    """Also adds to `facts`."""
    assert reading.classes is not None
    kind, columns = _as_stated(reading, feed), feed.layout.predictions[0]
    labels, at = reading.classes.labels, reading.classes.positive
    positive = None if at is None or len(labels) > 2 else labels[at]
    facts["classes"] = reading.classes.known
    facts["positive"] = None if positive is UNSEEN else positive
    note = f"Classes: {format_labels(facts['classes'])}."
    notes = [note if positive is None else f"{note} Positive: {positive!r}."]
    notes += filter(None, [kind.sentence(columns)])
    decided = [key for key, each in feed.measures.items() if each._kind.takes_threshold]
    if decided and kind.by_class:
        kind = kind.read_by(feed.measures[decided[0]]._kind, False)
        rule = f"the class with the highest {kind.singular}"
        if len(labels) == 2 and (reading.threshold is not None or len(columns) == 1):
            facts["threshold"] = kind.even if reading.threshold is None else reading.threshold
            rule = f"the positive class where its {kind.singular} is {facts['threshold']} or more"
        notes.append(f"For {', '.join(decided)}, the prediction is {rule}.")
    return notes
