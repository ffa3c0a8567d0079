"""The separate numbers of a result, each of which gets an interval."""

import math
from collections.abc import Mapping
from typing import Any

from lossary.catalog.kinds.options import Options
from lossary.catalog.scoring.groups import Key
from lossary.catalog.scoring.tally import Outcome, Tally, warn_of_skipped

Cell = tuple[str, Any]
"""One number of a result: the measure's key, and the class or target, or None."""
Estimates = Mapping[Key, Mapping[Cell, Outcome]]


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


def estimates_of(
    tallies: Mapping[Key, Tally], options: Options, beside: Estimates | None = None
) -> dict[Key, dict[Cell, Outcome]]:
    """Each group's numbers. Where a measure has one per class, it has in every group.

    What they leave out is reported, unless the estimates `beside` them leave out the same.
    """
    outcomes = {group: tally.outcomes(options) for group, tally in tallies.items()}
    said = {(g, cell[0], x.skipped) for g, own in (beside or {}).items() for cell, x in own.items()}
    warn_of_skipped(
        (
            {k: x for k, x in own.items() if (g, k, x.skipped) not in said}
            for g, own in outcomes.items()
        ),
        "the groups" * (len(outcomes) > 1),
    )
    labels = {
        key: list(value)
        for own in outcomes.values()
        for key, (value, *_) in own.items()
        if isinstance(value, dict)
    }
    for own in outcomes.values():
        for key in labels:
            if not isinstance(own[key].value, dict):
                own[key] = own[key]._replace(value=dict.fromkeys(labels[key], own[key].value))
    return {group: cells_of(own) for group, own in outcomes.items()}
