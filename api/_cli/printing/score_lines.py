"""What ``lossary score`` works out: a line for each group and measure, and what was assumed."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from lossary._cli.printing.lines import Line, Lines, difference_note
from lossary.adapters.columns.classes import UNSEEN, format_labels
from lossary.adapters.files.source import Source
from lossary.catalog.kinds.base import kind_named
from lossary.catalog.kinds.rows import Reading
from lossary.catalog.measures.measure import PARTS
from lossary.catalog.sources.files import FileSource
from lossary.evaluation.reports.comparisons import with_comparisons
from lossary.evaluation.reports.report import report_of, report_with_intervals
from lossary.evaluation.reports.report_table import Report
from lossary.evaluation.tables.table import OF_DIFFERENCE, OWN_LIMITS
from lossary.evaluation.uncertainty.estimation import estimate
from lossary.evaluation.uncertainty.spec import IntervalSpec


class Scored(NamedTuple):
    report: Report
    readings: list[Reading]


def group_names(by: Sequence[str], source: Source) -> dict[str, str] | None:
    """The columns of groups, under names that the keys added here cannot overwrite."""
    taken = (*OF_DIFFERENCE, *OWN_LIMITS, "error_bound")
    return {
        f"by_{name}" if name in taken else name: name for name in map(source.column, by)
    } or None


def scored(feed: FileSource, spec: IntervalSpec | None, own_limits: bool) -> Scored:
    if spec is None:
        with feed.tallies() as tallies:
            report = report_of(tallies, feed.options)
    else:
        found = estimate(feed, spec)
        tallies, report = found.tallies, report_with_intervals(found)
        if feed.columns.against:
            report = with_comparisons(report, [found], own_limits)
    return Scored(report, [piece.reading for piece in tallies.whole.pieces])


def report_lines(feed: FileSource, found: Scored, other: str, own_limits: bool) -> Lines:
    """`other` names what the predictions were compared with, if anything."""
    report, (facts, notes) = found.report, assumed(feed, found.readings)
    unsaid = ("reason", "error_bound")
    records = [
        {k: v for k, v in line.items() if v is not None or k not in unsaid} for line in report
    ]
    if "error_bound" in report.columns:
        notes.append("A binned result is no further than error_bound from the exact one.")
    if other:
        notes.append(difference_note(format_labels(facts["pred"]), other, own_limits))
    facts, notes = facts | report._about(), notes + report._method_note()
    printed = _printed(report, records)
    return Lines(records, facts, printed, title_of(feed), notes, records, report.by)


def title_of(feed: FileSource) -> str:
    source, layout = feed.source, feed.layout
    truth, pred = (
        format_labels(each, 4) for each in (layout.truth, layout.predictions[0].values())
    )
    return f"{source.name}, {source.rows:,} rows: {truth} predicted by {pred}"


def _printed(report: Report, lines: list[Line]) -> Iterator[Line]:
    """Without what the notes say once. Labels are text, so that no number among them is rounded."""
    hidden = {"reason", "undefined_resamples", *(() if report.by else ("rows", "weight"))}
    if report.resamples:
        hidden.add("standard_error")
    if all(line["weight"] == line["rows"] for line in lines):
        hidden.add("weight")
    names = dict.fromkeys(name for line in lines for name in line if name not in hidden)
    labels = {*report.by, *PARTS}
    for at, line in enumerate(lines):
        yield {name: report._cell(name, at) if name in labels else line.get(name) for name in names}


def assumed(feed: FileSource, readings: Sequence[Reading]) -> tuple[dict[str, Any], list[str]]:
    """How the rows were read: as facts for the JSON, and in words."""
    source, layout, options = feed.source, feed.layout, feed.options
    pred, *against = ([*each.values()] for each in layout.predictions)
    facts: dict[str, Any] = {"file": source.name, "rows": source.rows, "dropped": source.dropped}
    facts |= {"target": layout.truth, "pred": pred, "weights": layout.weights}
    notes = []
    for reading in readings:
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
    if against:
        facts["against"] = [name for each in against for name in each]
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
