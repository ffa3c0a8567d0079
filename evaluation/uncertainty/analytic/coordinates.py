"""Summaries as points that can be moved, and how each row's weight moves them.

This is all that the analytic method knows of a kind of summary. A measure needs no entry here.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.regression.explained import Variation
from lossary.catalog.summaries.base import ClassTotals, Moments, Sum, Summary
from lossary.catalog.summaries.confusion import Confusion
from lossary.catalog.summaries.tweedie import NullDeviance, deviances
from lossary.losses.facts import Floats

_ALL_CELLS_UP_TO = 8


def of_groups(values: Floats, groups: Array | None) -> Any:
    """For each row, its group's value."""
    return values[0] if groups is None else values.take(groups)


class Coordinates(ABC):
    """One summary of each group that has weight, as numbers."""

    point: Floats
    """Groups by coordinates, as is `scales`."""
    scales: Floats
    """The distance over which a measure may bend; 0 where no row moves the coordinate."""

    @abstractmethod
    def __init__(self, summaries: Sequence[Any], args: tuple[Any, ...]) -> None:
        """`args` are those of the summaries' recipe."""

    @abstractmethod
    def summary(self, group: int, point: Floats) -> Summary:
        """A group's summary, moved to `point`."""

    @abstractmethod
    def derivatives(self, rows: Rows, groups: Array | None, slopes: Floats) -> Floats:
        """In a new array, the derivative in each row's weight of what has these `slopes`."""


class _Means(Coordinates):
    """The total weight, and then weighted means of features of the rows."""

    @abstractmethod
    def feature(self, number: int, rows: Rows, groups: Array | None) -> Array:
        """The feature whose mean is that coordinate."""

    def derivatives(self, rows: Rows, groups: Array | None, slopes: Floats) -> Floats:
        terms = []
        for number in (np.flatnonzero(slopes[:, 1:].any(axis=0)) + 1).tolist():
            term = self.feature(number, rows, groups) - of_groups(self.point[:, number], groups)
            term *= of_groups(slopes[:, number] / self.point[:, 0], groups)
            terms.append(term)
        total: Floats = terms.pop() if terms else np.zeros(len(rows))
        for term in terms:
            total += term
        if slopes[:, 0].any():
            total += of_groups(slopes[:, 0], groups)
        return total


class _Sum(_Means):
    def __init__(self, summaries: Sequence[Sum], args: tuple[Any, ...]) -> None:
        self.terms, self.params = args
        self.point = np.array([(each.weight, each.mean) for each in summaries])
        self.scales = np.where(self.point == 0, 1, np.abs(self.point))

    def summary(self, group: int, point: Floats) -> Summary:
        weight, mean = point.tolist()
        return Sum(weight * mean, weight, mean)

    def feature(self, number: int, rows: Rows, groups: Array | None) -> Array:
        return self.terms(rows, **self.params)  # type: ignore[no-any-return]


class _Variation(_Means):
    def __init__(self, summaries: Sequence[Variation], args: tuple[Any, ...]) -> None:
        self.origins = np.array([each.origin for each in summaries])
        self.point = np.array([(x.weight, x.offset, x.variance) for x in summaries])
        self.scales = self.point.copy()
        self.scales[:, 1] = np.sqrt(self.point[:, 2])

    def summary(self, group: int, point: Floats) -> Summary:
        weight, offset, variance = point.tolist()
        return Variation(weight, self.origins[group], offset, variance)

    def feature(self, number: int, rows: Rows, groups: Array | None) -> Array:
        values: Floats = rows.y - of_groups(self.origins, groups)
        if number == 2:
            values -= of_groups(self.point[:, 1], groups)
            values *= values
        return values


class _Moments(_Means):
    """After the weight: three means, three variances and the covariance."""

    def __init__(self, summaries: Sequence[Moments], args: tuple[Any, ...]) -> None:
        self.origins = np.array([each.origin for each in summaries])
        self.point = np.array(
            [(x.weight, *x.offsets, *x.variances, x.covariance) for x in summaries]
        )
        self.scales = self.point.copy()
        self.scales[:, 1:4] = np.sqrt(self.point[:, 4:7])
        self.scales[:, 7] = self.scales[:, 1] * self.scales[:, 2]

    def summary(self, group: int, point: Floats) -> Summary:
        return Moments(
            float(point[0]), self.origins[group], point[1:4], point[4:7], float(point[7])
        )

    def feature(self, number: int, rows: Rows, groups: Array | None) -> Array:
        def shifted(at: int, centred: bool) -> Floats:
            column = rows.pred - rows.y if at == 2 else (rows.y, rows.pred)[at]
            values: Floats = column - of_groups(self.origins[:, at], groups)
            if centred:
                values -= of_groups(self.point[:, 1 + at], groups)
            return values

        if number < 4:
            return shifted(number - 1, False)
        values = shifted((number - 4) % 3, True)
        values *= values if number < 7 else shifted(1, True)
        return values


class _NullDeviance(_Means):
    """The mean minimises the deviance, so a row moves the deviance only by its own term."""

    def __init__(self, summaries: Sequence[NullDeviance], args: tuple[Any, ...]) -> None:
        (self.power,) = args
        self.point = np.array([(x.weight, x.mean, x.deviance) for x in summaries])
        self.scales = np.abs(self.point)

    def summary(self, group: int, point: Floats) -> Summary:
        return NullDeviance(point[1:2], point[:1], float(point[2]), self.power)

    def feature(self, number: int, rows: Rows, groups: Array | None) -> Array:
        if number == 1:
            return rows.y
        return deviances(rows.y, np.atleast_1d(of_groups(self.point[:, 1], groups)), self.power)


class _Counts(Coordinates):
    """Total weights, of which each row adds to one."""

    @abstractmethod
    def places(self, rows: Rows) -> Array:
        """The coordinate that each row adds to."""

    def flat_places(self, rows: Rows, groups: Array | None) -> Array:
        """The same, among those of all groups in a row."""
        places = self.places(rows)
        if groups is None:
            return places
        return np.multiply(groups, self.point.shape[1], dtype=np.intp) + places

    def derivatives(self, rows: Rows, groups: Array | None, slopes: Floats) -> Floats:
        return slopes.take(self.flat_places(rows, groups), mode="wrap")


class _ClassTotals(_Counts):
    def __init__(self, summaries: Sequence[ClassTotals], args: tuple[Any, ...]) -> None:
        self.classes = summaries[0].classes
        self.point = self.scales = np.array([each.totals for each in summaries])

    def summary(self, group: int, point: Floats) -> Summary:
        return ClassTotals(self.classes, point)

    def places(self, rows: Rows) -> Array:
        return rows.y


class CellWeights(_Counts):
    """The cells of the confusion table that have weight in some group, and some that have none."""

    def __init__(self, summaries: Sequence[Confusion], args: tuple[Any, ...]) -> None:
        self.classes = summaries[0].classes
        self.cells = self.cells_of(summaries)
        self.point = self.scales = np.zeros((len(summaries), len(self.cells)))
        for totals, each in zip(self.point, summaries, strict=True):
            totals[self.cells.searchsorted(each.cells)] = each.weights

    @staticmethod
    def cells_of(summaries: Sequence[Confusion]) -> Array:
        """Of many classes, each has a hit, a miss and a false alarm among them, empty or not."""
        count = len(summaries[0].classes.labels)
        if count <= _ALL_CELLS_UP_TO:
            return np.arange(count * count)
        cells = np.unique(np.concatenate([each.cells for each in summaries]))
        used = np.unique(np.divmod(cells, count))
        return np.union1d(cells, [used * count + used, used * count + np.roll(used, 1)])

    def pairs(self) -> tuple[Array, Array]:
        """The true and the predicted class of each cell."""
        return np.divmod(self.cells, len(self.classes.labels))

    def summary(self, group: int, point: Floats) -> Summary:
        held = point > 0
        return Confusion(self.classes, self.cells[held], point[held])

    def places(self, rows: Rows) -> Array:
        count = len(self.classes.labels)
        cells = np.multiply(rows.y, count, dtype=np.int8 if count < 12 else np.intp)
        cells += rows.labels()
        return cells if len(self.cells) == count * count else self.cells.searchsorted(cells)


COORDINATES: dict[type[Summary], Callable[[Sequence[Any], tuple[Any, ...]], Coordinates]] = {
    Sum: _Sum,
    Variation: _Variation,
    Moments: _Moments,
    NullDeviance: _NullDeviance,
    ClassTotals: _ClassTotals,
    Confusion: CellWeights,
}
