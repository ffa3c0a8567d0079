"""Columns and tables of any library, as NumPy arrays."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lossary.adapters.columns.containers import WHOLE_FLOATS, as_frame, library, to_numpy
from lossary.losses.errors import Y_TRUE, InputError, Message, warn
from lossary.losses.threads import map_blocks

Array = NDArray[Any]

_FLOAT = np.dtype(np.float64)


def is_missing(value: Any) -> bool:
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas' NA is neither equal nor unequal to itself
        return True


def _is_floats(column: Any) -> bool:
    """The commonest column, which needs no looking into."""
    return type(column) is np.ndarray and column.dtype is _FLOAT and column.ndim == 1


def as_array(column: Any, name: str) -> Array:
    """A column (1-D) or table (2-D) with its values as they are. (n, 1) is a column."""
    plain = type(column) is np.ndarray and column.dtype.isbuiltin == 1
    array = column if plain else _converted(column, name)
    if array.ndim == 1:
        return array
    if array.ndim != 2 or not array.shape[1]:
        found = f"of shape {array.shape}" if array.ndim else f"of type {type(column).__name__}"
        raise InputError(name, f" must be a column or a table with one entry per row, not {found}.")
    return array[:, 0] if array.shape[1] == 1 else array


def _converted(column: Any, name: str) -> Array:
    try:
        return to_numpy(column, name)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(name, " is not a column or a table with rows of one length.") from error


def numbers(column: Any, name: str) -> Array:
    """A numeric column or table, NaN where a value is missing. Numeric input is not copied."""
    if _is_floats(column):
        return column  # type: ignore[no-any-return]
    array = as_array(column, name)
    if array.dtype.kind in "fiub":
        if array.dtype.itemsize > 4 and array.dtype != np.float64 and _reaches_large(array):
            _warn_of_rounding(array[np.abs(array.astype(np.float64)) >= WHOLE_FLOATS], name)
        return array
    if array.dtype.kind not in "OUST":
        raise InputError(name, f" must hold real numbers, not {array.dtype} values.")
    floats = np.fromiter((_number(value, name) for value in array.flat), np.float64, array.size)
    _warn_of_rounding(array.ravel()[np.abs(floats) >= WHOLE_FLOATS], name)
    return floats.reshape(array.shape)


def _reaches_large(array: Array) -> bool:
    def reaches(rows: slice) -> bool:
        return bool(array[rows].max() >= WHOLE_FLOATS or array[rows].min() <= -WHOLE_FLOATS)

    return bool(array.size) and any(map_blocks(reaches, len(array)))


def _warn_of_rounding(large: Array, name: str) -> None:
    values = (each.item() if isinstance(each, np.integer) else each for each in large)
    if (first := next((each for each in values if float(each) != each), None)) is not None:
        warn(
            Message(
                name,
                f" holds {first}, which has more digits than a float, so differences below "
                f"{math.ulp(first):g} are lost. Subtract a common origin first.",
            )
        )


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


class LooseNames(list[Any]):
    """Labels of columns that need not name anything, such as an array's coordinates."""


def column_names(table: Any) -> list[Any] | None:
    """The names of a table's columns, or None if it has only the ones its library made up."""
    if (frame := as_frame(table)) is not table:
        names = column_names(frame)
        return LooseNames(names) if names and not isinstance(table, np.ndarray) else names
    if isinstance(table, Mapping):
        return list(table)
    columns = getattr(table, "column_names" if library(table) == "pyarrow" else "columns", None)
    if columns is None:
        name = getattr(table, "name", None)
        return [name] if isinstance(name, str) else None
    names = list(columns)
    unnamed = [f"column_{number}" for number in range(len(names))]
    counted = hasattr(columns, "step") and names == list(range(len(names)))
    return None if counted or names == unnamed else names


def is_table(column: Any) -> bool:
    """Whether it has several columns."""
    if _is_floats(column):
        return False
    if type(column) in (list, tuple):
        first = column[0] if column else None
        if getattr(first, "shape", None) == ():
            return False
        return hasattr(first, "__len__") and not isinstance(first, str | bytes) and len(first) > 1  # type: ignore[arg-type]
    column = as_frame(column)
    shape = getattr(column, "shape", None)
    if shape is None:
        return isinstance(column, Mapping) and len(column) > 1
    return len(shape) == 2 and shape[1] > 1


def check_length(column: Any, name: str, rows: int, other: str = Y_TRUE) -> None:
    check_rows(len(column), name, rows, other)


def check_rows(count: int, name: str, rows: int, other: str = Y_TRUE) -> None:
    if count != rows:
        raise InputError(name, f" has {count:,} rows, but ", other, f" has {rows:,}.")


def is_number(value: Any) -> bool:
    """Whether it is one finite number, and not a boolean."""
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
