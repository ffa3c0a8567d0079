"""Classes with too few rows to show how their measures vary."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import UNSEEN, Classes
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.measure import Measure
from lossary.catalog.scoring.scoring import Scoring
from lossary.evaluation.uncertainty.cells import Cell
from lossary.evaluation.uncertainty.draws import DrawnUnits
from lossary.losses.facts import Floats

ENOUGH = 20


def scarce_classes(scoring: Scoring, units: DrawnUnits, cells: Iterable[Cell]) -> dict[Cell, str]:
    """For each number that rests on too few rows or clusters of a class, that class in words."""
    found = {}
    for part in scoring.parts:
        if (classes := part.rows.reading.classes) is None:
            continue
        sizes = _sizes_of_classes(part.rows.ready(screen=False), units)
        if sizes.min() >= ENOUGH:
            continue
        for key, label in cells:
            if key in part.view.measures and (
                name := scarce_class(part.view.measures[key], classes, sizes, label)
            ):
                found[key, label] = name
    return found


def scarce_class(
    measure: Measure, classes: Classes, sizes: Floats, label: Any, enough: float = ENOUGH
) -> str | None:
    """In words, the class that limits a number, if it is scarce. `label` is the number's class."""
    if label is not None and label in classes.labels:
        at = classes.labels.index(label)
        size = sizes[at]
    else:
        at = int(np.where((sizes > 0) | (len(sizes) == 2), sizes, np.inf).argmin())
        # A mean over the rows needs no one class, only enough rows outside the commonest.
        size = sizes.sum() - sizes.max() if measure.has_per_observation else sizes[at]
    if size >= enough:
        return None
    return (
        "the other class" if classes.labels[at] is UNSEEN else f"the class {classes.labels[at]!r}"
    )


def effective_sizes(totals: Floats, squares: Floats) -> Floats:
    """(Σw)²/Σw²: the number of rows or clusters, if they weigh the same."""
    return np.divide(np.square(totals), squares, np.zeros(totals.shape), where=squares > 0).round(6)


def _sizes_of_classes(rows: Rows, units: DrawnUnits) -> Floats:
    count, codes = len(rows.classes.labels), rows.y
    weights: Array = rows.all_weights() / rows.total
    if len(units.weights) < len(rows):
        pairs, pair_of_row = np.unique(units.of_row * count + codes, return_inverse=True)
        codes, weights = pairs % count, np.bincount(pair_of_row, weights)
    columns = weights, np.square(weights)
    return effective_sizes(*(np.bincount(codes, x, count).astype(np.float64) for x in columns))
