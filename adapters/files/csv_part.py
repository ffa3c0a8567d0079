"""Delimited text files.

Polars parses each block of lines that is a plain rectangle. It pads short rows, overlooks long
ones and cannot say which line a row came from, so any other block goes through `csv`.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain

import polars as pl

from lossary.adapters.files.csv_layout import Record, records, sniff_dialect
from lossary.adapters.files.parts import (
    BLOCK_CHARACTERS,
    Block,
    RawFile,
    Text,
    numbered,
    text_frame,
)
from lossary.adapters.files.read_options import FileOption, ReadOptions
from lossary.losses.errors import InputError, warn

_HEAD_CHARACTERS = 1 << 17
_QUOTED = re.compile(rb'"[^"\n]*"')
_TOTAL = re.compile(r"\W*((grand )?totals?|sum|average|mean)\W*", re.IGNORECASE)


class CsvPart:
    unit = "line"

    def __init__(self, file: RawFile, options: ReadOptions) -> None:
        self.file, self._encoding = file, options.encoding
        with file.text(self._encoding) as text:
            head = text.read(_HEAD_CHARACTERS).decode()
        layout = sniff_dialect(io.StringIO(head).readlines(), options)
        if layout is None:
            cause = "its quotes do not pair up" if '"' in head else "there are no column names"
            raise InputError(f"{file.name}, line {options.header_line or 1}: {cause}.")
        self._separator, self._header, body = layout
        self.usual_decimal = layout.usual_decimal()
        names = self._header.cells
        self.columns = [name for name in names if name]
        self._check_names()
        # Every row may end in spare separators, if the header or the first row does.
        self._fewest = names.index(self.columns[-1]) + 1
        self._width = max(len(names), len(body[0].cells) if body else 0)
        if body and any(body[0].cells[len(names) :]):
            self._refuse_ragged(body[0])
        self.unnamed = [
            i + 1
            for i, name in enumerate(names)
            if not name and any(any(row.cells[i : i + 1]) for row in body)
        ]
        """The positions, from 1, of columns that have values but no name."""

    def blocks(self, columns: Sequence[str]) -> Iterator[Block]:
        with self.file.text(self._encoding) as text:
            for _ in range(self._header.last_line):
                text.read()
            first, last = text.line, b""
            while data := text.read(BLOCK_CHARACTERS):
                lines = numbered(first, text.line - first)
                cells = self._rectangle(data, columns, len(lines))
                if cells is None:
                    cells, lines = self._row_by_row(data, columns, first, text)
                self._refuse_second_header(cells, lines)
                yield Block(cells, lines, text.advance())
                if len(lines):
                    last, last_line = data, lines[-1]
                first = text.line
        if last:
            self._warn_of_total(last, last_line)

    def _rectangle(self, data: bytes, columns: Sequence[str], lines: int) -> pl.DataFrame | None:
        """The cells, if each line is one row of the table's width."""
        mark = self._separator.encode()
        outline = data.translate(None, bytes(set(range(256)) - set(mark + b'"\n')))
        if b'"' in outline:
            if b' "' in data:
                return None
            outline = _QUOTED.sub(b"", outline.replace(b'""', b""))
        if outline != (mark * (self._width - 1) + b"\n") * lines:
            return None
        places = {name: self._header.cells.index(name) for name in columns}
        spare = range(len(self._header.cells), self._width)
        with suppress(pl.exceptions.PolarsError):
            cells = pl.read_csv(
                mark.join(b"%d" % i for i in range(self._width)) + b"\n" + data,
                separator=self._separator,
                columns=sorted([*places.values(), *spare]),
                infer_schema=False,
            )
            # An empty row has an empty first cell, so most blocks need no closer look.
            if cells.height != lines or any(cells[str(i)].count() for i in spare):
                return None
            cells = pl.DataFrame({name: cells[str(i)] for name, i in places.items()})
            empty = pl.Series([True])
            for column in cells:
                if not (empty := empty & (_bare(column) == "")).any():
                    return cells
        return None

    def _row_by_row(
        self, data: bytes, columns: Sequence[str], first: int, text: Text
    ) -> tuple[pl.DataFrame, pl.Series]:
        # A quoted cell may run on past the block's last line.
        source = map(bytes.decode, chain(io.BytesIO(data), iter(text.read, b"")))
        places = [self._header.cells.index(name) for name in columns]
        named = len(self._header.cells)
        rows, lines, line = [], [], first
        try:
            for row in records(source, self._separator, first):
                if any(cells := row.cells):
                    if not self._fewest <= len(cells) <= self._width or any(cells[named:]):
                        self._refuse_ragged(row)
                    rows.append([cells[i] for i in places])
                    lines.append(row.line)
                if (line := row.last_line + 1) >= text.line:
                    break
        except csv.Error:
            raise InputError(
                f"{self.file.name}, line {line}: a quote opens a cell but does not close it. "
                'Inside a quoted cell, write a quote twice ("").'
            ) from None
        return text_frame(columns, rows), pl.Series(lines, dtype=pl.Int64)

    def _check_names(self) -> None:
        where = f"{self.file.name}, line {self._header.line}"
        if any("\0" in name for name in self.columns):
            raise InputError(
                f"{where}: this is not {self._encoding} text. Name its encoding, such as ",
                FileOption("encoding", "utf-16-le"),
                ".",
            )
        [(name, count)] = Counter(self.columns).most_common(1)
        if count > 1:
            raise InputError(
                f"{where}: {count} columns are named {name!r}. Give each its own name, or pass ",
                FileOption("header_line"),
                " if the names are on another line.",
            )

    def _refuse_ragged(self, row: Record) -> None:
        count, names = len(row.cells), self._header.cells
        advice = (
            f"It ends before column {next(filter(None, names[count:]))!r}."
            if count < self._fewest
            else f"Put a cell that holds {self._separator!r} in quotes, and name every column."
        )
        raise InputError(
            f"{self.file.name}, line {row.line}: this row has {count} cell{'s' * (count > 1)}, but "
            f"the header on line {self._header.line} has {len(names)}. {advice}"
        )

    def _refuse_second_header(self, cells: pl.DataFrame, lines: pl.Series) -> None:
        # The last two columns, since a joined file's BOM sticks to its first.
        names = sorted(cells.columns, key=self._header.cells.index)[-2:]
        if len(names) == 2 and not any(name.isdigit() for name in names):
            left, right = (cells.get_column(name).alias("cell") for name in names)
            again = (right == names[1]).arg_true()
            again = again.filter(left.gather(again).str.strip_chars("\ufeff") == names[0])
            if len(again):
                raise InputError(
                    f"{self.file.name}, line {lines[again[0]]}: the header is repeated. To read "
                    "several files as one, give a pattern in quotes, such as 'part-*.csv'."
                )

    def _warn_of_total(self, data: bytes, line: int) -> None:
        mark = self._separator.encode()
        before, _, row = data.rstrip(mark + b' "\n').rpartition(b"\n")
        word = row.lstrip(mark).partition(mark)[0]
        if _TOTAL.fullmatch(word.decode()) and word + mark not in before:
            warn(
                f"{self.file.name}, line {line}: the last row starts with {word.decode()!r} and "
                "counts as a row like any other. Delete it if it sums up the rows above."
            )


def _bare(column: pl.Series) -> pl.Series:
    return column.alias("cell").str.strip_chars().fill_null("")
