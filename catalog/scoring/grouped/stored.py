"""The rows of many groups, for the measures that keep them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import Classes
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.scoring.grouped.base import Grouped, add_up, codes_of
from lossary.catalog.summaries.base import Recipe, StoredRows, Summary
from lossary.catalog.summaries.ranking import Ranking, Rankings
from lossary.catalog.summaries.sorting import rising

_SEARCHES_A_SORT_PAYS_FOR = 16


class RowsOfGroups(Grouped):
    """Its one argument is the recipe of a group's own summary."""

    def __init__(self, recipe: Recipe, stored: StoredRows, codes: list[Array]) -> None:
        self.recipe, self.stored, self.codes = recipe, stored, codes
        self._asked = 0

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        plain = Rows(rows.y, rows.pred, rows.weights, rows.reading)
        plain.total = rows.total
        return cls(args[0], StoredRows([plain]), [codes_of(rows)[0]])

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        stored = StoredRows.merged([part.stored for part in parts])
        return cls(parts[0].recipe, stored, [each for part in parts for each in part.codes])

    def relabelled(self, classes: Classes, positions: list[int]) -> Self:
        return type(self)(self.recipe, self.stored.relabelled(classes, positions), self.codes)

    def renumbered(self, codes: Array, count: int) -> Self:
        return type(self)(self.recipe, self.stored, [codes[each] for each in self.codes])

    @cached_property
    def _codes(self) -> Array:
        return np.concatenate(self.codes)

    @cached_property
    def _by_group(self) -> tuple[Rows, list[int]]:
        """The rows, group after group, and where each group starts."""
        order, codes = rising(self._codes)
        return self.stored.rows.take(order), codes.searchsorted(np.arange(codes[-1] + 2)).tolist()

    def at(self, group: int) -> Summary:
        self._asked += 1
        if self._asked <= _SEARCHES_A_SORT_PAYS_FOR:
            rows = self.stored.rows.take(np.flatnonzero(self._codes == group))
        else:
            together, starts = self._by_group
            rows = together.take(slice(starts[group], starts[group + 1]))
        return self.recipe.kind.of(rows.reweighted(rows.weights), *self.recipe.args)

    def at_once(self, count: int) -> int:
        return count if self.recipe.kind is Ranking else 0

    def stack(self, groups: slice) -> Summary:
        return Rankings(self.stored.rows, self._codes, groups.stop)

    def patterns(self, stack: Rankings) -> Array:
        rows, count = stack.rows, stack.count
        cells = np.multiply(rows.y, count, dtype=np.intp) + stack.codes
        return add_up(cells, None, len(rows.classes.labels) * count).reshape(-1, count) > 0
