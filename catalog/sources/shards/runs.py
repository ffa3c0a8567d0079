"""A sort in two rounds: each task sorts its own rows, and then takes one range of all scores."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from lossary.catalog.measures.define import Undefined
from lossary.catalog.sources.shards.stores import Arrays, Store, Task
from lossary.catalog.summaries.ranking import Window, steps_of
from lossary.catalog.summaries.sorting import run_starts, sorted_with
from lossary.losses.facts import Floats

T = TypeVar("T")

_STRIDES_A_TASK = 4096


class Index(NamedTuple):
    """What the caller knows of a sorted run: a little about each stride of its rows."""

    length: int
    stride: int
    marks: Floats
    """The first and highest score of each stride, negated so that they rise."""
    weights: Floats
    """That of the positives and that of the negatives, by strides."""


class ScoreRange(NamedTuple):
    """The scores below `high`, down to and with `low`. None leaves that end open."""

    high: float | None
    low: float | None


def sort_run(scores: Floats, signed: Floats, task_rows: int) -> tuple[Arrays, Index]:
    """Scores from the highest down, with their weights, which are negated for negative rows.

    Equal scores of one sign are joined. So no score fills a range, and a run that is made again
    after the loss of a worker is the same, in whatever order its rows come.
    """
    scores, signed = sorted_with(scores, signed.__getitem__)
    if len(starts := run_starts(scores)) < len(scores):
        sides = [np.add.reduceat(each, starts) for each in _sides(signed)]
        signed = np.column_stack([sides[0], -sides[1]]).ravel()
        used = np.flatnonzero(signed)
        scores, signed = scores[starts[used // 2]], signed[used]
    stride = max(task_rows // _STRIDES_A_TASK, 2)
    firsts = np.arange(0, len(scores), stride)
    weights = np.array([np.add.reduceat(each, firsts) for each in _sides(signed)])
    return (scores, signed), Index(len(scores), stride, -scores[firsts], weights)


def _sides(signed: Floats) -> tuple[Floats, Floats]:
    positives = np.maximum(signed, 0)
    return positives, positives - signed


class Runs:
    """Sorted runs in a store, and ranges of scores that each hold about `task_rows` of them."""

    def __init__(self, store: Store, runs: Sequence[tuple[Any, Index]], task_rows: int) -> None:
        self._store, self.runs = store, runs
        marks = np.sort(np.concatenate([index.marks for _, index in runs]))
        step = max(task_rows // runs[0][1].stride, 1)
        cuts = [None, *(-np.unique(marks[step::step])).tolist(), None]
        self.ranges = [ScoreRange(*each) for each in pairwise(cuts)]
        self.total = math.fsum(index.weights.sum() for _, index in runs)

    def reaching(self, least: float, most: float) -> list[ScoreRange]:
        """The ranges in which the running weight may pass from `least` to `most`."""
        outside = [self._outside(each).sum(axis=1) for each in self.ranges]
        return [
            each
            for each, (above, below) in zip(self.ranges, outside, strict=True)
            if above <= most and self.total - below >= least
        ]

    def scan(self, work: Callable[[Window], T], ranges: Sequence[ScoreRange]) -> list[T]:
        """`work` on each of these ranges that holds a score, in order."""
        found = self._store.results([self._task(work, each) for each in ranges])
        for each in found:
            if isinstance(each, Undefined):
                raise each
        return [result for own in found for result in own]

    def _task(self, work: Callable[[Window], T], scores: ScoreRange) -> Task[Any]:
        pieces = []
        for handle, index in self.runs:
            first, last = _strides(index, scores)
            if first < last:
                stop = min(last * index.stride, index.length)
                pieces.append(self._store.cut(handle, first * index.stride, stop))
        return partial(_on_range, work, scores, self._outside(scores)), pieces

    def _outside(self, scores: ScoreRange) -> Floats:
        """The weight above and below the strides that may hold these scores, each of two sides."""
        sums = [
            [index.weights[:, :first].sum(axis=1), index.weights[:, last:].sum(axis=1)]
            for _, index in self.runs
            for first, last in [_strides(index, scores)]
        ]
        return np.apply_along_axis(math.fsum, 0, sums)


def _strides(index: Index, scores: ScoreRange) -> tuple[int, int]:
    """The first stride that may hold one of these scores, and the first after it that cannot."""
    first, last = (
        unbounded if score is None else int(index.marks.searchsorted(-score, "right"))
        for score, unbounded in zip(scores, (0, len(index.marks)), strict=True)
    )
    return max(first - 1, 0), last


def _on_range(
    work: Callable[[Window], T], bounds: ScoreRange, outside: Floats, pieces: list[Arrays]
) -> list[T] | Undefined:
    if not pieces:
        return []
    scores, signed = (np.concatenate(each) for each in zip(*pieces, strict=True))
    inside, weights = np.ones(len(scores), bool), outside.copy()
    for own, bound, beyond in zip(weights, bounds, (np.greater_equal, np.less), strict=True):
        if bound is not None:
            cut_off = np.flatnonzero(beyond(scores, bound))
            own += [each.sum() for each in _sides(signed[cut_off])]
            inside[cut_off] = False
    scores, signed = scores[inside], signed[inside]
    if not len(scores):
        return []
    try:
        with np.errstate(all="ignore"):
            return [work(Window(steps_of(scores, signed > 0, np.abs(signed)), *weights.tolist()))]
    except Undefined as why:
        return why  # raised, it would be logged as a failure of the worker
