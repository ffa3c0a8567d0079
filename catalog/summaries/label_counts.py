"""The four counts of several labels a row: for each label, and for each row."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.sparse import Sparse, rows_of_cells
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.summaries.base import Summary
from lossary.losses.facts import Floats
from lossary.losses.stored import record

_FEW_DIGITS_LEFT = 2.0**-16


def _outcomes(rows: Rows) -> tuple[Sparse, Array]:
    """The cells that are true or predicted; and for each 1 if only predicted, 2 if only true, 3."""
    table = 2 * rows.y + rows.labels()
    return table, table.data.astype(np.intp)


def counts_by_row(rows: Rows) -> Array:
    """tn, fp, fn and tp, each with a column for each row."""
    table, codes = _outcomes(rows)
    size = len(rows)
    cells = np.bincount(codes * size + rows_of_cells(table), minlength=4 * size).reshape(4, size)
    cells[0] = len(rows.reading.columns or ()) - cells.sum(axis=0)
    return cells


@record
class LabelCounts(Summary):
    """The weights tn, fp, fn and tp, each with a column for each label."""

    __slots__ = ("cells", "labels", "weight")

    def __init__(self, labels: tuple[Any, ...], cells: Floats, weight: float) -> None:
        self.labels, self.cells, self.weight = labels, cells, weight

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        table, codes = _outcomes(rows)
        width, weights = table.shape[1], rows.weights
        own = None if weights is None else weights.repeat(np.diff(table.indptr))
        sums = np.bincount(codes * width + table.indices, own, 4 * width)
        cells = sums.astype(np.float64).reshape(4, width)
        cells[0] = rows.total - cells.sum(axis=0)
        if weights is not None:
            # The difference loses its digits for a label that nearly all the weight touches.
            heavy = np.flatnonzero(cells[0] < _FEW_DIGITS_LEFT * rows.total)
            cells[0, heavy] = weights @ (table[:, heavy].toarray() == 0) if len(heavy) else ()
        return cls(rows.reading.columns or (), cells, rows.total)

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        cells = sum((part.cells for part in parts[1:]), parts[0].cells)
        return cls(parts[0].labels, cells, sum(part.weight for part in parts))

    def with_columns(self, columns: tuple[Any, ...]) -> Self:
        place = {label: at for at, label in enumerate(columns)}
        cells = np.zeros((4, len(columns)))
        cells[0] = self.weight
        cells[:, [place[label] for label in self.labels]] = self.cells
        return type(self)(columns, cells, self.weight)


@record
class RowCounts(Summary):
    """The distinct columns of `counts_by_row`, with the weight and the number of their rows."""

    __slots__ = ("cells", "rows", "weights")

    def __init__(self, cells: Array, weights: Array, rows: Array) -> None:
        _, fp, fn, tp = cells
        _, pairs = np.unique(fp * (fn.max() + 1) + fn, return_inverse=True)
        _, first, which = np.unique(pairs * (tp.max() + 1) + tp, True, True)
        self.cells, self.weights = cells[:, first], np.bincount(which, weights)
        self.rows = np.bincount(which, rows).astype(np.int64)

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        return cls(counts_by_row(rows), rows.all_weights(), np.ones(len(rows)))

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        return cls(
            *(
                np.hstack([getattr(part, name) for part in parts])
                for name in ("cells", "weights", "rows")
            )
        )

    def with_columns(self, columns: tuple[Any, ...]) -> Self:
        cells = self.cells.copy()
        cells[0] = len(columns) - cells[1:].sum(axis=0)
        return type(self)(cells, self.weights, self.rows)
