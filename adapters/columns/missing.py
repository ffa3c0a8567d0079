"""Missing values: finding them, and saying where they are."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.labels import Labels
from lossary.losses.errors import InputError
from lossary.losses.stored import record


@record
def position(row: int) -> str:
    return f"position {row}"


def by_row(flags: NDArray[np.bool_]) -> Any:
    """Whether any of each row's cells is flagged."""
    return flags if flags.ndim == 1 else flags.any(axis=1)


def missing_rows(column: Array | Labels) -> Any:
    return column.codes < 0 if isinstance(column, Labels) else by_row(column != column)


def refuse_missing(
    column: Array | Labels,
    name: str,
    where: Callable[[int], str] = position,
    advice: str = 'Fill them in, or pass missing="drop" to leave those rows out.',
) -> None:
    if isinstance(column, Labels) and not column.gaps:
        return
    gaps = missing_rows(column)
    if count := int(gaps.sum()):
        raise InputError(
            f"{name} has {count:,} missing value{'s' * (count > 1)}, the first at "
            f"{where(int(gaps.argmax()))}. {advice}"
        )
