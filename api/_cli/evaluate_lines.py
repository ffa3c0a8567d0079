"""What ``lossary evaluate`` prints of an evaluation or a leaderboard."""

from typing import Any, NamedTuple

from lossary.evaluation.leaderboards.board import Leaderboard
from lossary.evaluation.reports.report_table import Report
from lossary.evaluation.results import fold_statistics, result_tables
from lossary.evaluation.results.result import Evaluation
from lossary.evaluation.uncertainty.results import warn_and_unwrap

Line = dict[str, Any]


class Lines(NamedTuple):
    records: list[Line]
    """For JSON and CSV."""
    facts: dict[str, Any]
    """For the top level of the JSON."""
    printed: list[Line]
    title: str
    notes: list[str]
    gated: list[Line]
    """What --require is checked against: the lines of the one model, or of the best."""
    by: tuple[str, ...] = ()


def lines_of(result: Evaluation | Leaderboard, segments: Any, level: float | None) -> Lines:
    """With a `level`, every value has its interval."""
    whole = _of_board(result, level) if isinstance(result, Leaderboard) else _of_one(result, level)
    if segments is None:
        return whole
    models = result if isinstance(result, Leaderboard) else {None: result}
    reports = {name: each.by(segments, ci=level, rng=0) for name, each in models.items()}
    records, printed = [], []
    for name, report in reports.items():
        model = {} if name is None else {"model": name}
        records += [model | line for line in report._records()]
        printed += [model | line for line in _printed(report)]
    best, title = next(iter(reports.values())), f"{whole.title}, by group"
    notes = [*dict.fromkeys(note for each in reports.values() for note in each._notes())]
    notes += result_tables.notes(next(iter(models.values())))
    facts = whole.facts | best._about()
    return Lines(records, facts, printed, title, notes, best._records(), best.by)


def _of_one(result: Evaluation, level: float | None) -> Lines:
    records, facts = result._records(), result._about()
    printed, notes = result_tables.printed(result)
    if level is not None:
        spec = fold_statistics.spec_at(level)
        found = fold_statistics.intervals(result, list(result.measurement), spec)
        warn_and_unwrap(found)
        limits = [{"low": each.low, "high": each.high} for each in found.values()]
        records, printed = _inserted(records, limits), _inserted(printed, limits)
        facts |= {"level": level, "method": next(iter(found.values())).method}
        notes.insert(0, f"{100 * level:g}% intervals: {facts['method']}.")
    return Lines(records, facts, printed, result_tables.title(result), notes, records)


def _of_board(board: Leaderboard, level: float | None) -> Lines:
    records, table = board._records(), board._table(own_limits=level is not None)
    printed = [dict(zip(table["header"], row, strict=True)) for row in table["rows"]]
    best = [line for line in records if line["model"] == next(iter(board))]
    gated = [line | {"low": line["value_low"], "high": line["value_high"]} for line in best]
    return Lines(records, board._about(), printed, table["title"], table["notes"], gated)


def _printed(report: Report) -> list[Line]:
    header = report._header()
    return [{name: report._cell(name, at) for name in header} for at in range(len(report))]


def _inserted(lines: list[Line], more: list[Line]) -> list[Line]:
    """Each line, with further columns straight after its value."""
    found = []
    for line, added in zip(lines, more, strict=True):
        items = list(line.items())
        at = 1 + list(line).index("value" if "value" in line else "measurement")
        found.append(dict(items[:at]) | added | dict(items[at:]))
    return found
