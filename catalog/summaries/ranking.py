"""Scores in order, with the weight of each class at each: the summary behind rank measures."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple, TypeVar

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import Classes
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.summaries.base import StoredRows
from lossary.catalog.summaries.sorting import sorted_with
from lossary.losses.facts import Floats
from lossary.losses.stored import record
from lossary.losses.threads import BLOCK, map_blocks


class Steps(NamedTuple):
    """The distinct scores from highest to lowest, and the weight of either class at each."""

    scores: Floats
    positives: Floats
    negatives: Floats

    def reversed(self) -> "Steps":
        return Steps(-self.scores[::-1], self.negatives[::-1], self.positives[::-1])


class Window(NamedTuple):
    """Steps that follow one another, and the weight of either class above and below them."""

    steps: Steps
    above: Sequence[float] = (0.0, 0.0)
    """Of the positives and of the negatives, as is `below`."""
    below: Sequence[float] = (0.0, 0.0)

    def found(self) -> Floats:
        """The weight of the positives down to each step, in a new array."""
        return _running(self.steps.positives, self.above[0])

    def wrong(self) -> Floats:
        """The same of the negatives."""
        return _running(self.steps.negatives, self.above[1])

    def total(self, side: int) -> float:
        """The weight of all the positives, for 0, or of all the negatives, for 1."""
        return self.above[side] + float(self.steps[1 + side].sum()) + self.below[side]


def _running(weights: Floats, start: float) -> Floats:
    sums = weights.cumsum()
    return np.add(sums, start, out=sums) if start else sums


T = TypeVar("T")
Cases = Callable[[Rows], tuple[Floats, Array, Floats | None]]
"""From rows to what is ranked: scores, whether each is of a positive, and their weights."""


@record
class Ranking(StoredRows):
    """The rows, sorted at most once for each class however many measures read them."""

    __slots__ = ("_steps",)

    def __init__(self, blocks: list[Rows]) -> None:
        super().__init__(blocks)
        self._steps: dict[int, Steps] = {}

    def steps(self, position: int) -> Steps:
        """One class against the rest, by that class's score."""
        if position not in self._steps:
            rows = self.rows
            found = steps_of(rows.scores_of(position), rows.y == position, rows.weights)
            self._steps[position] = found
        return self._steps[position]

    # Measures that use only the rest also work on rows that lie on disk or on a cluster.

    @property
    def classes(self) -> Classes:
        return self.rows.classes

    @property
    def is_table(self) -> bool:
        return self.rows.pred.ndim == 2

    def class_totals(self) -> Floats:
        totals = np.bincount(self.rows.y, self.rows.weights, len(self.classes.labels))
        return totals.astype(np.float64)

    def scan(self, work: Callable[[Window], T], position: int, reverse: bool = False) -> list[T]:
        """`work` on windows that hold the `steps` between them, from the highest scores down.

        With `reverse`, the rest are ranked against the class, by their negated scores.
        """
        steps = self.steps(position)
        return [work(Window(steps.reversed() if reverse else steps))]

    def scan_cases(self, work: Callable[[Window], T], cases: Cases) -> list[T]:
        return [work(Window(steps_of(*cases(self.rows))))]


class Rankings(Ranking):
    """The rows of `count` groups, which are ranked within each."""

    __slots__ = ("codes", "count")

    def __init__(self, rows: Rows, codes: Array, count: int) -> None:
        super().__init__([rows])
        self.codes, self.count = codes, count


def steps_of(scores: Floats, positive: Array, weights: Floats | None) -> Steps:
    def signed(rows: slice) -> Array:
        """The weight, negated for a negative row."""
        signs: Array = positive[rows] * 2.0 - 1
        return signs if weights is None else signs * weights[rows]

    ranked, carried = sorted_with(scores, signed)
    count = len(ranked)
    first = np.ones(count, bool)  # whether each row is the first with its score

    def mark(rows: slice) -> int:
        start = max(rows.start, 1)
        np.not_equal(
            ranked[start : rows.stop],
            ranked[start - 1 : rows.stop - 1],
            out=first[start : rows.stop],
        )
        return int(np.count_nonzero(first[rows]))

    before = [0, *accumulate(map_blocks(mark, count))]
    steps = Steps(*(np.empty(before[-1]) for _ in range(3)))

    def add_up(rows: slice) -> tuple[int, float, float]:
        """Gives what belongs to the last step of an earlier block."""
        positives = np.maximum(carried[rows], 0)
        negatives = positives - carried[rows]
        start, stop = before[rows.start // BLOCK], before[rows.start // BLOCK + 1]
        if stop - start == len(positives):
            for column, values in zip(steps, (ranked[rows], positives, negatives), strict=True):
                column[start:stop] = values
            return start - 1, 0.0, 0.0
        starts = np.flatnonzero(first[rows])
        steps.scores[start:stop] = ranked[rows][starts]
        steps.positives[start:stop] = np.add.reduceat(positives, starts)
        steps.negatives[start:stop] = np.add.reduceat(negatives, starts)
        earlier = slice(starts[0] if len(starts) else None)
        return start - 1, positives[earlier].sum(), negatives[earlier].sum()

    for step, positives, negatives in map_blocks(add_up, count)[1:]:
        steps.positives[step] += positives
        steps.negatives[step] += negatives
    return steps
