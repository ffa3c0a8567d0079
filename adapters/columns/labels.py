"""Columns of labels, as small integer codes. Nothing here sorts a long column of classes."""

import math
from collections.abc import Mapping, Sequence
from enum import Enum, Flag
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array, as_array, check_rows, is_missing, is_table
from lossary.adapters.columns.containers import library
from lossary.losses.errors import InputError
from lossary.losses.stored import record
from lossary.losses.tensors import is_tensor
from lossary.losses.threads import map_blocks

MAX_CLASSES = 10_000
_HEAD = 1024


@record
class Labels(NamedTuple):
    """Row i holds `values[codes[i]]`, or nothing where its code is -1."""

    codes: Array
    values: list[Any]
    declared: bool = False
    """Whether `values` are a categorical's own, in its order. Only then may some not occur."""
    has_missing: bool = False
    """Whether any code is -1."""
    ordered: bool = False
    """Whether a categorical says that its order has a meaning."""

    def seen(self) -> list[Any]:
        """The values that occur."""
        if not self.declared:
            return self.values
        return [self.values[code] for code in _occurring(self.codes, len(self.values))]

    def take(self, rows: Array) -> "Labels":
        codes = self.codes[rows]
        taken = self._replace(codes=codes, has_missing=self.has_missing and bool((codes < 0).any()))
        return taken if self.declared else _without_unseen(taken)

    def codes_in(self, order: Sequence[Any]) -> Array:
        """Each row's position in `order`, which must hold every value that occurs."""
        position = {label: number for number, label in enumerate(order)}
        return recoded(self.codes, [position.get(value, -1) for value in self.values])


Column = Array | Labels
"""A converted column or table, with one entry for each row."""


def length(column: Column) -> int:
    return int((column.codes if isinstance(column, Labels) else column).shape[0])


def take(column: Column, rows: Array) -> Column:
    return column.take(rows) if isinstance(column, Labels) else column[rows]


def concatenate(parts: Sequence[Labels]) -> Labels:
    """Columns one after another, whose values may differ."""
    if all(part.values is parts[0].values for part in parts):
        return parts[0]._replace(codes=np.concatenate([part.codes for part in parts]))
    code: dict[Any, int] = {}
    moves = [[code.setdefault(value, len(code)) for value in part.values] for part in parts]
    codes = [recoded(part.codes, new) for part, new in zip(parts, moves, strict=True)]
    return Labels(
        np.concatenate(codes), list(code), has_missing=any(part.has_missing for part in parts)
    )


def recoded(codes: Array, new: Sequence[int]) -> Array:
    """`codes` with each code c replaced by `new[c]`; -1 stays."""
    if list(new) == list(range(len(new))):
        return codes
    table = np.array([*new, -1], _code_type(max(new) + 1))
    result = np.empty(len(codes), table.dtype)
    map_blocks(lambda rows: table.take(codes[rows], out=result[rows], mode="wrap"), len(codes))
    return result


def encode(column: Any, name: str, limit: int | None = MAX_CLASSES, of: str = "classes") -> Labels:
    """The labels of a column of any library; more than `limit` distinct ones are refused."""
    labels = column if isinstance(column, Labels) else _in_enum_order(_encode(column, name))
    if limit is not None and len(labels.values) > limit:
        raise InputError(
            name,
            f" has more than {limit:,} distinct values, which is the limit on {of}. Is it an id, "
            "or a continuous quantity?",
        )
    return labels


def encode_together(table: Any, name: str) -> Labels:
    """The labels of a column or each row of a table as a tuple, missing if any cell is."""
    if isinstance(table, Mapping):
        columns = list(table.values())
    elif isinstance(table, Labels) or not is_table(table):
        columns = [table]
    elif hasattr(table, "columns"):
        columns = [table[each] for each in getattr(table, "column_names", None) or table.columns]
    else:
        columns = list(as_array(table, name).T)
    joint, *others = (encode(each, name, limit=None) for each in columns)
    for at, other in enumerate(others):
        check_rows(len(other.codes), name, len(joint.codes), "its first column")
        cells = joint.codes * np.float64(len(other.values)) + other.codes
        cells[(joint.codes < 0) | (other.codes < 0)] = np.nan
        pairs = _encode(cells, name)
        known = joint.values if at else [(value,) for value in joint.values]
        places = (divmod(cell, len(other.values)) for cell in pairs.values)
        joint = pairs._replace(values=[(*known[a], other.values[b]) for a, b in places])
    return joint


def _encode(column: Any, name: str) -> Labels:
    source = library(column)
    if source == "pyarrow":
        return _from_arrow(column, name)
    if source in ("pandas", "polars"):
        if len(column.shape) == 2 and column.shape[1] == 1:
            column = column.iloc[:, 0] if source == "pandas" else column.to_series()
        if len(column.shape) == 1:
            labels = _from_pandas(column) if source == "pandas" else _from_polars(column)
            if labels is not None:
                return labels
    array = as_array(column, name)
    if array.ndim != 1:
        raise InputError(
            name, f" must be one column of labels, not a table of shape {array.shape}."
        )
    if array.dtype.kind in "fiub":
        return _from_two_numbers(array) or _from_small_integers(array) or _by_sorting(array)
    return _by_sorting(array) if array.dtype.kind in "mM" else _by_hashing(array, name)


def _in_enum_order(labels: Labels) -> Labels:
    """Members of one Python Enum are declared by it. Those of an IntEnum count as numbers."""
    first = labels.values[0] if labels.values and not labels.declared else None
    if not isinstance(first, Enum) or isinstance(first, int | Flag):
        return labels
    if any(type(value) is not type(first) for value in labels.values):
        return labels
    members = list(type(first))
    return Labels(labels.codes_in(members), members, True, labels.has_missing, ordered=True)


def _from_arrow(column: Any, name: str) -> Labels:
    import pyarrow as pa

    whole = [column] if hasattr(column, "type") else column.columns
    if any(pa.types.is_integer(each.type) and each.null_count for each in whole):
        return _encode(as_array(column, name), name)  # pandas would make floats of them
    labels = _encode(column.to_pandas(), name)
    if getattr(getattr(column, "type", None), "ordered", True):
        return labels
    # An unordered dictionary lists its values as they happened to occur.
    return _without_unseen(labels._replace(declared=False))


def _from_pandas(column: Any) -> Labels | None:
    import pandas as pd

    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return None
    if declared := isinstance(column.dtype, pd.CategoricalDtype):
        categorical = pd.Categorical(column)
        codes, values = categorical.codes, categorical.categories
    else:
        codes, values = pd.factorize(column)
    codes = codes.astype(_code_type(len(values)), copy=False)
    has_missing, ordered = bool(codes.min(initial=0) < 0), declared and bool(column.dtype.ordered)
    return Labels(codes, _plain(values.tolist()), declared, has_missing, ordered)


def _from_polars(column: Any) -> Labels | None:
    import polars as pl

    if not (declared := column.dtype == pl.Enum):
        if column.dtype not in (pl.String, pl.Categorical):
            return None
        if column.dtype == pl.String and (labels := _by_sorted_hashes(column)):
            return labels
        column = column.cast(pl.Enum(column.unique().drop_nulls().cast(pl.String).sort()))
    values = column.dtype.categories.to_list()
    codes = column.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    codes = codes.astype(_code_type(len(values)))
    return Labels(codes, values, declared, column.has_nulls(), ordered=declared)


def _by_sorted_hashes(column: Any) -> Labels | None:
    """For a long Polars column of so many texts that a table of them would leave the cache."""
    if len(column) < 64 * _HEAD or column.has_nulls() or column[:_HEAD].n_unique() < 0.95 * _HEAD:
        return None
    place_bits = len(column).bit_length()
    keys = column.hash().to_numpy() << place_bits
    keys |= np.arange(len(keys), dtype=np.uint64)
    keys.sort()
    rows = (keys & ((1 << place_bits) - 1)).view(np.int64)
    keys >>= place_bits
    starts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
    distinct = column.gather(rows[starts])
    order = distinct.arg_sort().to_numpy()
    ranks, codes = (np.empty(size, _code_type(len(starts))) for size in (len(starts), len(keys)))
    ranks[order] = np.arange(len(starts))
    codes[rows] = ranks.repeat(np.diff(starts, append=len(keys)))
    distinct = distinct.gather(order)
    apart = (distinct.gather(codes) == column).all()  # or else two texts have one hash
    return Labels(codes, distinct.to_list()) if apart else None


def _from_two_numbers(array: Array) -> Labels | None:
    """A long column of two classes, however they are coded, takes two comparisons a row."""
    if len(array) < 4 * _HEAD or len(np.unique(array[:_HEAD])) > 2:
        return None
    first, differs = array[0], np.empty(len(array), bool)

    def compare(rows: slice) -> list[Any] | None:
        block = array[rows]
        marks = np.not_equal(block, first, out=differs[rows])
        if not (count := np.count_nonzero(marks)):
            return []
        other = block[marks.argmax()]
        return [other] if np.count_nonzero(block == other) == count else None

    found = map_blocks(compare, len(array))
    if None in found or len(others := {each for own in found for each in own or ()}) != 1:
        return None
    if (other := others.pop()) < first:
        np.logical_not(differs, out=differs)
    return Labels(differs.view(np.int8), _plain(sorted([first, other])))


def _from_small_integers(array: Array) -> Labels | None:
    """Whole numbers from -64 to 63 need only be narrowed to a byte each."""
    codes = np.empty(len(array), np.int8)

    def narrow(rows: slice) -> set[int] | None:
        block, small = array[rows], codes[rows]
        low, high = block.min(), block.max()
        if not (low >= -64 and high < 64):
            return None
        np.copyto(small, block, casting="unsafe")
        if array.dtype.kind == "f" and not (small == block).all():
            return None
        first, last = int(low), int(high)
        if last - first < 2:
            return {first, last}
        return set((np.flatnonzero(np.bincount(small - first)) + first).tolist())

    found = map_blocks(narrow, len(array)) if len(array) else [None]
    if None in found:
        return None
    values = sorted(set().union(*filter(None, found)))
    if values[0] != 0 or values[-1] != len(values) - 1:
        table = np.zeros(128, np.int8)
        table[values] = range(len(values))
        map_blocks(lambda rows: table.take(codes[rows], out=codes[rows], mode="wrap"), len(codes))
    return Labels(codes, [bool(value) for value in values] if array.dtype == bool else values)


def _by_sorting(array: Array) -> Labels:
    """Other numbers and dates: each block is searched among the distinct values."""
    if array.dtype.kind in "iu" and len(array) and (labels := _by_marking(array)):
        return labels
    distinct = np.unique(
        np.concatenate(map_blocks(lambda rows: np.unique(array[rows]), len(array)))
    )
    values = distinct[distinct == distinct]
    codes = np.empty(len(array), _code_type(len(values)))
    has_missing = len(values) < len(distinct)

    def search(rows: slice) -> None:
        block = array[rows]
        codes[rows] = values.searchsorted(block)
        if has_missing:
            codes[rows][block != block] = -1

    map_blocks(search, len(array))
    listed = _plain(list(values) if array.dtype.kind in "mM" else values.tolist())
    return Labels(codes, listed, has_missing=has_missing)


def _by_marking(array: Array) -> Labels | None:
    """Integers of a narrow range are marked in a table, which needs no sort and no search."""
    low = array.min() if array.dtype.itemsize == 8 else np.int64(array.min())
    if (span := int(array.max()) - int(low)) > max(4 * len(array), 1 << 15):
        return None
    marks = np.zeros(span + 1, bool)

    def mark(rows: slice) -> None:
        marks[(array[rows] - low).view(np.int64)] = True

    map_blocks(mark, len(array))
    used = np.flatnonzero(marks)
    table, codes = (np.empty(size, _code_type(len(used))) for size in (span + 1, len(array)))
    table[used] = np.arange(len(used))

    def look_up(rows: slice) -> None:
        table.take((array[rows] - low).view(np.int64), out=codes[rows], mode="wrap")

    map_blocks(look_up, len(array))
    return Labels(codes, (used.astype(low.dtype) + low).tolist())


def _by_hashing(array: Array, name: str) -> Labels:
    items = array.tolist()
    try:
        code = dict.fromkeys(items, -1)
    except TypeError as error:
        raise InputError(name, f" must hold one label per row: {error}.") from None
    values = [value for value in code if not is_missing(value)]
    code.update(zip(values, range(len(values)), strict=True))
    codes = np.fromiter(map(code.__getitem__, items), _code_type(len(values)), len(items))
    return Labels(codes, _plain(values), has_missing=len(values) < len(code))


def plain_label(value: Any) -> Any:
    """A label as a Python value, with 1.0 written 1. Times stay NumPy's, for their nanoseconds."""
    if isinstance(value, np.generic) and (value.dtype.kind not in "mM" or value.dtype == "M8[D]"):
        value = value.item()
    if getattr(value, "ndim", None) == 0 and is_tensor(value):
        value = value.item()
    whole = is_real(value) and value == value and abs(value) < math.inf and value == int(value)
    return int(value) if whole else value


def is_real(value: Any) -> bool:
    """Whether it is of a type that can hold a fraction, such as float or Decimal."""
    return isinstance(value, float | np.floating) or (
        not isinstance(value, int | str | complex | np.generic) and isinstance(value, Number)
    )


def _plain(values: list[Any]) -> list[Any]:
    return [plain_label(value) for value in values]


def _code_type(count: int) -> type[np.signedinteger[Any]]:
    return np.int8 if count < 1 << 7 else np.int16 if count < 1 << 15 else np.int32


def _occurring(codes: Array, count: int) -> list[int]:
    found = np.zeros(count + 1, bool)
    map_blocks(lambda rows: found.put(codes[rows], True, mode="wrap"), len(codes))
    return np.flatnonzero(found[:-1]).tolist()


def _without_unseen(labels: Labels) -> Labels:
    values = [labels.values[code] for code in _occurring(labels.codes, len(labels.values))]
    return labels._replace(codes=labels.codes_in(values), values=values)
