"""The lines of an evaluation, a comparison or a leaderboard."""

from collections.abc import Sequence

from lossary._cli.printing.lines import Line, Lines, difference_note
from lossary.catalog.scoring.groups import Segments
from lossary.evaluation.leaderboards.board import Leaderboard
from lossary.evaluation.leaderboards.head_to_head import compared_by_fold, compared_by_row
from lossary.evaluation.reports.report_table import Report
from lossary.evaluation.results import fold_statistics, result_tables
from lossary.evaluation.results.by_segment import design_of
from lossary.evaluation.results.result import Evaluation
from lossary.evaluation.uncertainty.results import warn_and_unwrap
from lossary.evaluation.uncertainty.spec import IntervalSpec


def evaluation_lines(
    result: Evaluation, segments: Segments | None, spec: IntervalSpec | None
) -> Lines:
    """With a `spec`, every value has its interval."""
    if segments is not None:
        return _of_report(result, _report(result, segments, spec))
    if spec is None:
        return _whole(result, [])
    found = fold_statistics.intervals(result, list(result.measurement), spec)
    warn_and_unwrap(found)
    limits = [{"low": each.low, "high": each.high} for each in found.values()]
    return _with_method(_whole(result, limits), spec, next(iter(found.values())).method)


def comparison_lines(
    result: Evaluation,
    other: Evaluation,
    name: str,
    segments: Segments | None,
    spec: IntervalSpec,
    own_limits: bool,
) -> Lines:
    """`result` against `other`, which is called `name`."""
    if segments is not None:
        found = _of_report(result, compared_by_row(result, other, segments, spec, own_limits))
    else:
        fields, method = compared_by_fold(result, other, spec, own_limits)
        found = _with_method(_whole(result, fields), spec, method)
    notes = [difference_note(result._model_name, name, own_limits), *found.notes]
    notes += result_tables.notes_unlike(other, result, name)
    return found._replace(notes=notes, facts=found.facts | {"baseline": name})


def board_lines(
    board: Leaderboard,
    gated: str,
    rivals: Sequence[str],
    segments: Segments | None,
    spec: IntervalSpec | None,
) -> Lines:
    """Requirements are on the model `gated`, and those on differences against each of `rivals`."""
    if segments is not None:
        each = {name: _of_report(e, _report(e, segments, spec)) for name, e in board.items()}
        return each[gated]._replace(
            records=[{"model": name} | line for name in each for line in each[name].records],
            printed=[{"model": name} | line for name in each for line in each[name].printed],
            facts=board._about() | {k: each[gated].facts[k] for k in _METHOD if spec},
            title=f"{board._title()}, for each {' and '.join(segments.names)}",
            notes=list(dict.fromkeys(note for own in each.values() for note in own.notes)),
        )
    records, table = board._records(), board._table(own_limits=spec is not None)
    printed = [dict(zip(table["header"], row, strict=True)) for row in table["rows"]]
    own = [line for line in records if line["model"] == gated]
    checked = [line | {"low": line["value_low"], "high": line["value_high"]} for line in own]
    if rivals:
        checked = [
            line | fields | {"versus": rival}
            for rival in rivals
            for line, fields in zip(own, board._versus(gated, rival), strict=True)
        ]
    shown = printed, table["title"], table["notes"]
    return Lines(records, board._about(), *shown, checked, ("versus",))


_METHOD = ("level", "method", "resamples")


def _report(result: Evaluation, segments: Segments, spec: IntervalSpec | None) -> Report:
    return result._report(segments, None, spec and design_of(result, spec), {})


def _of_report(result: Evaluation, report: Report) -> Lines:
    header, records = report._header(), report._records()
    printed = [{name: report._cell(name, at) for name in header} for at in range(len(report))]
    title = f"{result_tables.title(result)}, for each {' and '.join(report.by)}"
    notes = [*report._notes(), *result_tables.notes(result)]
    facts = result._about() | report._about()
    return Lines(records, facts, printed, title, notes, records, report.by)


def _whole(result: Evaluation, more: list[Line]) -> Lines:
    """`more` has further columns for each line, which go straight after its value."""
    records, (printed, notes) = result._records(), result_tables.printed(result)
    if more:
        records, printed = _inserted(records, more), _inserted(printed, more)
    if more and "against" in more[0]:  # the table would be too wide
        printed = [{k: v for k, v in line.items() if k != "per_fold"} for line in printed]
    return Lines(records, result._about(), printed, result_tables.title(result), notes, records)


def _with_method(lines: Lines, spec: IntervalSpec, method: str) -> Lines:
    notes = [f"{100 * spec.level:g}% intervals: {method}.", *lines.notes]
    return lines._replace(facts=lines.facts | {"level": spec.level, "method": method}, notes=notes)


def _inserted(lines: list[Line], more: list[Line]) -> list[Line]:
    found = []
    for line, added in zip(lines, more, strict=True):
        items = list(line.items())
        at = 1 + list(line).index("value" if "value" in line else "measurement")
        found.append(dict(items[:at]) | added | dict(items[at:]) | added)
    return found
