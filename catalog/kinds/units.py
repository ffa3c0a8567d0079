"""Rows that are scored together, as the items of a query are, and that have one weight."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.labels import Labels
from lossary.adapters.columns.weights import check_weights
from lossary.catalog.kinds.rows import Rows
from lossary.losses.errors import Argument, InputError
from lossary.losses.facts import Floats


class Units(NamedTuple):
    """Unit u has the rows `order[starts[u]:][:sizes[u]]`. Units follow their group codes."""

    order: Array
    starts: Array
    sizes: Array

    @classmethod
    def of(cls, rows: Rows) -> "Units":
        """Without groups, each row is a unit."""
        order = np.arange(len(rows))
        if rows.groups is None:
            return cls(order, order, np.ones(len(rows), np.intp))
        codes = rows.groups.codes
        if (codes[1:] < codes[:-1]).any():  # a plain sort of these keys beats a stable argsort
            bits = len(codes).bit_length()
            order |= codes.astype(np.int64) << bits
            order.sort()
            order &= (1 << bits) - 1
        sizes = np.bincount(codes)
        sizes = sizes[sizes > 0]
        return cls(order, sizes.cumsum() - sizes, sizes)

    @property
    def first_rows(self) -> Array:
        return self.order[self.starts]

    def spread(self, values: Array) -> Array:
        """From a value for each unit to that of each row's unit."""
        by_row = np.empty(len(self.order), values.dtype)
        by_row[self.order] = values.repeat(self.sizes)
        return by_row

    def weights(self, rows: Rows) -> Floats | None:
        """Each unit's. The rows may have come in several batches, so they are checked again."""
        if rows.weights is None:
            return None
        if rows.groups is not None:
            check_one_weight(rows.weights, rows.groups, rows.reading.kind.unit_nouns[0])
        return rows.weights[self.first_rows]

    def each(self, rows: Rows) -> Iterator[Rows]:
        for start, size in zip(self.starts.tolist(), self.sizes.tolist(), strict=True):
            yield rows.take(self.order[start : start + size])


def first_stray(values: Array, units: Labels) -> tuple[int, int] | None:
    """Two rows of one unit that differ in `values`, if there are such."""
    one = np.empty(len(units.values), values.dtype)
    one[units.codes] = values
    if not (differs := one.take(units.codes) != values).any():
        return None
    rows = np.flatnonzero(units.codes == units.codes[differs.argmax()])
    return int(rows[0]), int(rows[(values[rows] != values[rows[0]]).argmax()])


def check_one_weight(
    weights: Array, units: Labels, noun: str, where: Callable[[int], str] | None = None
) -> None:
    if (rows := first_stray(weights, units)) is None:
        return
    if where is not None:
        check_weights(weights, where=where)
    first, other = (f"{weights[row]:g}" + (f" at {where(row)}" if where else "") for row in rows)
    raise InputError(
        f"A {noun} has one weight, but the {noun} {units.values[units.codes[rows[0]]]!r} has "
        f"{first} and {other}. Repeat its weight in ",
        Argument("weights"),
        " for each of its rows.",
    )


def check_whole_units(codes: Array, name: str, units: Labels, noun: str) -> None:
    """Refuse a column, such as `by`, whose groups would split a unit."""
    if (rows := first_stray(codes, units)) is not None:
        raise splits_unit(name, noun, units.values[units.codes[rows[0]]])


def splits_unit(name: str, noun: str, label: Any) -> InputError:
    return InputError(
        Argument(name),
        f" differs within the {noun} {label!r}, whose rows are scored together. Give all the rows "
        f"of a {noun} the same value.",
    )
