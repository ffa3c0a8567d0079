"""The weighted confusion table, as the summary behind every measure of labels."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import Classes
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.summaries.base import Summary
from lossary.losses.facts import Floats
from lossary.losses.stored import record

FEW_CLASSES = 32
"""Beyond this, the tables of many groups give each group's `counts` in an order of its own."""

_DENSE_CELLS = 1 << 16


class Counts(NamedTuple):
    """The four counts of each class against the rest."""

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats


@record
class Confusion(Summary):
    """The cells that have weight, so that many classes cost no more memory than their rows."""

    __slots__ = ("_counts", "cells", "classes", "weights")

    def __init__(self, classes: Classes, cells: Array, weights: Array | None) -> None:
        """Add up `weights` by cell, where a cell is true class · classes + predicted class."""
        size = len(classes.labels) ** 2
        if size <= _DENSE_CELLS:
            sums = np.bincount(cells, weights)
            self.cells = sums.nonzero()[0]
            sums = sums[self.cells]
        else:
            self.cells, which = np.unique(cells, return_inverse=True)
            sums = np.bincount(which, weights)
        self.classes = classes
        self.weights: Floats = sums.astype(np.float64, copy=False)
        self._counts: Counts | None = None

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        count = len(rows.classes.labels)
        cells = np.multiply(rows.y, count, dtype=np.int8 if count < 12 else np.intp)
        cells += rows.labels()
        return cls(rows.classes, cells, rows.weights)

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        cells = np.concatenate([part.cells for part in parts])
        return cls(parts[0].classes, cells, np.concatenate([part.weights for part in parts]))

    def relabelled(self, classes: Classes, positions: list[int]) -> Self:
        true, predicted = np.take(positions, self.pairs())
        return type(self)(classes, true * len(classes.labels) + predicted, self.weights)

    def pairs(self) -> tuple[Array, Array]:
        """The true and the predicted class of each cell."""
        return np.divmod(self.cells, len(self.classes.labels))

    @property
    def total(self) -> Any:
        return self.weights.sum(axis=0)

    def mean_of(self, values: Array) -> Any:
        """The weighted mean of a value for each cell."""
        return values @ (self.weights / self.total)

    def dense(self) -> Floats:
        """The table itself: rows are the truth, columns the prediction."""
        count = len(self.classes.labels)
        table = np.zeros(count * count)
        table[self.cells] = self.weights
        return table.reshape(count, count)

    def counts(self) -> Counts:
        if self._counts is None:
            self._counts = self._two_counts() if len(self.classes.labels) == 2 else self._many()
        return self._counts

    def _two_counts(self) -> Counts:
        return Counts(*self.dense().take([[0, 3], [2, 1], [1, 2], [3, 0]]))

    def _many(self) -> Counts:
        count = len(self.classes.labels)
        true, predicted = self.pairs()
        right = true == predicted

        def add_up(classes: Array, weights: Array) -> Floats:
            return np.bincount(classes, weights, count).astype(np.float64)

        tp = add_up(true[right], self.weights[right])
        fp = add_up(predicted[~right], self.weights[~right])
        fn = add_up(true[~right], self.weights[~right])
        total = self.weights.sum()
        tn = total - tp - fp - fn
        # The difference loses its digits for a class with most of the weight. There are at most 3.
        for heavy in np.flatnonzero(tn < total / 2):
            tn[heavy] = self.weights[(true != heavy) & (predicted != heavy)].sum()
        return Counts(tp, fp, fn, tn)


class TwoClassTables(Confusion):
    """Many tables of two classes: `weights` has a row for each cell and a column for each table."""

    __slots__ = ()

    def __init__(self, classes: Classes, weights: Floats) -> None:
        self.classes, self.cells, self.weights = classes, np.arange(4), weights

    def counts(self) -> Counts:
        cells = self.weights
        return Counts(cells[::3], cells[2:0:-1], cells[1:3], cells[::-3])
