"""The running tallies of each group of rows, and their report."""

from typing import Any, Self

from lossary.adapters.columns.classes import in_order
from lossary.adapters.columns.indexes import check_indexes
from lossary.adapters.columns.labels import encode
from lossary.catalog.kinds.options import Options
from lossary.catalog.measures.measure import Measure
from lossary.catalog.scoring.columns import Columns
from lossary.catalog.scoring.groups import Key, named_columns, segments_of, tallies_by
from lossary.catalog.scoring.scoring import Scoring
from lossary.catalog.scoring.stream import Stream
from lossary.catalog.scoring.tally import Tally
from lossary.losses.errors import InputError

MAX_GROUPS = 100_000
"""Fewer than in memory, since each group holds tallies of its own throughout."""

Order = tuple[Any, ...] | None


class GroupStream(Stream):
    def __init__(self, measures: dict[str, Measure], options: Options) -> None:
        super().__init__(measures, options)
        self._orders: dict[str, set[Order]] = {}
        """For each column of groups, the orders that its batches declare."""

    @property
    def names(self) -> list[str]:
        return list(self._orders)

    def absorb(self, other: Self) -> Self:
        self._check_count(other._tallies.keys())
        super().absorb(other)
        for name, orders in other._orders.items():
            self._orders.setdefault(name, set()).update(orders)
        return self

    def tallies(self) -> dict[Key, Tally]:
        """In the order that they print."""
        found = super().tallies()
        ranks = []
        for orders, values in zip(self._orders.values(), zip(*found, strict=True), strict=True):
            declared = next(iter(orders)) if len(orders) == 1 else None
            order = [*(declared or in_order(set(values) - {None})), None]
            ranks.append({value: at for at, value in enumerate(order)})
        keys = sorted(found, key=lambda key: [rank[v] for rank, v in zip(ranks, key, strict=True)])
        return {key: found[key] for key in keys}

    def _split(self, batch: Columns, scoring: Scoring | None, size: int) -> dict[Key, list[Tally]]:
        columns = {}
        for name, column in named_columns(batch.by):
            if name in columns:
                raise InputError(f"The columns of by repeat the name {name!r}. Pass a dict.")
            check_indexes(y_true=batch.y_true, y_pred=batch.y_pred, by=column)
            columns[name] = labels = encode(column, "by", MAX_GROUPS, "groups")
            order = tuple(labels.values) if labels.declared else None
            self._orders.setdefault(name, set()).add(order)
        segments = segments_of(columns, size)
        self._check_count(segments.keys)
        if scoring is None:
            return {key: [] for key in segments.keys}
        return {key: [tally] for key, tally in tallies_by(scoring, segments).items()}

    def _check_count(self, keys: Any) -> None:
        if len(self._tallies) + sum(key not in self._tallies for key in keys) > MAX_GROUPS:
            raise InputError(
                f"There are more than {MAX_GROUPS:,} groups, which is the limit when streaming. "
                "Is the column an id, or a continuous quantity?"
            )
