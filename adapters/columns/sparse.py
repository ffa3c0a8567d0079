"""Tables that store only the cells that are not 0. SciPy is imported once there is one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.losses.threads import BLOCK, map_blocks

Sparse = Any
"""A CSR array with sorted columns, no repeated cell and no stored 0."""


def is_sparse(table: object) -> bool:
    return hasattr(type(table), "tocsr")


def of_cells(values: Array, columns: Array, ends: Array, width: int) -> Sparse:
    """The cells come row by row. `ends` starts with 0, and says where each row's stop."""
    from scipy.sparse import csr_array

    return csr_array((values, columns, ends), shape=(len(ends) - 1, width))


def to_sparse(table: Any) -> Sparse:
    """A copy of a sparse table of any format, or of a dense one. A lone column is a table too."""
    if is_sparse(table):
        own = (table if table.ndim == 2 else table.reshape((-1, 1))).tocsr(copy=True)
        own.sum_duplicates()
        if not own.data.all():
            own.eliminate_zeros()
        return of_cells(own.data, own.indices, own.indptr, own.shape[1])
    table = table[:, None] if table.ndim == 1 else table
    width = table.shape[1]

    def cells(rows: slice) -> tuple[Array, Array, Array]:
        block = table[rows]
        row, column = np.divmod(np.flatnonzero(block != 0), width)
        return block[row, column], column, np.bincount(row, minlength=len(block))

    blocks = map_blocks(cells, len(table), max(4 * BLOCK // width, 1)) or [cells(slice(0))]
    values, columns, counts = map(np.concatenate, zip(*blocks, strict=True))
    return of_cells(values, columns, np.append(0, counts.cumsum()), width)


def rows_of_cells(table: Sparse) -> Array:
    """The row of each stored cell."""
    return np.repeat(np.arange(table.shape[0]), np.diff(table.indptr))


def stacked(parts: Sequence[Any]) -> Any:
    """The rows of dense or sparse tables, one after another."""
    if not is_sparse(parts[0]):
        return np.concatenate(parts)
    from scipy.sparse import vstack

    return vstack(parts, format="csr")
