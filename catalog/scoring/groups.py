"""The groups that `by=` names, and one tally for each."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array, as_array, check_length, column_names, is_table
from lossary.adapters.columns.classes import format_labels, in_order
from lossary.adapters.columns.indexes import check_indexes
from lossary.adapters.columns.labels import Labels, encode
from lossary.catalog.scoring.scoring import Scoring
from lossary.catalog.scoring.tally import Tally
from lossary.losses.errors import InputError

MAX_GROUPS = 1_000_000

Key = tuple[Any, ...]
"""A group's value in each column, with None where that is missing."""


class Segments(NamedTuple):
    """Row i belongs to the group `keys[codes[i]]`. The keys are in the order that they print."""

    names: tuple[str, ...]
    keys: list[Key]
    codes: Array


def segments_of(by: Any, size: int, **beside: Any) -> Segments:
    """The groups of `size` rows. `beside` are the columns whose pandas indexes must agree."""
    names: list[str] = []
    keys: list[Key] = [()]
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
            keys = [(*keys[at // len(values)], values[at % len(values)]) for at in pairs.values]
            codes = pairs.codes
        else:
            keys, codes = [(value,) for value in values], own
        names.append(name)
    if len(set(names)) < len(names):
        raise InputError(f"The columns of by repeat a name: {names}. Pass a dict of columns.")
    return Segments(tuple(names), keys, codes)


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
    codes = labels.codes_in(values)
    values = [_plain_time(value) for value in values]
    if labels.gaps:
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
        yield segments.keys[0], scoring
        return
    count, codes = len(segments.keys), segments.codes
    sizes = given = np.bincount(codes, minlength=count)
    if scoring.dropped:
        codes = codes[scoring.kept]
        sizes = np.bincount(codes, minlength=count)
    together = scoring.take(np.argsort(codes, kind="stable"))
    start = 0
    for key, size, before in zip(segments.keys, sizes.tolist(), given.tolist(), strict=True):
        yield key, together.take(slice(start, start + size))._replace(dropped=before - size)
        start += size


def tallies_by(scoring: Scoring, segments: Segments) -> dict[Key, Tally]:
    """One tally for each group, all with the same classes."""
    try:
        return {key: rows.tally() for key, rows in split(scoring, segments)}
    except InputError:
        scoring.tally()  # the same error, with its count and first position among all the rows
        raise
