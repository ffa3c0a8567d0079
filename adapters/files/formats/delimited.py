"""Delimited text files.

Polars parses each block of lines that is a plain rectangle. It pads short rows, overlooks long
ones and cannot say which line a row came from, so any other block goes through `csv`.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

import polars as pl

from lossary.adapters.files.formats.dialect import Record, records, sniff_dialect
from lossary.adapters.files.formats.raw import HEAD_BYTES, RawFile, Run, Span, Text, count_byte
from lossary.adapters.files.formats.table_file import (
    Block,
    TableFile,
    Types,
    map_ahead,
    repeated,
    text_frame,
)
from lossary.adapters.files.read_options import FileOption, ReadOptions
from lossary.losses.errors import InputError, Message, Option, warn

_QUOTED = re.compile(rb'"[^"\n]*"')
_TOTAL = re.compile(r"\W*((grand )?totals?|sum|average|mean)\W*", re.IGNORECASE)


class DelimitedFile(TableFile):
    def __init__(self, file: RawFile, options: ReadOptions) -> None:
        self.file, self._encoding = file, options.encoding
        with file.text(self._encoding) as text:
            head = text.read(HEAD_BYTES).decode()
        dialect = sniff_dialect(io.StringIO(head).readlines(), options)
        if dialect is None:
            cause = "its quotes do not pair up" if '"' in head else "there are no column names"
            raise InputError(f"{self.place(options.header_line or 1)}: {cause}.")
        self._separator, self._header, body = dialect
        self.usual_decimal = dialect.usual_decimal()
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

    def blocks(self, columns: Sequence[str], types: Types, span: Span | None) -> Iterator[Block]:
        last = None
        with self.file.text(self._encoding, span) as text:
            self._skip_header(text)
            parsed = map_ahead(partial(self._parse_rectangle, columns, types), text.runs())
            for run, cells in parsed:
                if cells is None:
                    block, run = self._parse_rows(columns, run, (each for each, _ in parsed), span)
                else:
                    block = Block(cells, run.lines, run.size)
                self._refuse_second_header(block)
                yield block
                if block.lines:
                    last = run.data, block.lines[-1]
        if last and (span is None or span.stop == self.file.size):
            self._warn_of_total(*last)

    def spans(self, size: int) -> list[Span]:
        with self.file.text(self._encoding) as text:
            self._skip_header(text)
            return text.spans(size, quoted=True)

    def _skip_header(self, text: Text) -> None:
        while text.line <= self._header.last_line and text.read():
            pass

    def _parse_rectangle(
        self, columns: Sequence[str], types: Types, run: Run
    ) -> pl.DataFrame | None:
        """The cells, if each line is one row of the table's width, and none is empty."""
        places = {name: self._header.cells.index(name) for name in columns}
        spare = range(len(self._header.cells), self._width)
        wanted = sorted({*places.values(), *spare, self._fewest - 1})
        typed = {at: types[name] for name, at in places.items() if name in types}
        if (quoted := b'"' in run.data) and b' "' in run.data:
            return None
        cells = self._read_csv(run.data, wanted, typed)
        if cells is None and typed:
            cells = self._read_csv(run.data, wanted, {})
        if cells is None or cells.height != len(run.lines):
            return None
        if any(cells[str(at)].count() for at in spare) or not self._is_rectangle(
            run, cells, quoted
        ):
            return None
        cells = pl.DataFrame({name: cells[str(at)] for name, at in places.items()})
        return None if _has_empty_row(cells) else cells

    def _read_csv(
        self, data: bytes, wanted: list[int], types: dict[int, type[pl.DataType]]
    ) -> pl.DataFrame | None:
        with suppress(pl.exceptions.PolarsError, OSError):
            return pl.read_csv(
                data,
                has_header=False,
                separator=self._separator,
                schema={str(at): types.get(at, pl.String) for at in range(self._width)},
                columns=wanted if len(wanted) < self._width else None,
            )
        return None

    def _is_rectangle(self, run: Run, cells: pl.DataFrame, quoted: bool) -> bool:
        mark, rows = self._separator.encode(), len(run.lines)
        last = cells.get_column(str(self._width - 1), default=None)
        if not quoted and last is not None and not last.has_nulls():
            # No row is short. Polars refuses a long one only if it parses every column.
            return cells.width == self._width or count_byte(run.data, mark) == rows * (
                self._width - 1
            )
        outline = run.data.translate(None, bytes(set(range(256)) - set(mark + b'"\n')))
        if quoted:
            outline = _QUOTED.sub(b"", outline.replace(b'""', b""))
        return outline == (mark * (self._width - 1) + b"\n") * rows

    def _parse_rows(
        self, columns: Sequence[str], run: Run, following: Iterator[Run], span: Span | None
    ) -> tuple[Block, Run]:
        """The rows of `run`, and of any runs that a quoted cell goes on into; and the last run."""
        runs = [run]

        def source() -> Iterator[bytes]:
            yield from io.BytesIO(run.data)
            for each in following:
                runs.append(each)
                yield from io.BytesIO(each.data)

        places = [self._header.cells.index(name) for name in columns]
        named = len(self._header.cells)
        rows, lines, line = [], [], run.lines.start
        try:
            for row in records(map(bytes.decode, source()), self._separator, line):
                if any(cells := row.cells):
                    if not self._fewest <= len(cells) <= self._width or any(cells[named:]):
                        self._refuse_ragged(row)
                    rows.append([cells[i] for i in places])
                    lines.append(row.line)
                if (line := row.last_line + 1) >= runs[-1].lines.stop:
                    break
        except csv.Error:
            split = Message(" If it does, read this file without ", Option("scheduler"), ".")
            raise InputError(
                f"{self.place(line)}: a quote opens a cell but does not close it. "
                'Inside a quoted cell, write a quote twice ("").',
                split if span else "",
            ) from None
        return Block(text_frame(columns, rows), lines, sum(each.size for each in runs)), runs[-1]

    def _check_names(self) -> None:
        where = self.place(self._header.line)
        if any("\0" in name for name in self.columns):
            raise InputError(
                f"{where}: this is not {self._encoding} text. Name its encoding, such as ",
                FileOption("encoding", "utf-16-le"),
                ".",
            )
        if name := repeated(self.columns):
            raise InputError(
                f"{where}: {self.columns.count(name)} columns are named {name!r}. Give each its "
                "own name, or pass ",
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
            f"{self.place(row.line)}: this row has {count} cell{'s' * (count > 1)}, but "
            f"the header on {self.unit} {self._header.line} has {len(names)}. {advice}"
        )

    def _refuse_second_header(self, block: Block) -> None:
        cells, lines, _ = block
        # The last two columns, since a joined file's BOM sticks to its first.
        names = sorted(cells.columns, key=self._header.cells.index)[-2:]
        texts = [name for name in names if cells.schema[name] == pl.String and not name.isdigit()]
        if len(texts) == 2:
            left, right = (cells.get_column(name).alias("cell") for name in names)
            again = (right == names[1]).arg_true()
            again = again.filter(left.gather(again).str.strip_chars("\ufeff") == names[0])
            if len(again):
                raise InputError(
                    f"{self.place(lines[again[0]])}: the header is repeated. To read "
                    "several files as one, give a pattern in quotes, such as 'part-*.csv'."
                )

    def _warn_of_total(self, data: bytes, line: int) -> None:
        mark = self._separator.encode()
        before, _, row = data.rstrip(mark + b' "\n').rpartition(b"\n")
        word = row.lstrip(mark).partition(mark)[0]
        if _TOTAL.fullmatch(word.decode()) and word + mark not in before:
            warn(
                f"{self.place(line)}: the last row starts with {word.decode()!r} and "
                "counts as a row like any other. Delete it if it sums up the rows above."
            )


def _has_empty_row(cells: pl.DataFrame) -> bool:
    if any(column.dtype != pl.String and not column.has_nulls() for column in cells):
        return False
    empty = pl.Series([True])
    for column in cells:
        empty &= column.alias("cell").cast(pl.String).str.strip_chars().fill_null("") == ""
        if not empty.any():
            return False
    return True
