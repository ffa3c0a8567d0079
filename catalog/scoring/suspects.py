"""Rows that are scored but deserve a remark, which a call makes once however it reads them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from lossary.catalog.kinds.names import load_kind
from lossary.catalog.kinds.rows import Rows

Suspects = tuple[tuple[str | None, int, int], ...]
"""For each kind that looks for any: its name, how many it found, and among how many rows."""

_FEW = 10


def count_suspects(parts: Iterable[tuple[Any, Any, Rows]]) -> Suspects:
    """Rows without weight do not count. Of several readings of one kind, the worst does."""
    found: dict[str | None, tuple[int, int]] = {}
    for _, _, rows in parts:
        if (flags := rows.reading.kind.suspect(rows)) is not None:
            counted = flags if rows.weights is None else flags[rows.weights > 0]
            own = int(np.count_nonzero(counted)), len(counted)
            found[rows.reading.prediction] = max(own, found.get(rows.reading.prediction, own))
    return tuple((name, *counts) for name, counts in found.items()) if found else ()


def added(first: Suspects, second: Suspects) -> Suspects:
    totals: dict[str | None, tuple[int, int]] = {}
    for name, count, rows in (*first, *second):
        before = totals.get(name, (0, 0))
        totals[name] = before[0] + count, before[1] + rows
    return tuple((name, *counts) for name, counts in totals.items())


def remark_on(suspects: Suspects, *, in_fold: bool = False) -> None:
    """A fold speaks for the whole only where all of its rows, and more than a few, are suspect."""
    for name, count, rows in suspects:
        if count:
            load_kind(name).remark(count, None if in_fold and count < max(rows, _FEW) else rows)
