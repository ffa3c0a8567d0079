"""Numbers from cells, written with a decimal point or a decimal comma."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import polars as pl

from lossary.adapters.files.read_options import FileOption
from lossary.losses.errors import InputError, Message

Where = Callable[[str, int], str]
"""From a column and a row to the words that place that cell in its file."""

NO_NUMBER = ("na", "n/a", "#n/a", "<na>", "nan", "null", "none", r"\n")
"""What programs write in place of a number, in lower case."""

CODE = r"^0\d+$"
"""Digits that are no quantity, such as 007."""

_OTHER = {".": ",", ",": "."}
_SURE_POINT = r"^[+-]?0?\.|\.(\d{0,2}|\d{4,})$"  # it cannot be grouping thousands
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

    def read(self, columns: Mapping[str, pl.Series], where: Where) -> dict[str, pl.Series]:
        numbers, unsettled = {}, {}
        for name, cells in columns.items():
            if (quick := self._quickly(name, cells)) is not None:
                numbers[name] = quick
            else:
                unsettled[name] = ParsedNumbers.of(cells.cast(pl.String))
                self._learn(name, unsettled[name], where)
        for name, readings in unsettled.items():
            numbers[name] = self._settle(name, readings, where)
        return {name: numbers[name].fill_nan(None) for name in columns}

    def _quickly(self, name: str, cells: pl.Series) -> pl.Series | None:
        """The numbers, if they are typed already, whole, or plainly written with the known mark."""
        if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
            return cells.cast(pl.Float64)
        cells = cells.cast(pl.String)
        mark = self._given or self._marks.get(name)
        numbers = _read(cells, mark or ".")
        if numbers.null_count() > cells.null_count():
            return None
        if mark != "." and cells.str.contains(".", literal=True).any():
            if mark or not cells.str.contains(_SURE_POINT).any():
                return None
            self._marks[name] = "."
        return numbers

    def _learn(self, name: str, readings: ParsedNumbers, where: Where) -> None:
        def refuse(rows: pl.Series, cause: str) -> None:
            if rows.any():
                row = rows.arg_true()[0]
                raise InputError(f"{where(name, row)}: {quoted(readings.text[row])} ", cause)

        refuse(
            readings.unreadable(),
            Message(
                "is not a number. Correct it, or pass it to ",
                FileOption("na_values"),
                " if it marks a missing value.",
            ),
        )
        shown = {mark: readings.only(mark) for mark in _OTHER}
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
            if readings.text.filter(shown[mark]).str.contains(_OTHER[mark], literal=True).any():
                self._grouped.add(name)

    def _settle(self, name: str, readings: ParsedNumbers, where: Where) -> pl.Series:
        marks = set(self._marks.values())
        mark = self._marks.get(name) or (marks.pop() if len(marks) == 1 else self._usual)
        doubtful = (readings.by_mark["."] != readings.by_mark[","]).fill_null(False)
        if mark and doubtful.any():
            self._marks[name] = mark
            doubtful &= readings.text.str.contains(_OTHER[mark], literal=True)
        if doubtful.any() and not (self._given or name in self._grouped):
            row = doubtful.arg_true()[0]
            point, comma = (readings.by_mark[each][row] for each in ".,")
            raise InputError(
                f"{where(name, row)}: {readings.text[row]!r} is ambiguous. Pass ",
                FileOption("decimal", "."),
                f" to read it as {point:g}, or ",
                FileOption("decimal", ","),
                f" to read it as {comma:g}.",
            )
        return readings.by_mark[mark or "."]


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
