"""A block's cells on their way to values: cleaned of spaces and marks for a missing value."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from lossary.adapters.files.cell_numbers import CODE, ParsedNumbers, quoted
from lossary.adapters.files.formats.table_file import TableFile
from lossary.adapters.files.read_options import FileOption
from lossary.losses.errors import Message, warn

_AMOUNT = r"^[-−(]?\p{Sc}? ?[-−]?\d[\d.,]*(\s?[%\p{Sc}]|\s[\p{L}°/²³]{1,4})?[-)]?$"  # $5, 12%, 3 kg


class MissingMarks:
    """What marks a missing value, beside an empty cell."""

    def __init__(self, marks: Iterable[str]) -> None:
        self._texts = pl.Series([text.strip() for text in ("", *marks)])
        self._floats = self._texts.cast(pl.Float64, strict=False).drop_nulls()
        whole = self._floats.filter(self._floats == self._floats.floor())
        exact = self._texts.cast(pl.Int128, strict=False)
        small = whole.filter(whole.abs() < 2.0**53).cast(pl.Int128)
        self._integers = pl.concat([exact.drop_nulls(), small])

    def clean(self, cells: pl.Series) -> pl.Series:
        """Numbers, booleans or stripped text, with null for each of the marks."""
        cells = cells.alias("cell")  # Polars would take a name such as ^x$ for a pattern
        if cells.dtype == pl.Boolean or (cells.dtype.is_numeric() and self._floats.is_empty()):
            return cells
        if cells.dtype.is_numeric():
            marks = self._integers if cells.dtype.is_integer() else self._floats
            missing = cells.cast(marks.dtype, strict=False).is_in(marks.implode())
        else:
            cells = cells.cast(pl.String).str.strip_chars()
            missing = cells.is_in(self._texts.implode()) if len(self._texts) > 1 else cells == ""
        return cells.set(missing.fill_null(False), None) if missing.any() else cells


class Cells:
    """Consecutive rows of one file, under the table's column names."""

    def __init__(
        self, file: TableFile, raw: dict[str, pl.Series], lines: Any, missing: MissingMarks
    ) -> None:
        self.file, self.raw, self.lines, self.missing = file, raw, lines, missing
        self._cleaned: set[str] = set()

    def cleaned(self, column: str) -> pl.Series:
        if column not in self._cleaned:
            self.raw[column] = self.missing.clean(self.raw[column])
            self._cleaned.add(column)
        return self.raw[column]

    def where(self, column: str, row: int) -> str:
        return f"{self.file.place(self.lines[row])}, column {column!r}"

    def row_places(self) -> Callable[[int], str]:
        """From a row to its file and line, without keeping the cells in memory."""
        file, lines = self.file, self.lines
        return lambda row: file.place(lines[row])


def join_cells(blocks: Iterable[Cells]) -> list[Cells]:
    """One block for each file."""
    joined = []
    for file, group in groupby(blocks, key=lambda block: block.file):
        every = list(group)
        raw = {n: pl.concat([each.raw[n] for each in every], rechunk=True) for n in every[0].raw}
        lines = np.concatenate([np.array(each.lines) for each in every])
        joined.append(Cells(file, raw, lines, every[0].missing))
    return joined


def ids_of(cells: pl.Series) -> pl.Series:
    """Ids as text, so that 007 is not 7; but 7.0 is."""
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
    whole = r"^(-?\d+)\.0+$" if cells.dtype.is_decimal() else r"^(-?\d+)\.0$"
    return cells.cast(pl.String).str.replace(whole, "$1").str.normalize("NFC")


def is_numeric_feature(name: str, blocks: Sequence[Cells]) -> bool:
    """Whether every cell is a number or missing. A column that mostly is gets a warning."""
    numbers, words, amounts, first = 0, 0, 0, ""
    for block in blocks:
        cells = block.cleaned(name)
        if cells.dtype.is_numeric() or (
            cells.dtype == pl.String
            and cells.cast(pl.Float64, strict=False).count() == cells.count()
            and not cells.str.contains(CODE).any()
        ):
            numbers += cells.count()
            continue
        parsed = ParsedNumbers.of(cells.cast(pl.String))
        strays = parsed.words()
        words += (count := int(strays.sum()))
        numbers += parsed.text.count() - count
        amounts += int(parsed.text.filter(parsed.unreadable()).str.contains(_AMOUNT).sum())
        if count and not first:
            row = strays.arg_true()[0]
            first = f"{block.where(name, row)}: {quoted(parsed.text[row])}"
    if words and words - amounts < numbers + amounts:
        warn(
            Message(
                f"{first} is not a number, so this column is read as text, though most of it is "
                "numbers. Remove any units, and pass marks for a missing value to ",
                FileOption("na_values"),
                ".",
            )
        )
    return not words
