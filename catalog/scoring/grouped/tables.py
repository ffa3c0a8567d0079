"""The confusion tables of many groups, as the cells that have weight."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import Classes
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.scoring.grouped.base import Grouped, add_up, codes_of
from lossary.catalog.summaries.base import Summary
from lossary.catalog.summaries.confusion import FEW_CLASSES, Confusion, Counts, TwoClassTables
from lossary.catalog.summaries.sorting import rising, run_starts
from lossary.losses.facts import Floats
from lossary.losses.threads import BLOCK


class Confusions(Grouped):
    """`keys` rise, and each is group · classes² + the cell as in `Confusion`."""

    def __init__(self, classes: Classes, keys: Array, weights: Floats | None) -> None:
        self.classes, self.cells = classes, len(classes.labels) ** 2
        if keys.max() < 4 * len(keys):
            sums = add_up(keys, weights, 0)
            self.keys = np.flatnonzero(sums > 0)
            self.weights = sums[self.keys]
        else:
            order, keys = rising(keys)
            starts = run_starts(keys)
            weights = np.ones(len(keys)) if weights is None else weights[order]
            self.keys, self.weights = keys[starts], np.add.reduceat(weights, starts)

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        width = len(rows.classes.labels)
        keys = codes_of(rows)[0] * width**2
        keys += np.multiply(rows.y, width, dtype=np.int8 if width < 12 else np.intp) + rows.labels()
        return cls(rows.classes, keys, rows.weights)

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        keys = np.concatenate([part.keys for part in parts])
        return cls(parts[0].classes, keys, np.concatenate([part.weights for part in parts]))

    def relabelled(self, classes: Classes, positions: list[int]) -> Self:
        groups, cells = np.divmod(self.keys, self.cells)
        true, predicted = np.take(positions, np.divmod(cells, len(self.classes.labels)))
        width = len(classes.labels)
        return type(self)(classes, (groups * width + true) * width + predicted, self.weights)

    def renumbered(self, codes: Array, count: int) -> Self:
        groups, cells = np.divmod(self.keys, self.cells)
        return type(self)(self.classes, codes[groups] * self.cells + cells, self.weights)

    def _of(self, groups: slice) -> tuple[Array, Floats]:
        """The keys of some groups, counted from the first of them, and their weights."""
        start, stop = self.keys.searchsorted([groups.start * self.cells, groups.stop * self.cells])
        return self.keys[start:stop] - groups.start * self.cells, self.weights[start:stop]

    def at(self, group: int) -> Summary:
        return Confusion(self.classes, *self._of(slice(group, group + 1)))

    def at_once(self, count: int) -> int:
        width = len(self.classes.labels)
        if width > FEW_CLASSES:
            width = min(width, 2 * int(np.bincount(self.keys // self.cells).max()))
        return max(BLOCK // width, 1)

    def stack(self, groups: slice) -> Summary:
        (keys, weights), count = self._of(groups), groups.stop - groups.start
        if len(self.classes.labels) > 2:
            return _Tables(self.classes, count, *np.divmod(keys, self.cells), weights)
        cells = np.zeros(4 * count)
        cells[keys] = weights
        return TwoClassTables(self.classes, cells.reshape(count, 4).T.copy())

    def patterns(self, stack: Confusion) -> Array | None:
        few = len(self.classes.labels) <= FEW_CLASSES
        return np.concatenate(stack.counts()) > 0 if few else None


class _Tables(Confusion):
    """`count` tables. Each of the `cells` belongs to one of the `groups`."""

    def __init__(
        self, classes: Classes, count: int, groups: Array, cells: Array, weights: Floats
    ) -> None:
        self.classes, self.cells, self.weights = classes, cells, weights
        self.count, self.groups, self._counts = count, groups, None
        self._total = add_up(groups, weights, count)

    @property
    def total(self) -> Floats:
        return self._total

    def mean_of(self, values: Array) -> Floats:
        return add_up(self.groups, values * (self.weights / self.total[self.groups]), self.count)

    def _many(self) -> Counts:
        width, pairs = len(self.classes.labels), np.array(self.pairs())
        if width > FEW_CLASSES:
            used, which = np.unique(self.groups * width + pairs, return_inverse=True)
            pairs = which.reshape(2, -1) - used.searchsorted(self.groups * width)
            width = int(pairs.max(initial=0)) + 1
        true, predicted = pairs * self.count + self.groups
        right = np.where(true == predicted, self.weights, 0)
        wrong = self.weights - right
        tp, fp, fn = (
            add_up(places, weights, width * self.count).reshape(width, -1)
            for places, weights in ((true, right), (predicted, wrong), (true, wrong))
        )
        tn = self.total - tp - fp - fn
        # As in one table, the difference loses its digits for at most three classes of each.
        heavy = tn < self.total / 2
        while len(groups := np.flatnonzero(heavy.any(axis=0))):
            chosen = heavy.argmax(axis=0)
            outside = (pairs != chosen[self.groups]).all(axis=0)
            rest = add_up(self.groups, self.weights * outside, self.count)
            tn[chosen[groups], groups], heavy[chosen[groups], groups] = rest[groups], False
        return Counts(tp, fp, fn, tn)
