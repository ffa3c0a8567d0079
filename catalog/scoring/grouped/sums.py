"""The grouped forms of the summaries that are a few numbers: sums, maxima and moments."""

import copy
from collections.abc import Sequence
from functools import reduce
from typing import Any, Self

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import Classes
from lossary.adapters.columns.weights import is_extreme
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.regression.explained import Variation
from lossary.catalog.scoring.grouped.base import Grouped, add_up, codes_of
from lossary.catalog.summaries.base import ClassTotals, Maximum, Moments, Sum, Summary
from lossary.losses.facts import Floats
from lossary.losses.threads import BLOCK

_ALIKE_WEIGHTS = 1e6


class _Numbers(Grouped):
    """`table` has a row for each number, and a column for each group."""

    empty = 0.0
    """Each number of a group without rows."""

    def __init__(self, table: Floats) -> None:
        self.table = table

    def _summary(self, table: Any) -> Summary:
        """From one column of the table, or several."""
        raise NotImplementedError

    @staticmethod
    def _joined(first: Floats, second: Floats) -> Floats:
        return first + second

    def _with(self, table: Floats) -> Self:
        other = copy.copy(self)
        other.table = table
        return other

    def _widened(self, count: int) -> Floats:
        lacking = count - self.table.shape[1]
        if lacking <= 0:
            return self.table
        return np.pad(self.table, [(0, 0), (0, lacking)], constant_values=self.empty)

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        count = max(part.table.shape[1] for part in parts)
        with np.errstate(all="ignore"):
            return parts[0]._with(reduce(cls._joined, (part._widened(count) for part in parts)))

    def renumbered(self, codes: Array, count: int) -> Self:
        table = np.full((len(self.table), count), self.empty)
        table[:, codes[: self.table.shape[1]]] = self.table
        return self._with(table)

    def at(self, group: int) -> Summary:
        return self._summary(self.table[:, group].tolist())

    def at_once(self, count: int) -> int:
        return BLOCK

    def stack(self, groups: slice) -> Summary:
        return self._summary(self._widened(groups.stop)[:, groups])


class Sums(_Numbers):
    """The total, the weight and the mean."""

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        (terms, params), (codes, count), weights = args, codes_of(rows), rows.weights
        values, table = terms(rows, **params), np.zeros((3, count))
        table[0] = add_up(codes, values if weights is None else values * weights, count)
        table[1] = add_up(codes, weights, count)
        if weights is not None and _any_extreme(table[1]):
            table[2] = add_up(codes, values * (weights / table[1][codes]), count)
        else:
            np.divide(table[0], table[1], out=table[2], where=table[1] > 0)
        return cls(table)

    @staticmethod
    def _joined(first: Floats, second: Floats) -> Floats:
        whole = first + second
        weights = np.where(whole[1] > 0, whole[1], 1)
        if _any_extreme(weights):
            whole[2] = first[1] / weights * first[2] + second[1] / weights * second[2]
        else:
            whole[2] = whole[0] / weights
        return whole

    def _summary(self, table: Any) -> Summary:
        return Sum(*table)


def _any_extreme(weights: Floats) -> bool:
    return is_extreme(weights.max()) or is_extreme(weights.min(initial=1, where=weights > 0))


class Maxima(_Numbers):
    empty = -np.inf

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        (terms, params), (codes, count) = args, codes_of(rows)
        table = np.full((1, count), cls.empty)
        np.maximum.at(table[0], codes, terms(rows, **params))
        return cls(table)

    @staticmethod
    def _joined(first: Floats, second: Floats) -> Floats:
        return np.maximum(first, second)

    def _summary(self, table: Any) -> Summary:
        return Maximum(*table)


class TotalsOfClasses(_Numbers):
    classes: Classes

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        (codes, count), classes = codes_of(rows), len(rows.classes.labels)
        cells = np.multiply(rows.y, count, dtype=np.intp) + codes
        made = cls(add_up(cells, rows.weights, classes * count).reshape(classes, count))
        made.classes = rows.classes
        return made

    def relabelled(self, classes: Classes, positions: list[int]) -> Self:
        made = self._with(np.zeros((len(classes.labels), self.table.shape[1])))
        made.table[positions], made.classes = self.table, classes
        return made

    def _summary(self, table: Any) -> Summary:
        return ClassTotals(self.classes, np.asarray(table))


class _Spreads(_Numbers):
    """The weight; each column's origin, offset and variance; and the covariance of the first two.

    As in `Moments`, an origin is one row's value, and the offset leads from it to the mean.
    """

    @staticmethod
    def _columns(rows: Rows) -> list[Floats]:
        raise NotImplementedError

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        (codes, count), weights = codes_of(rows), rows.weights
        totals, chosen = add_up(codes, weights, count), _typical_rows(codes, weights, count)
        origins, offsets, centred = [], [], []
        shares = (1 if weights is None else weights) / totals.take(codes, mode="wrap")

        def mean(values: Floats) -> Floats:
            return add_up(codes, values * shares, count)

        for column in cls._columns(rows):
            origins.append(column[chosen])
            centred.append(values := column - origins[-1].take(codes, mode="wrap"))
            offsets.append(mean(values))
            values -= offsets[-1].take(codes, mode="wrap")
        pairs = [(each, each) for each in centred] + [centred[:2]] * (len(centred) > 1)
        return cls(np.array([totals, *origins, *offsets, *(mean(a * b) for a, b in pairs)]))

    @staticmethod
    def _joined(first: Floats, second: Floats) -> Floats:
        heavier = first[0] >= second[0]
        whole, light = np.where(heavier, first, second), np.where(heavier, second, first)
        width = len(whole) // 3
        origins, offsets = slice(1, 1 + width), slice(1 + width, 1 + 2 * width)
        apart = light[origins] - whole[origins] + (light[offsets] - whole[offsets])
        apart[:, light[0] == 0] = 0
        total = whole[0] + light[0]
        share = light[0] / np.where(total > 0, total, 1)
        products = np.vstack([apart * apart, apart[:1] * apart[1:2]])
        whole[offsets.stop :] *= 1 - share
        whole[offsets.stop :] += share * (light[offsets.stop :] + (1 - share) * products)
        whole[offsets] += share * apart
        whole[0] = total
        return whole


def _typical_rows(codes: Array, weights: Floats | None, count: int) -> Array:
    """A row of each group: the heaviest, where a very light one could lie far from the mean."""
    chosen, rows = np.zeros(count, np.intp), np.arange(len(codes))
    if weights is not None and weights.max() > _ALIKE_WEIGHTS * weights.min():
        heaviest = np.zeros(count)
        np.maximum.at(heaviest, codes, weights)
        rows = np.flatnonzero(weights == heaviest[codes])
        codes = codes[rows]
    chosen[codes] = rows
    return chosen


class Variations(_Spreads):
    @staticmethod
    def _columns(rows: Rows) -> list[Floats]:
        return [rows.y]

    def _summary(self, table: Any) -> Summary:
        return Variation(*table)


class MomentsOfGroups(_Spreads):
    @staticmethod
    def _columns(rows: Rows) -> list[Floats]:
        return [rows.y, rows.pred, rows.pred - rows.y]

    def _summary(self, table: Any) -> Summary:
        origin, offsets, variances = (np.asarray(table[at : at + 3]) for at in (1, 4, 7))
        return Moments(table[0], origin, offsets, variances, table[10])
