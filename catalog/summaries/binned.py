"""Scores in a fixed number of bins, whose edges need no knowledge of the scores' range.

A bin holds the scores whose binary forms agree except in the last `shift` bits. The shift is the
smallest that leaves few enough bins with weight, so it does not depend on the order of merging.
"""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np

from lossary.adapters.columns.classes import Classes
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.summaries.base import Summary
from lossary.catalog.summaries.ranking import Steps, steps_of
from lossary.losses.facts import Floats
from lossary.losses.stored import record

MAX_BINS = 1_000_000


def bin_count(value: Any) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not 2 <= int(value) <= MAX_BINS
    ):
        raise ValueError(f"it must be a whole number from 2 to {MAX_BINS:,}, not {value!r}.")
    return int(value)


@record
class Bins(NamedTuple):
    """From the highest bin down: its extreme scores, and the weight of either class in it."""

    highest: Floats
    lowest: Floats
    positives: Floats
    negatives: Floats
    shift: int = 0

    @property
    def steps(self) -> Steps:
        return Steps(self.highest, self.positives, self.negatives)

    def at_most(self, count: int) -> "Bins":
        """Neighbours joined until no more than `count` are left."""
        bits = (self.highest + 0.0).view(np.uint64)  # the sum has no negative zero
        differences = bits[1:] ^ bits[:-1]
        shift = self.shift
        if len(differences) >= count:
            shift = max(shift, int(np.partition(differences, -count)[-count]).bit_length())
        starts = np.flatnonzero(np.concatenate([[True], differences >= 1 << shift]))
        return Bins(
            self.highest[starts],
            np.minimum.reduceat(self.lowest, starts),
            np.add.reduceat(self.positives, starts),
            np.add.reduceat(self.negatives, starts),
            shift,
        )


def joined(parts: Sequence[Bins], count: int) -> Bins:
    columns = [np.concatenate([part[field] for part in parts]) for field in range(4)]
    order = np.argsort(-columns[0], kind="stable")
    highest, lowest, positives, negatives = (column[order] for column in columns)
    shift = max(part.shift for part in parts)
    return Bins(highest, lowest, positives, negatives, shift).at_most(count)


@record
class Binned(Summary):
    """For each class that has a column of scores, its bins against the rest."""

    __slots__ = ("classes", "columns", "count")

    def __init__(self, classes: Classes, count: int, columns: dict[int, Bins]) -> None:
        self.classes, self.count, self.columns = classes, count, columns

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        (count,) = args

        def column(position: int) -> Bins:
            steps = steps_of(rows.scores_of(position), rows.y == position, rows.weights)
            return Bins(steps.scores, steps.scores, steps.positives, steps.negatives).at_most(count)

        positions = [rows.classes.pivot] if rows.pred.ndim == 1 else range(rows.pred.shape[1])
        return cls(rows.classes, count, {position: column(position) for position in positions})

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        first = parts[0]
        columns = {
            position: joined([part.columns[position] for part in parts], first.count)
            for position in min((part.columns for part in parts), key=len)
        }
        return cls(first.classes, first.count, columns)

    def relabelled(self, classes: Classes, positions: list[int]) -> Self:
        columns = {positions[own]: bins for own, bins in self.columns.items()}
        return type(self)(classes, self.count, columns)
