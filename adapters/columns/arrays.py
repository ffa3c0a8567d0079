"""Columns and tables of any library, as NumPy arrays."""

import math
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lossary.losses.errors import Y_TRUE, InputError
from lossary.losses.tensors import without_tensors

Array = NDArray[Any]


def library(value: object) -> str:
    """The package that defines the type of `value`, such as "pandas"."""
    return type(value).__module__.partition(".")[0]


def is_deferred(value: object) -> bool:
    """Whether it is a Polars LazyFrame or a Dask collection, whose rows are not in memory."""
    kind = type(value)
    return kind is not np.ndarray and (kind.__name__ == "LazyFrame" or library(value) == "dask")


def is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def as_array(column: Any, name: str) -> Array:
    """A column (1-D) or table (2-D) with its values as they are. (n, 1) is a column."""
    plain = type(column) is np.ndarray and column.dtype.isbuiltin == 1
    array = column if plain else _converted(column, name)
    if array.dtype.names and array.ndim == 1:
        array = _converted({field: array[field] for field in array.dtype.names}, name)
    if array.ndim == 1:
        return array
    if array.ndim != 2 or not array.shape[1]:
        found = f"of shape {array.shape}" if array.ndim else f"of type {type(column).__name__}"
        raise InputError(name, f" must be a column or a table with one entry per row, not {found}.")
    return array[:, 0] if array.shape[1] == 1 else array


def _converted(column: Any, name: str) -> Array:
    column = without_tensors(column, name)
    if hasattr(column, "mask") and library(column) == "numpy":
        return np.where(column.mask, np.array(None), column.data)
    try:
        if isinstance(column, Mapping):
            return np.column_stack([as_array(each, name) for each in column.values()])
        array = np.asarray(column)
    except ValueError as error:
        raise InputError(name, " is not a column or a table with rows of one length.") from error
    if array.dtype.kind in "US" and isinstance(column, list | tuple):
        return np.asarray(column, dtype=object)  # or NumPy would turn 1 and NaN into text
    return array


def numbers(column: Any, name: str) -> Array:
    """A numeric column or table, NaN where a value is missing. Numeric input is not copied."""
    array = as_array(column, name)
    if array.dtype.kind in "fiub":
        return array
    if array.dtype.kind not in "OUST":
        raise InputError(name, f" must hold real numbers, not {array.dtype} values.")
    return np.fromiter(
        (_number(value, name) for value in array.flat), np.float64, array.size
    ).reshape(array.shape)


def _number(value: Any, name: str) -> float:
    if isinstance(value, str | bytes):
        raise InputError(
            name,
            f" must hold numbers, but holds the text {str(value)!r}. Convert it, or ask for a "
            "measure of labels, such as accuracy.",
        )
    try:
        return float(value)
    except OverflowError:
        raise InputError(name, " holds a number that is too large for a float.") from None
    except TypeError:
        if np.ndim(value) == 0 and is_missing(value):
            return np.nan
        raise InputError(name, f" must hold numbers, but holds {value!r}.") from None


def column_names(table: Any) -> list[Any] | None:
    """The names of a table's columns, or None if it has only the ones its library made up."""
    if isinstance(table, Mapping):
        return list(table)
    if fields := getattr(getattr(table, "dtype", None), "names", None):
        return list(fields)
    columns = getattr(table, "column_names" if library(table) == "pyarrow" else "columns", None)
    if columns is None:
        name = getattr(table, "name", None)
        return [name] if isinstance(name, str) else None
    names = list(columns)
    unnamed = [f"column_{number}" for number in range(len(names))]
    counted = type(columns).__name__ == "RangeIndex" and names == list(range(len(names)))
    return None if counted or names == unnamed else names


def is_table(column: Any) -> bool:
    """Whether it has several columns."""
    if type(column) in (list, tuple):
        first = column[0] if column else None
        if getattr(first, "shape", None) == ():
            return False
        return hasattr(first, "__len__") and not isinstance(first, str | bytes) and len(first) > 1  # type: ignore[arg-type]
    shape = getattr(column, "shape", None)
    if shape is None:
        return isinstance(column, Mapping) and len(column) > 1
    if len(shape) == 1 and isinstance(column, np.ndarray):
        return len(column.dtype.names or ()) > 1
    return len(shape) == 2 and shape[1] > 1


def check_indexes(**columns: Any) -> None:
    """Refuse pandas inputs whose rows are labelled differently."""
    first = None
    for name, column in _indexed(columns):
        if first is None:
            first, index = name, column.index
        elif len(column) == len(index) and not column.index.equals(index):
            raise InputError(
                "The pandas index of ",
                name,
                f" differs from that of {first}, so their rows may not belong together. Align them "
                f"with .loc[{first}.index], or pass .to_numpy() to pair them by position.",
            )


def _indexed(columns: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, column in columns.items():
        if isinstance(column, dict):
            yield from _indexed({f"{name}[{key!r}]": each for key, each in column.items()})
        elif hasattr(column, "iloc"):
            yield name, column


def check_length(column: Any, name: str, rows: int, other: str = Y_TRUE) -> None:
    check_rows(len(column), name, rows, other)


def check_rows(count: int, name: str, rows: int, other: str = Y_TRUE) -> None:
    if count != rows:
        raise InputError(name, f" has {count:,} rows, but ", other, f" has {rows:,}.")


def is_number(value: Any) -> bool:
    """Whether it is one finite number, and not a boolean."""
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
