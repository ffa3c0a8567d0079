"""Labels from cells, such that a class is the same in every column, batch and file."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any, TypeVar

import numpy as np
import polars as pl

from lossary.adapters.columns.labels import Labels, encode
from lossary.adapters.files.cell_numbers import NO_NUMBER, Where, quoted
from lossary.adapters.files.read_options import FileOption
from lossary.losses.errors import InputError, Message, Option, warn

Label = bool | int | float | str
T = TypeVar("T")

_FEW_LABELS = 8
_IN_NUMPY = (pl.Int8, pl.Int16, pl.Int32, pl.Int64)
_CONVENTIONAL = frozenset(["false", "true", "no", "yes", "n", "y", "negative", "positive"])
_LOOKS_MISSING = frozenset([*NO_NUMBER, "?"]) - {"none"}
_NUMBER = re.compile(r"[+-]?(\d{1,18}([.,]\d*)?|[.,]\d+)([eE][+-]\d{1,2})?", re.ASCII)
_STRAY = re.compile(r"\x1b\[[\d;]*m|[\x00\u200b\ufeff]|\.$")
_CODE = re.compile(r"[+-]?0\d|[+-]?[1-9]\d{0,2},\d{3}$")  # 007, and 1,000


class LateText(Exception):
    """A word came after batches of numeric labels. They are all text from now on: read again."""


def rereading(job: Callable[[], T]) -> T:
    """The result of a job that reads batches. It starts again at most once for each pool."""
    while True:
        with suppress(LateText):
            return job()


class LabelPool:
    """The distinct labels of the columns that share them, such as truth and prediction."""

    def __init__(self, *, exact: bool, limit: int | None = None) -> None:
        self._exact, self._limit = exact, limit
        self._values: list[Label] = []
        self._codes: dict[str, int] = {}
        self._alike: dict[object, tuple[int, str, str]] = {}
        self._texts: list[str] = []
        self._spellings: dict[Decimal | str, str] = {}
        self._known: dict[pl.DataType, pl.DataFrame] = {}  # cells of each type, with their codes
        self._floats: dict[float, object] = {}
        self._has_fraction = self._floats_collide = self._needs_text = False
        self._as_text: bool | None = None  # the first batch settles it, until a `LateText`

    def label(self, text: str) -> Label:
        """The label that a cell holding `text` has."""
        value, spelling = self._read(unicodedata.normalize("NFC", text.strip()))
        return spelling if self._as_text else value

    def encode(self, name: str, cells: pl.Series, where: Where) -> pl.Series:
        """A code for each cell, which `decode` turns into its label. Nulls stay."""
        if cells.dtype.is_float():
            cells = cells.fill_nan(None)
        cells = cells.alias("cell")
        codes = self._look_up(cells)
        rows = (codes.is_null() & cells.is_not_null()).arg_true()
        if rows.is_empty():
            return codes
        firsts = rows.gather(cells.gather(rows).arg_unique())
        distinct, added = cells.gather(firsts), []
        for text, row in zip(distinct.cast(pl.String), firsts, strict=True):
            if text not in self._codes:
                self._codes[text] = self._add(text, where(name, row))
            added.append(self._codes[text])
        new = pl.DataFrame([distinct, pl.Series("code", added, pl.UInt32)])
        self._known[cells.dtype] = pl.concat([self._known.get(cells.dtype, new.clear()), new])
        return self._look_up(cells)

    def encode_known(self, cells: pl.Series) -> pl.Series | None:
        """The codes, if `encode` has met every cell just as it is, so that none needs cleaning."""
        codes = self._look_up(cells.alias("cell"))
        return codes if codes.null_count() == cells.null_count() else None

    def _look_up(self, cells: pl.Series) -> pl.Series:
        if cells.dtype not in self._known:
            return pl.repeat(None, len(cells), dtype=pl.UInt32, eager=True)
        known, codes = self._known[cells.dtype]
        few = max(len(known), len(self._values)) <= _FEW_LABELS
        if few and not cells.has_nulls():  # comparing with each beats hashing
            found = np.zeros(len(cells), np.uint8)
            plain = cells.dtype in _IN_NUMPY  # whose booleans need no unpacking
            own, values = (each.to_numpy() if plain else each for each in (cells, known))
            for at, code in enumerate(codes):
                found += np.asarray(own == values[at : at + 1]).view(np.uint8) * (code + 1)
            if found.all():
                return pl.Series(found - 1)
        return cells.replace_strict(known, codes, default=None)

    def settle(self) -> None:
        """Decide, at the first batch, whether the labels are text: they are if any so far is."""
        if self._as_text is None:
            self._as_text = self._needs_text

    def decode(self, codes: pl.Series) -> Any:
        """A Polars column of text, or a NumPy array of numbers or booleans."""
        return self.texts(codes) if self._as_text else np.array(self._values).take(codes.to_numpy())

    def as_labels(self, codes: pl.Series) -> Labels:
        """What scoring would make of the decoded column, without that detour."""
        rows = codes.to_numpy()
        low, high = int(rows.min()), int(rows.max())
        if high - low < _FEW_LABELS:
            seen = [code for code in range(low, high + 1) if (rows == code).any()]
        else:
            seen = np.flatnonzero(np.bincount(rows)).tolist()
        if self._as_text:
            seen.sort(key=self._texts.__getitem__)
            distinct = np.array([self._texts[code] for code in seen], object)
        else:
            distinct = np.array(self._values)[seen]
        labels = encode(distinct, "", limit=None)
        table = np.zeros(high + 1, labels.codes.dtype)
        table[seen] = labels.codes
        if (labels.codes == seen).all():
            return labels._replace(codes=rows.astype(table.dtype))
        return labels._replace(codes=table.take(rows, mode="wrap"))

    def texts(self, codes: pl.Series) -> pl.Series:
        return pl.Series(codes.name, self._texts, pl.String).gather(codes)

    def adopt(self, other: "LabelPool") -> None:
        """Take in the labels that a copy of this pool has met, and refuse those that clash."""
        if other._as_text:
            self._turn_to_text()
        for code, text, place in other._alike.values():
            if text not in self._codes:
                self._codes[text] = self._add(text, place)
            if self._as_text and (own := self._texts[self._codes[text]]) != other._texts[code]:
                raise InputError(
                    f"{place}: {quoted(text)} is spelt {quoted(own)} in another part. Spell them "
                    "alike, or score the parts without ",
                    Option("scheduler"),
                    ".",
                )

    def _merges_as_floats(self, value: float, exact: object) -> bool:
        """Whether, with this one, two different numbers would be one in an array of floats."""
        if not isinstance(value, bool):
            self._has_fraction |= isinstance(value, float)
            self._floats_collide |= self._floats.setdefault(float(value), exact) != exact
        return self._has_fraction and self._floats_collide

    def _turn_to_text(self) -> None:
        if self._as_text is False:
            self._as_text = True
            raise LateText

    def _read(self, text: str) -> tuple[Label, str]:
        """A label's value, and how it was first spelt."""
        if self._exact:
            return text, text
        number, word = _number(text), text.casefold()
        if number is not None and not _CODE.match(text):
            value = (
                int(number) if number == int(number) and abs(number) < 1 << 63 else float(number)
            )
            return value, self._spellings.setdefault(number, text)
        if word in _CONVENTIONAL:
            text = self._spellings.setdefault(word, text)
        return word == "true" if word in ("false", "true") else text, text

    def _add(self, text: str, place: str) -> int:
        text = unicodedata.normalize("NFC", text)
        (value, spelling), number = self._read(text), _number(text)
        key = text if self._exact else _bare(text) if number is None else number
        if key in self._alike:
            code, other, other_place = self._alike[key]
            # 1 and 1.0 are one class, but 1.1 and 1.10 may be two.
            respelt = isinstance(value, float) and text.replace(",", ".") != other.replace(",", ".")
            if value != self._values[code] or respelt:
                way = "letter case or stray marks" if number is None else "how it is written"
                raise InputError(
                    f"{place}: {quoted(text)} differs only in {way} from "
                    f"{quoted(other)} ({other_place}). Spell them alike, or pass ",
                    FileOption("exact_labels", True),
                    " to keep them apart.",
                )
            return code
        if len(self._values) == self._limit:
            raise InputError(
                f"{place}: there are more than {self._limit:,} distinct labels, which is the "
                "limit. Is this column an id, or a continuous quantity?"
            )
        if isinstance(value, str) or self._merges_as_floats(value, key):
            self._needs_text = True
            self._turn_to_text()
        if text.casefold() in _LOOKS_MISSING:
            warn(
                Message(
                    f"{place}: {text!r} is read as a label like any other. If it marks a missing "
                    "value, pass ",
                    FileOption("na_values", text),
                    ".",
                )
            )
        self._alike[key] = len(self._values), text, place
        self._values.append(value)
        self._texts.append(spelling)
        return len(self._values) - 1


def _bare(text: str) -> str:
    """What is left of a label without its case, letter width, hidden marks and final full stop."""
    return _STRAY.sub("", unicodedata.normalize("NFKC", text).casefold()) or text


def _number(text: str) -> Decimal | None:
    text = text.replace("−", "-")
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None
