"""A stream that does not keep in memory the rows that exact ranks need."""

from collections.abc import Mapping
from typing import Any

from lossary.catalog.kinds.options import Options
from lossary.catalog.measures.measure import Measure
from lossary.catalog.scoring.columns import Columns
from lossary.catalog.scoring.stream import Stream, joined, keeps_rows
from lossary.catalog.scoring.tally import Tally
from lossary.catalog.sources.shards.stores import Arrays, ClusterStore, Disk, Store
from lossary.catalog.sources.shards.summary import Put, Shards
from lossary.catalog.summaries.base import StoredRows, Summary

CELLS_IN_MEMORY = 1 << 23
"""The most numbers of a prediction that are ranked in memory."""


def can_shard(measures: Mapping[str, Measure]) -> bool:
    """Whether some measures keep rows, and all of those can leave them elsewhere."""
    keeping = [each for each in measures.values() if keeps_rows(each)]
    return bool(keeping) and all(each._sharded for each in keeping)


class ShardedStream(Stream):
    """For rows without groups. Close it once its tally has been finished.

    With `spills`, rows go to disk when they become many. Without, they stay, unless a cluster's
    workers `leave_rows` and the caller then has the merged stream `adopt` them.
    """

    def __init__(self, measures: dict[str, Measure], options: Options, spills: bool) -> None:
        super().__init__(measures, options)
        self._spills = spills
        self._store: Store | None = None

    def update(self, batch: Columns, *, copy: bool = False) -> None:
        super().update(batch, copy=copy)
        if self._spills and self._store is None and self._cells() > CELLS_IN_MEMORY:
            self._store = disk = Disk()
            self._move_rows(disk.put)

    def leave_rows(self, part: int) -> list[Arrays]:
        """On a worker: give up the rows of the `part` with this number."""
        left: list[Arrays] = []

        def put(arrays: Arrays) -> tuple[int, int]:
            left.append(arrays)
            return part, len(left) - 1

        if self._waiting:
            self._waiting = [joined(self._merged())]  # so that they make one task, and not many
        self._move_rows(put)
        for each in self._shards():
            del each.put  # the rows must not travel with it
        return left

    def adopt(self, cluster: ClusterStore, parts: list[Any]) -> None:
        """Find the rows among the futures of what each of the `parts` has left."""
        self._store = cluster
        if self._waiting:
            self._waiting = [self._merged()]
        for each in self._shards():
            each.shards = [
                shard._replace(handle=cluster.hold(cluster.pick(parts[part], at)))
                for shard in each.shards
                for part, at in [shard.handle]
            ]

    def tally(self) -> Tally:
        whole = super().tally()
        self._waiting, self._lost = [whole], 0
        for each in self._shards():
            assert self._store is not None
            each.store = self._store
        return whole

    def close(self) -> None:
        if self._store is not None:
            self._store.close()

    def _cells(self) -> int:
        return sum(
            each.rows * piece.width
            for each in self._waiting
            for piece in each.pieces
            if piece.weight and not set(piece.keys).isdisjoint(self._keeps)
        )

    def _shards(self) -> set[Shards]:
        pieces = (piece for each in self._waiting for piece in each.pieces)
        found = (each for piece in pieces for own in piece.summaries.values() for each in own)
        return {each for each in found if isinstance(each, Shards)}

    def _move_rows(self, put: Put) -> None:
        def moved(summary: Summary) -> Summary:
            return Shards(summary, put) if isinstance(summary, StoredRows) else summary

        self._keeps = []  # so that batches are merged, and their rows moved, without waiting
        if self._waiting:
            self._waiting = [self._merged().with_summaries(moved)]
