"""Missing values: finding them, saying where they are, and leaving their rows out."""

from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.labels import Column, Labels
from lossary.adapters.columns.sparse import is_sparse
from lossary.losses.errors import InputError, Message, Option, warn
from lossary.losses.stored import record

_FILL_OR_DROP = Message(
    "Fill them in, or pass ", Option("missing", "drop"), " to leave those rows out."
)


class NothingLeft(InputError):
    """There is no row, or none without a missing value. One batch of a stream may be like that."""

    rows = 0
    """How many were left out."""

    @classmethod
    def of(cls, rows: int, message: str) -> Self:
        error = cls(message)
        error.rows = rows
        return error


@record
def position(row: int) -> str:
    return f"position {row}"


def by_row(flags: NDArray[np.bool_]) -> Any:
    """Whether any of each row's cells is flagged."""
    if is_sparse(flags):
        return flags.sum(axis=1) > 0
    return flags if flags.ndim == 1 else flags.any(axis=1)


def missing_rows(column: Column) -> Any:
    return column.codes < 0 if isinstance(column, Labels) else by_row(column != column)


def refuse_missing(
    column: Column, name: str, where: Callable[[int], str] = position, advice: str = _FILL_OR_DROP
) -> None:
    if isinstance(column, Labels) and not column.has_missing:
        return
    missing = missing_rows(column)
    if count := int(missing.sum()):
        raise InputError(
            name,
            f" has {count:,} missing value{'s' * (count > 1)}, the first at "
            f"{where(int(missing.argmax()))}. ",
            advice,
        )


def complete_rows(columns: Iterable[Column]) -> Array | None:
    """The rows that `missing="drop"` keeps, or None for all of them."""
    missing = np.logical_or.reduce([missing_rows(each) for each in columns])
    if missing.all():
        why = "Every row has a missing value, so there is nothing to score."
        raise NothingLeft.of(len(missing), why)
    return np.flatnonzero(~missing) if missing.any() else None


def warn_of_dropped(dropped: int, kept: int) -> None:
    if dropped:
        warn(f"Dropped {dropped:,} of {dropped + kept:,} rows for missing values.")


def check_finite(values: Array, name: str, where: Callable[[int], str]) -> None:
    if np.isfinite(values).all():
        return
    refuse_missing(values, name, where)
    infinite = by_row(np.isinf(values))
    raise InputError(
        name,
        f" is infinite in {int(infinite.sum()):,} of its rows, the first at "
        f"{where(int(infinite.argmax()))}.",
    )
