"""Where the table is in a delimited file: its separator, and the line of its header."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from lossary.adapters.files.read_options import ReadOptions

_SEPARATORS = "\t;|,"  # a comma also turns up in text and in numbers, so it loses a tie
_SAMPLE_ROWS = 200
_CELL_CHARACTERS = 1 << 24
_DECIMAL = re.compile(r"[+-]?(?:0([.,])\d+|\d+([.,])(?:\d\d?|\d{4,}))")
_NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?")


class Record(NamedTuple):
    line: int
    last_line: int
    cells: list[str]


class Dialect(NamedTuple):
    separator: str
    header: Record
    body: list[Record]
    """The first rows under the header."""

    def usual_decimal(self) -> str | None:
        """The mark to assume for a cell such as 1.234, if the first rows leave little doubt."""
        found = (_DECIMAL.fullmatch(cell) for row in self.body for cell in row.cells)
        marks = {each[1] or each[2] for each in found if each}
        if self.separator == ";":
            return marks.pop() if len(marks) == 1 else None
        return None if marks == {","} else "."


def records(lines: Iterable[str], separator: str, first: int) -> Iterator[Record]:
    """Every record, with its cells stripped. Broken quoting raises `csv.Error`."""
    csv.field_size_limit(max(csv.field_size_limit(), _CELL_CHARACTERS))
    padded_quote = re.compile(f'" +(?={re.escape(separator)}|$)')
    if separator != " ":
        lines = (padded_quote.sub('"', line) if '" ' in line else line for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = first
    for cells in reader:
        following = first + reader.line_num
        yield Record(line, following - 1, [cell.strip() for cell in cells])
        line = following


def sniff_dialect(lines: list[str], options: ReadOptions) -> Dialect | None:
    """The dialect that fits the first lines best; None if they hold no row."""
    first = options.header_line or 1
    dialects = []
    for separator in options.separator or _SEPARATORS:
        rows: list[Record] = []
        with suppress(csv.Error):  # reading the rows reports it, if this is the separator
            every = records(lines[first - 1 :], separator, first)
            rows.extend(islice((row for row in every if any(row.cells)), _SAMPLE_ROWS))
        if rows:
            at = 0 if options.header_line else _header_index(rows)
            dialects.append(Dialect(separator, rows[at], rows[at + 1 :]))
    best = max(dialects, key=_fit, default=None)
    if best and len(best.header.cells) == 1 and not options.separator:
        return best._replace(separator=",")
    return best


def _fit(dialect: Dialect) -> tuple[bool, bool, float, int]:
    header, body = dialect.header, dialect.body
    agreeing = sum(len(row.cells) == len(header.cells) for row in body) / max(len(body), 1)
    return _filled(header) > 1, not _has_number(header), agreeing, -header.line


def _header_index(rows: list[Record]) -> int:
    """The first row that names every column in use, the first (often an index) excepted."""
    filled = Counter(i for row in rows for i, cell in enumerate(row.cells) if cell)
    used = {i for i, count in filled.items() if i and 2 * count >= len(rows)}
    full = (
        at for at, row in enumerate(rows) if all(i < len(row.cells) and row.cells[i] for i in used)
    )
    at = next(full, 0)
    if _has_number(rows[at]):  # is it the first row under a header that lacks a name?
        above = rows[max(at - 1, 0)]
        touching = above.last_line + 1 == rows[at].line
        if touching and _filled(above) > 1 and not _has_number(above):
            return at - 1
    # Notes as wide as the table end at an empty row, with names and then numbers under it.
    for later in range(at + 1, min(at + 8, len(rows) - 1)):
        if rows[later].line > rows[later - 1].last_line + 1:
            names = _filled(rows[later]) > len(used) and not _has_number(rows[later])
            words = len(set(rows[later].cells)) > 1
            return later if names and words and _has_number(rows[later + 1]) else at
    return at


def _filled(row: Record) -> int:
    return sum(map(bool, row.cells))


def _has_number(row: Record) -> bool:
    return any(map(_NUMBER.fullmatch, row.cells))
