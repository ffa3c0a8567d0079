"""The groups that `by=` names."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from lossary.adapters.columns.arrays import Array, as_array, check_length, column_names, is_table
from lossary.adapters.columns.classes import format_labels, in_order
from lossary.adapters.columns.indexes import check_indexes
from lossary.adapters.columns.labels import Labels, encode
from lossary.catalog.scoring.scoring import Scoring
from lossary.catalog.summaries.sorting import rising
from lossary.losses.errors import InputError

MAX_GROUPS = 1_000_000

Key = tuple[Any, ...]
"""A group's value in each column, with None where that is missing."""


class Keys(Sequence[Key]):
    """The keys of many groups, held as one list for each column: tuples are slow to make."""

    def __init__(self, columns: list[list[Any]]) -> None:
        self.columns = columns

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, at: Any) -> Any:
        return tuple(column[at] for column in self.columns)

    def __iter__(self) -> Iterator[Key]:
        return zip(*self.columns, strict=True)


def key_columns(keys: Sequence[Key]) -> list[list[Any]]:
    return keys.columns if isinstance(keys, Keys) else [*map(list, zip(*keys, strict=True))]


class Segments(NamedTuple):
    """Row i belongs to the group `keys[codes[i]]`. The keys are in the order that they print."""

    names: tuple[str, ...]
    keys: Sequence[Key]
    codes: Array


def segments_of(by: Any, size: int, **beside: Any) -> Segments:
    """The groups of `size` rows. `beside` are the columns whose pandas indexes must agree."""
    names: list[str] = []
    columns: list[list[Any]] = []
    codes = np.zeros(size, np.int8)
    for name, column in named_columns(by):
        check_indexes(**beside, by=column)
        if hasattr(column, "iloc"):
            beside = {**beside, f"the column {name!r}": column}
        labels = encode(column, "by", MAX_GROUPS, "groups")
        check_length(labels.codes, "by", size)
        values, own = _in_print_order(labels)
        if names:
            pairs = encode(codes.astype(np.int64) * len(values) + own, "by", MAX_GROUPS, "groups")
            before, last = (each.tolist() for each in np.divmod(pairs.values, len(values)))
            columns = [[each[at] for at in before] for each in columns]
            values, own = [values[at] for at in last], pairs.codes
        columns, codes = [*columns, values], own
        names.append(name)
    if len(set(names)) < len(names):
        raise InputError(f"The columns of by repeat a name: {names}. Pass a dict of columns.")
    return Segments(tuple(names), Keys(columns) if names else [()], codes)


def named_columns(by: Any) -> list[tuple[str, Any]]:
    if by is None:
        return []
    if isinstance(by, str):
        raise InputError(f"by must hold each row's group, as in by=frame[{by!r}], not a name.")
    if isinstance(by, Labels):
        return [("group", by)]
    if isinstance(by, Mapping):
        return [(str(name), column) for name, column in by.items()]
    if isinstance(by, list | tuple) and by and not isinstance(by[0], tuple) and np.ndim(by[0]):
        given = [(column_names(column) or [None])[0] for column in by]
        columns = list(by)
    elif hasattr(by, "columns"):
        given = column_names(by) or [None] * len(by.columns)
        columns = [by[name] for name in getattr(by, "column_names", None) or by.columns]
    elif is_table(by):
        columns = list(as_array(by, "by").T)
        given = [None] * len(columns)
    else:
        given, columns = column_names(by) or [None], [by]
    spare = ["group"] if len(columns) == 1 else [f"group_{at + 1}" for at in range(len(columns))]
    return [(str(name or other), c) for name, other, c in zip(given, spare, columns, strict=True)]


def _in_print_order(labels: Labels) -> tuple[list[Any], Array]:
    """The values that occur, in their declared or sorted order and then None, and their codes."""
    values = labels.seen() if labels.declared else _sorted(labels.values)
    codes = labels.codes if values == labels.values else labels.codes_in(values)
    if values and not isinstance(values[0], int | str):
        values = [_plain_time(value) for value in values]
    if labels.has_missing:
        return [*values, None], np.where(codes < 0, len(values), codes)
    return values, codes


def _sorted(values: Collection[Any]) -> list[Any]:
    try:
        return in_order(values)
    except InputError:
        raise InputError(
            f"The groups {format_labels(values)} are of different types. Convert them to one type."
        ) from None


def _plain_time(value: Any) -> Any:
    if not isinstance(value, np.datetime64 | np.timedelta64):
        return value
    if not isinstance(value.item(), int):
        return value.item()
    import pandas as pd  # Python's own times have no nanoseconds

    return pd.Timestamp(value) if isinstance(value, np.datetime64) else pd.Timedelta(value)


def split(scoring: Scoring, segments: Segments) -> Iterator[tuple[Key, Scoring]]:
    """Each group's rows, in their own order. `segments` covers dropped rows too."""
    if len(segments.keys) == 1:
        return iter([(segments.keys[0], scoring)])
    codes = segments.codes if scoring.kept is None else segments.codes[scoring.kept]
    return zip(segments.keys, split_by_codes(scoring, codes, len(segments.keys)), strict=True)


def split_by_codes(scoring: Scoring, codes: Array, count: int) -> Iterator[Scoring]:
    """The rows of each of `count` groups in turn, from a code for each row that was kept."""
    order, codes = rising(codes)
    together = scoring.take(order)
    for start, stop in pairwise(codes.searchsorted(np.arange(count + 1)).tolist()):
        yield together.take(slice(start, stop))


class Numbering:
    """The groups that the batches of a stream have shown, numbered as they came."""

    def __init__(self) -> None:
        self.codes: dict[Key, int] = {}
        self.orders: dict[str, set[tuple[Any, ...] | None]] = {}
        """For each column of groups, the orders that its batches declare."""

    @classmethod
    def of(cls, by: Any, size: int, **beside: Any) -> tuple[Self, Array]:
        """The groups of one batch, and each row's code among them."""
        own, columns = cls(), {}
        for name, column in named_columns(by):
            if name in columns:
                raise InputError(f"The columns of by repeat the name {name!r}. Pass a dict.")
            check_indexes(**beside, by=column)
            columns[name] = labels = encode(column, "by", MAX_GROUPS, "groups")
            own.orders[name] = {tuple(labels.values) if labels.declared else None}
        segments = segments_of(columns, size)
        own.codes = dict(zip(segments.keys, range(len(segments.keys)), strict=True))
        return own, segments.codes

    def check_room(self, other: "Numbering") -> None:
        sizes = len(self.codes), len(other.codes)
        if sum(sizes) > MAX_GROUPS and len(self.codes.keys() | other.codes.keys()) > MAX_GROUPS:
            raise InputError(
                f"There are more than {MAX_GROUPS:,} groups, which is the limit. Is the column an "
                "id, or a continuous quantity?"
            )

    def take_in(self, other: "Numbering") -> Array:
        """Add the groups of `other`, and give the code here of each."""
        for name, orders in other.orders.items():
            self.orders.setdefault(name, set()).update(orders)
        return np.array([self.codes.setdefault(key, len(self.codes)) for key in other.codes])

    def in_print_order(self) -> tuple[list[Key], Array]:
        """The keys in the order that they print, and the place there of each code."""
        ranks = []
        for orders, values in zip(self.orders.values(), zip(*self.codes, strict=True), strict=True):
            declared = next(iter(orders)) if len(orders) == 1 else None
            order = [*map(_plain_time, declared)] if declared else _sorted(set(values) - {None})
            rank = {value: at for at, value in enumerate([*order, None])}
            ranks.append([rank[value] for value in values])
        codes, keys = np.lexsort(ranks[::-1]), list(self.codes)
        return [keys[code] for code in codes.tolist()], np.argsort(codes)
