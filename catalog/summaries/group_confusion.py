"""The confusion table of two classes in each group: the summary behind measures of fairness."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import Classes
from lossary.adapters.columns.labels import Labels, concatenate
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.summaries.base import Summary
from lossary.losses.facts import Floats
from lossary.losses.stored import record


@record
class GroupConfusion(Summary):
    """`tables[g, true, predicted]` is a weight in the group `groups[g]`. Each group has some."""

    __slots__ = ("classes", "groups", "tables")

    def __init__(self, classes: Classes, groups: Labels, tables: Floats) -> None:
        self.classes, self.groups, self.tables = classes, groups, tables

    @classmethod
    def _added_up(cls, classes: Classes, values: list[Any], cells: Array, weights: Any) -> Self:
        tables = np.bincount(cells, weights, 4 * len(values)).astype(np.float64).reshape(-1, 2, 2)
        weighty = np.flatnonzero(tables.any(axis=(1, 2)))
        return cls(classes, Labels(weighty, values), tables[weighty])

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        assert rows.groups is not None
        cells = np.multiply(rows.groups.codes, 4, dtype=np.intp)
        cells += rows.y * 2 + rows.labels()
        return cls._added_up(rows.classes, rows.groups.values, cells, rows.weights)

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        groups = concatenate([part.groups for part in parts])
        cells = (4 * groups.codes[:, None].astype(np.intp) + np.arange(4)).ravel()
        weights = np.concatenate([part.tables for part in parts]).ravel()
        return cls._added_up(parts[0].classes, groups.values, cells, weights)

    def relabelled(self, classes: Classes, positions: list[int]) -> Self:
        swapped = positions[0] > positions[1]
        return type(self)(
            classes, self.groups, self.tables[:, ::-1, ::-1] if swapped else self.tables
        )

    def named(self, chosen: Any) -> list[Any]:
        """The labels of the groups that a mask picks."""
        return [self.groups.values[code] for code in self.groups.codes[chosen]]
