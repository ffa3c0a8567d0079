"""Numbers from cells, written with a decimal point or a decimal comma."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from lossary.adapters.files.read_options import FileOption
from lossary.losses.errors import InputError, Message, warn

Where = Callable[[str, int], str]
"""From a column and a row to the words that place that cell in its file."""

NO_NUMBER = ("na", "n/a", "#n/a", "<na>", "nan", "null", "none", r"\n")
"""What programs write in place of a number, in lower case."""

CODE = r"^0\d+$"
"""Digits that are no quantity, such as 007."""

_OTHER = {".": ",", ",": "."}
_SURE_POINT = r"^[+-]?0?\.|\.(\d{0,2}|\d{4,})$"  # it cannot be grouping thousands
_BOOLEAN = r"(?i)^(true|false)$"
_EXACT_UP_TO = 2.0**53
_WORD = {".": "point", ",": "comma"}


class ParsedNumbers(NamedTuple):
    """A column of text read both ways. A cell that is no number one way is null there."""

    text: pl.Series
    by_mark: dict[str, pl.Series]

    @classmethod
    def of(cls, text: pl.Series) -> "ParsedNumbers":
        text = text.set(text.str.to_lowercase().is_in(NO_NUMBER).fill_null(False), None)
        signed = text.str.replace_all("−", "-", literal=True)
        return cls(text, {mark: _read_grouped(signed, mark) for mark in _OTHER})

    def only(self, mark: str) -> pl.Series:
        return self.by_mark[mark].is_not_null() & self.by_mark[_OTHER[mark]].is_null()

    def unreadable(self) -> pl.Series:
        return self.text.is_not_null() & self.by_mark["."].is_null() & self.by_mark[","].is_null()

    def words(self) -> pl.Series:
        """Which cells are no number, or are a code such as 007."""
        return self.unreadable() | self.text.str.contains(CODE).fill_null(False)


class NumberReader:
    """Reads the number columns of one file, block by block, remembering each one's decimal mark.

    A cell such as 0,5 shows the mark. One such as 1,234 does not: it is a decimal if its column,
    or else the other columns, use that mark; it is in thousands if its column has a cell such as
    1,234.5; and otherwise it is refused.
    """

    def __init__(self, given: str | None, usual: str | None) -> None:
        self._given, self._usual = given, usual
        self._marks: dict[str, str] = {}
        self._grouped: set[str] = set()
        self._rounded: set[str] = set()
        self.types: dict[str, type[pl.DataType]] = {}
        """The columns whose further cells, wherever Polars can parse them so, mean just that."""

    def read(self, columns: Mapping[str, pl.Series], where: Where) -> dict[str, pl.Series]:
        """The columns as floats, with null for a missing value."""
        numbers, unsettled = {}, {}
        columns = {name: self._retype(name, cells) for name, cells in columns.items()}
        for name, cells in columns.items():
            if (plain := self._read_plain(name, cells)) is not None:
                numbers[name] = plain
            else:
                unsettled[name] = ParsedNumbers.of(cells)
                self._learn(name, unsettled[name], where)
        for name, parsed in unsettled.items():
            numbers[name] = self._settle(name, parsed, where)
        for name, cells in columns.items():
            if cells.dtype == pl.String and (self._given or self._marks.get(name)) == ".":
                self.types[name] = pl.Float64
            if not cells.dtype.is_float():
                self._warn_of_rounding(name, cells, numbers[name], where)
            numbers[name] = numbers[name].rechunk()
            if _may_hold_nan(numbers[name]):
                numbers[name] = numbers[name].fill_nan(None)
        return numbers

    def adopt(self, other: "NumberReader", place: str) -> None:
        """Take in the marks that a copy has met from `place` on, and refuse any that clash."""
        for name, mark in other._marks.items():
            if self._marks.setdefault(name, mark) != mark:
                raise InputError(
                    f"{place}: from here on, column {name!r} has a decimal {_WORD[mark]}, but the "
                    f"cells above have a {_WORD[_OTHER[mark]]}."
                )

    def _retype(self, name: str, cells: pl.Series) -> pl.Series:
        """Text as integers or booleans, if it all is. Among numbers, true is 1 and false is 0."""
        if cells.dtype != pl.String or not cells.count():
            return cells
        if name not in self._marks:
            whole = cells.cast(pl.Int64, strict=False)
            if whole.count() == cells.count():
                self.types[name] = pl.Int64
                return whole
        self.types.pop(name, None)
        if not cells.str.contains(_BOOLEAN).any():
            return cells
        bits = cells.str.to_lowercase().replace_strict({"false": "0", "true": "1"}, default=None)
        if bits.count() < cells.count():
            return bits.fill_null(cells)
        self.types[name] = pl.Boolean
        return bits == "1"

    def _read_plain(self, name: str, cells: pl.Series) -> pl.Series | None:
        """The numbers, if they are typed already, or plainly written with the known mark."""
        if cells.dtype.is_decimal():  # as text, it is rounded only once
            return _read(cells.cast(pl.String), ".")
        if cells.dtype != pl.String:
            return cells if cells.dtype == pl.Float64 else cells.cast(pl.Float64)
        mark = self._given or self._marks.get(name)
        numbers = _read(cells, mark or ".")
        if numbers.null_count() > cells.null_count():
            return None
        if mark != "." and cells.str.contains(".", literal=True).any():
            if mark or not cells.str.contains(_SURE_POINT).any():
                return None
            self._marks[name] = "."
        return numbers

    def _warn_of_rounding(
        self, name: str, cells: pl.Series, numbers: pl.Series, where: Where
    ) -> None:
        if name in self._rounded or not (abs(numbers.to_numpy()) >= _EXACT_UP_TO).any():
            return
        text = cells.cast(pl.String)
        whole = text.str.replace(r"\.0+$", "") if cells.dtype.is_decimal() else text
        exact, read = (each.cast(pl.Int128, strict=False) for each in (whole, numbers))
        if len(rows := (exact != read).arg_true()):
            self._rounded.add(name)
            warn(
                f"{where(name, rows[0])}: {text[rows[0]]} has more digits than a float holds, and "
                f"is read as {read[rows[0]]}. If small differences matter, subtract one offset "
                "from the truth and the predictions."
            )

    def _learn(self, name: str, parsed: ParsedNumbers, where: Where) -> None:
        def refuse(rows: pl.Series, cause: str) -> None:
            if rows.any():
                row = rows.arg_true()[0]
                raise InputError(f"{where(name, row)}: {quoted(parsed.text[row])} ", cause)

        refuse(
            parsed.unreadable(),
            Message(
                "is not a number. Correct it, or pass it to ",
                FileOption("na_values"),
                " if it marks a missing value.",
            ),
        )
        shown = {mark: parsed.only(mark) for mark in _OTHER}
        firsts = {mark: rows.arg_true()[0] for mark, rows in shown.items() if rows.any()}
        mark = (
            self._given or self._marks.get(name) or min(firsts, key=firsts.__getitem__, default="")
        )
        if mark:
            self._marks[name] = mark
            cause = (
                FileOption("decimal") + " asks for" if self._given else "the cells above it have"
            )
            refuse(
                shown[_OTHER[mark]],
                Message(f"does not fit the decimal {_WORD[mark]} that ", cause, "."),
            )
            if parsed.text.filter(shown[mark]).str.contains(_OTHER[mark], literal=True).any():
                self._grouped.add(name)

    def _settle(self, name: str, parsed: ParsedNumbers, where: Where) -> pl.Series:
        marks = set(self._marks.values())
        mark = self._marks.get(name) or (marks.pop() if len(marks) == 1 else self._usual)
        doubtful = (parsed.by_mark["."] != parsed.by_mark[","]).fill_null(False)
        if mark and doubtful.any():
            self._marks[name] = mark
            doubtful &= parsed.text.str.contains(_OTHER[mark], literal=True)
        if doubtful.any() and not (self._given or name in self._grouped):
            row = doubtful.arg_true()[0]
            point, comma = (parsed.by_mark[each][row] for each in ".,")
            raise InputError(
                f"{where(name, row)}: {parsed.text[row]!r} is ambiguous. Pass ",
                FileOption("decimal", "."),
                f" to read it as {point:g}, or ",
                FileOption("decimal", ","),
                f" to read it as {comma:g}.",
            )
        return parsed.by_mark[mark or "."]


def _may_hold_nan(numbers: pl.Series) -> bool:
    return numbers.has_nulls() or bool(np.isnan(numbers.to_numpy()).any())


def quoted(cell: str) -> str:
    return repr(cell if len(cell) <= 60 else cell[:60] + "…")


def _read(text: pl.Series, mark: str) -> pl.Series:
    if mark == ",":
        text = text.str.replace(",", ".", literal=True)
    return text.cast(pl.Float64, strict=False)


def _read_grouped(text: pl.Series, mark: str) -> pl.Series:
    group = f"[{_OTHER[mark]} \u00a0\u202f'’]"
    grouped = text.str.contains(rf"^[+-]?[1-9]\d{{0,2}}({group}\d{{3}})+([{mark}]\d*)?$")
    if grouped.any():
        text = text.str.replace_all(group, "").zip_with(grouped, text)
    foreign = text.str.contains(_OTHER[mark], literal=True).fill_null(False)
    return _read(text.set(foreign, None), mark)
