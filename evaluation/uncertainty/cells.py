"""The separate numbers of a result, each of which gets an interval."""

import math
from collections.abc import Mapping
from typing import Any

from lossary.catalog.scoring.tally import Outcome

Cell = tuple[str, Any]
"""One number of a result: the measure's key, and the class or target, or None."""


def cell_name(cell: Cell) -> str:
    key, label = cell
    return key if label is None else f"{key} of {label!r}"


def cells_of(outcomes: Mapping[str, Outcome]) -> dict[Cell, Outcome]:
    """One outcome for each number, with a reason only where that number is not finite."""
    return {
        (key, label): each._replace(
            value=number, reason="" if math.isfinite(number) else each.reason
        )
        for key, each in outcomes.items()
        for value in [each.value]
        for label, number in (value.items() if isinstance(value, Mapping) else [(None, value)])
    }
