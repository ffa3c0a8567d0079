"""What the containers of other libraries hold: their exact values, and their labels."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lossary.losses.tensors import without_tensors

WHOLE_FLOATS = 2**53
"""From here on, a float cannot hold every whole number."""


def library(value: object) -> str:
    """The package that defines the type of `value`, such as "pandas"."""
    return type(value).__module__.partition(".")[0]


def is_deferred(value: object) -> bool:
    """Whether it is a Polars LazyFrame or a Dask collection, whose rows are not in memory."""
    source = library(value)
    return source == "dask" or (source == "polars" and hasattr(type(value), "collect"))


def as_frame(table: Any) -> Any:
    """A table whose columns have labels as a dataframe or a mapping; anything else as it is."""
    source = library(table)
    if source == "xarray" and len(getattr(table, "shape", ())) in (1, 2):
        return table.to_pandas()
    if source == "pyarrow" and hasattr(getattr(table, "type", None), "num_fields"):
        import polars as pl

        return as_frame(pl.Series(table)) if table.type.num_fields else table
    if source == "polars" and hasattr(getattr(table, "dtype", None), "fields"):
        return table.struct.unnest()
    if isinstance(table, np.ndarray) and table.dtype.names and table.ndim == 1:
        return {field: table[field] for field in table.dtype.names}
    if isinstance(table, list | tuple) and table and (names := _labels_in_row(table[0])):
        rows = [dict(zip(_labels_in_row(row), row, strict=False)) for row in table]
        if all(len(row) == len(names) and row.keys() == rows[0].keys() for row in rows):
            return {name: [row[name] for row in rows] for name in names}
    return table


def _labels_in_row(row: Any) -> list[Any]:
    """Those of a named tuple or a labelled series, if they are text."""
    index = row_index(row) if getattr(row, "ndim", 0) == 1 else None
    labels = getattr(row, "_fields", ()) if index is None else index
    return list(labels) if all(isinstance(label, str) for label in labels) else []


def row_index(column: Any) -> Any:
    """The pandas index that labels its rows, or None."""
    if library(column) == "xarray" and len(getattr(column, "shape", ())):
        return getattr(column, "indexes", {}).get(column.dims[0])
    return column.index if hasattr(column, "iloc") else None


def to_numpy(column: Any, name: str) -> NDArray[Any]:
    """Its values, as objects where no NumPy type holds them all. What is masked becomes None."""
    column = as_frame(without_tensors(column, name))
    if isinstance(column, Mapping):
        return _side_by_side([to_numpy(each, name) for each in column.values()])
    if _is_masked(column):
        return np.where(column.mask, np.array(None), column.data)
    if library(column) == "polars" and _has_128_bits(column):
        return np.array(column.rows() if len(column.shape) == 2 else column.to_list(), object)
    if isinstance(column, list | tuple):
        if any(
            issubclass(each, np.ndarray) and each is not np.ndarray for each in {*map(type, column)}
        ):
            column = [to_numpy(row, name).tolist() for row in column]
        array = np.asarray(column)
        # NumPy turns 1 and NaN into text beside text, and whole numbers into floats beside a float.
        inexact = array.dtype.kind in "US" or _has_large_floats(array)
        return np.asarray(column, object) if inexact else array
    array = np.asarray(column)
    if array.dtype == np.float64 and any(_integer_columns(column)) and _has_large_floats(array):
        own = [
            each.to_pylist() if library(each) == "pyarrow" else [*each] for each in _columns(column)
        ]
        return np.array(own, object).T
    return array


def _is_masked(column: Any) -> bool:
    return hasattr(column, "mask") and library(column) == "numpy"


def _side_by_side(columns: list[NDArray[Any]]) -> NDArray[Any]:
    if not all(each.ndim for each in columns):
        raise ValueError("a mapping of single values is no table")
    table = np.column_stack(columns)
    if any(each.dtype.kind in "iu" for each in columns) and _has_large_floats(table):
        return np.column_stack([each.astype(object) for each in columns])
    return table


def _has_large_floats(array: NDArray[Any]) -> bool:
    return array.dtype == np.float64 and bool((np.abs(array) >= WHOLE_FLOATS).any())


def _has_128_bits(column: Any) -> bool:
    import polars as pl

    return any(each.dtype in (pl.Int128, pl.UInt128) for each in _columns(column))


def _columns(table: Any) -> list[Any]:
    """The series of a dataframe, or a lone one; none for what is neither."""
    source, shape = library(table), getattr(table, "shape", ())
    if source == "pandas" and len(shape) == 2:
        return [each for _, each in table.items()]
    if source == "polars":
        return table.get_columns() if len(shape) == 2 else [table] * len(shape)
    return list(getattr(table, "columns", [table])) if source in ("pandas", "pyarrow") else []


def _integer_columns(table: Any) -> Iterator[bool]:
    """A null, or a float in another column, makes floats of them."""
    for each in _columns(table):
        if library(each) == "pyarrow":
            import pyarrow as pa

            yield pa.types.is_integer(getattr(each.type, "value_type", each.type))
        else:
            yield each.dtype.is_integer() if library(each) == "polars" else each.dtype.kind != "f"
