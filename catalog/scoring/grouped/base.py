"""What the grouped forms of summaries share, and the form that serves any summary."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import Classes
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.summaries.base import Summary


class Grouped(Summary):
    """One summary for each group. `of` reads the rows' group codes, and parts merge code by code.

    Later parts of a stream may know more groups than earlier ones.
    """

    def at(self, group: int) -> Summary:
        """The plain summary of a group that has weight."""
        raise NotImplementedError

    def renumbered(self, codes: Array, count: int) -> Self:
        """With its group g as number `codes[g]` of `count`."""
        raise NotImplementedError

    def at_once(self, count: int) -> int:
        """How many of `count` groups a `stack` may hold, or 0 if there is no such form."""
        return 0

    def stack(self, groups: slice) -> Summary:
        """These groups as one summary whose numbers have a last axis of groups."""
        raise NotImplementedError

    def patterns(self, stack: Any) -> Array | None:
        """Flags by groups, which agree only where a measure is undefined for the same reason."""
        return None


def codes_of(rows: Rows) -> tuple[Array, int]:
    """Each row's group, and the number of groups."""
    assert rows.groups is not None
    return rows.groups.codes, len(rows.groups.values)


def add_up(codes: Array, values: Array | None, count: int) -> Array:
    return np.bincount(codes, values, count).astype(np.float64, copy=False)


class Apart(Grouped):
    """The summaries themselves, for the kinds that have no grouped form."""

    def __init__(self, summaries: dict[int, Summary]) -> None:
        self.summaries = summaries

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        """Holds the place of summaries that are made from each group's whole rows."""
        return cls({})

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        found: dict[int, list[Summary]] = {}
        for part in parts:
            for group, summary in part.summaries.items():
                found.setdefault(group, []).append(summary)
        return cls({g: own[0].merged(own) if len(own) > 1 else own[0] for g, own in found.items()})

    def relabelled(self, classes: Classes, positions: list[int]) -> Self:
        return type(self)({g: x.relabelled(classes, positions) for g, x in self.summaries.items()})

    def renumbered(self, codes: Array, count: int) -> Self:
        return type(self)({int(codes[group]): each for group, each in self.summaries.items()})

    def at(self, group: int) -> Summary:
        return self.summaries[group]
