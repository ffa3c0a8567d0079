"""The summary that stands for stored rows once they have left the caller's memory."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from lossary.adapters.columns.classes import Classes
from lossary.adapters.columns.labels import recoded
from lossary.catalog.kinds.rows import Reading, Rows
from lossary.catalog.sources.shards.runs import Index, Runs, sort_run
from lossary.catalog.sources.shards.stores import Arrays, Store
from lossary.catalog.summaries.base import StoredRows, Terms
from lossary.catalog.summaries.quantiles import crossings, midway, quantile_targets
from lossary.catalog.summaries.ranking import Cases, Ranking, Window
from lossary.losses.facts import Floats

T = TypeVar("T")
Put = Callable[[Arrays], Any]
"""Leaves arrays somewhere, and gives their handle."""


class Shard(NamedTuple):
    handle: Any
    cells: int
    """The numbers in its prediction."""
    positions: list[int]
    """Where each of its classes now stands."""


class Shards(Ranking):
    """Blocks of rows in a `store`. It has no `rows`, but serves the measures that are `sharded`."""

    store: Store

    def __init__(self, stored: StoredRows, put: Put) -> None:
        blocks = stored._blocks
        self.put, self.reading = put, blocks[0].reading
        self.table = all(each.pred.ndim == 2 for each in blocks)
        count = len(self.reading.classes.labels) if self.reading.classes else 0
        self.totals = np.zeros(count)
        self.shards: list[Shard] = []
        for rows in blocks:
            arrays = rows.y, rows.pred, *([] if rows.weights is None else [rows.weights])
            self.shards.append(Shard(put(arrays), rows.pred.size, list(range(count))))
            if count:
                self.totals += np.bincount(rows.y, rows.weights, count)
        self._sorted: tuple[Any, Runs] | None = None

    @classmethod
    def merged(cls, parts: Sequence[Any]) -> Self:
        """Rows that are still in memory go where the first part's went."""
        whole: Self = copy.copy(parts[0])
        own = [each if isinstance(each, Shards) else cls(each, parts[0].put) for each in parts]
        whole.shards = [shard for each in own for shard in each.shards]
        whole.totals = np.sum([each.totals for each in own], axis=0)
        whole.table = all(each.table for each in own)
        return whole

    def relabelled(self, classes: Classes, positions: list[int]) -> Self:
        other = copy.copy(self)
        other.reading = self.reading._replace(classes=classes)
        other.totals = np.bincount(positions, self.totals, len(classes.labels)).astype(np.float64)
        other.shards = [
            each._replace(positions=[positions[at] for at in each.positions])
            for each in self.shards
        ]
        return other

    def join(self) -> None:
        """The blocks stay apart."""

    @property
    def classes(self) -> Classes:
        assert self.reading.classes is not None
        return self.reading.classes

    @property
    def is_table(self) -> bool:
        return self.table

    def class_totals(self) -> Floats:
        return self.totals

    def scan(self, work: Callable[[Window], T], position: int, reverse: bool = False) -> list[T]:
        return self.scan_cases(work, _OneClass(position, reverse))

    def scan_cases(self, work: Callable[[Window], T], cases: Cases) -> list[T]:
        runs = self._runs(cases)
        return runs.scan(work, runs.ranges)

    def quantile(self, terms: Terms, level: float) -> float:
        runs = self._runs(_Rising(terms))
        least, most = targets = quantile_targets(runs.total, level)
        ranges = runs.reaching(least - (most - least), most + (most - least))
        found = runs.scan(partial(_values_at, targets), ranges)
        return midway(
            *(next(x for x in each if x is not None) for each in zip(*found, strict=True))
        )

    def _runs(self, cases: Cases) -> Runs:
        """The latest sort is kept, since several measures often want the same one."""
        if self._sorted is not None and self._sorted[0] != cases:
            self.store.release([handle for handle, _ in self._sorted[1].runs])
            self._sorted = None
        if self._sorted is None:
            size = self.store.task_rows(sum(each.cells for each in self.shards))
            tasks = [
                (
                    partial(_sort, cases, self.reading, [each.positions for each in own], size),
                    [each.handle for each in own],
                )
                for own in _together(self.shards, size)
            ]
            self._sorted = cases, Runs(self.store, self.store.kept(tasks), size)
        return self._sorted[1]


@dataclass(frozen=True)
class _OneClass:
    position: int
    reverse: bool

    def __call__(self, rows: Rows) -> Any:
        scores, positive = rows.scores_of(self.position), rows.y == self.position
        return (
            (-scores, ~positive, rows.weights) if self.reverse else (scores, positive, rows.weights)
        )


@dataclass(frozen=True)
class _Rising:
    """Every row as a positive, with the lowest term as the highest score."""

    terms: Terms

    def __call__(self, rows: Rows) -> Any:
        return -self.terms(rows), np.ones(len(rows), bool), rows.weights


def _together(shards: Sequence[Shard], size: int) -> Iterator[list[Shard]]:
    """Neighbours, until they have `size` cells."""
    own, cells = [], 0
    for shard in shards:
        own.append(shard)
        if (cells := cells + shard.cells) >= size:
            yield own
            own, cells = [], 0
    if own:
        yield own


def _sort(
    cases: Cases, reading: Reading, positions: list[list[int]], size: int, shards: list[Arrays]
) -> tuple[Arrays, Index]:
    scores, signed = [], []
    with np.errstate(all="ignore"):
        for moves, (y, pred, *weights) in zip(positions, shards, strict=True):
            rows = Rows(recoded(y, moves), pred, weights[0] if weights else None, reading)
            own, positive, carried = cases(rows)
            scores.append(own)
            signed.append((positive * 2.0 - 1) * (1 if carried is None else carried))
        return sort_run(np.concatenate(scores), np.concatenate(signed), size)


def _values_at(targets: tuple[float, float], window: Window) -> list[float | None]:
    """For each target, the first term at which the weight so far has reached it, if it does."""
    scores, weights, _ = window.steps
    ends = crossings(weights, [each - window.above[0] for each in targets])
    return [0.0 - float(scores[at]) if at < len(scores) else None for at in ends]
