"""Classes with too few rows for a bootstrap to show how their measures vary."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import UNSEEN
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.measure import Measure
from lossary.catalog.scoring.scoring import Scoring
from lossary.evaluation.uncertainty.bootstrap import Cell, Units

_ENOUGH = 20


def scarce_classes(scoring: Scoring, units: Units, cells: Iterable[Cell]) -> dict[Cell, str]:
    """For each number that rests on too few rows or clusters of a class, that class in words."""
    found = {}
    for part in scoring.parts:
        if (classes := part.rows.reading.classes) is None:
            continue
        sizes = _effective_sizes(part.rows.ready(screen=False), units)
        if sizes.min() >= _ENOUGH:
            continue
        places = {label: at for at, label in enumerate(classes.labels)}
        for key, label in cells:
            if key in part.view.measures:
                at, size = _weakest(part.view.measures[key], sizes, places.get(label))
                if size < _ENOUGH:
                    found[key, label] = _in_words(classes.labels[at])
    return found


def _effective_sizes(rows: Rows, units: Units) -> Array:
    """Each class's (Σw)²/Σw² over the units: their number, if they weigh the same."""
    count, codes = len(rows.classes.labels), rows.y
    weights: Array = rows.all_weights() / rows.total
    if len(units.weights) < len(rows):
        pairs, pair_of_row = np.unique(units.of_row * count + codes, return_inverse=True)
        codes, weights = pairs % count, np.bincount(pair_of_row, weights)
    totals, squares = (np.bincount(codes, each, count) for each in (weights, np.square(weights)))
    return np.divide(np.square(totals), squares, np.zeros(count), where=squares > 0).round(6)


def _weakest(measure: Measure, sizes: Array, own: int | None) -> tuple[int, float]:
    """The class that limits a number, and its size. `own` is the class that the number is of."""
    if own is not None:
        return own, sizes[own]
    at = int(np.where((sizes > 0) | (len(sizes) == 2), sizes, np.inf).argmin())
    # A mean over the rows needs no one class, only enough rows outside the commonest.
    return at, sizes.sum() - sizes.max() if measure.has_per_observation else sizes[at]


def _in_words(label: Any) -> str:
    return "the other class" if label is UNSEEN else f"the class {label!r}"
