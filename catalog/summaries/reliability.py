"""Predicted probabilities in bins, beside how often the event then came about."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.summaries.base import Summary
from lossary.losses.facts import Floats
from lossary.losses.stored import record


def equal_edges(bins: int) -> Floats:
    """The edges between bins of equal width on [0, 1]."""
    return np.arange(1, bins) / bins


def equal_weight_edges(scores: Floats, weights: Floats, bins: int) -> Floats:
    """The edges between bins of equal weight, among distinct scores that rise."""
    running = weights.cumsum()
    # The tolerance keeps rounding from moving an edge by a row.
    places: Array = running.searchsorted(equal_edges(bins) * (running[-1] * (1 - 1e-10)))
    return scores[places]


def bin_sums(probabilities: Floats, outcomes: Array, weights: Floats, edges: Floats) -> Floats:
    """Three rows with a column per bin: Σw, Σw·probability and Σw·outcome.

    A probability on an edge belongs to the bin below it.
    """
    which = edges.searchsorted(probabilities)
    terms = weights, weights * probabilities, weights * outcomes
    return np.array([np.bincount(which, each, len(edges) + 1) for each in terms])


@record
class Reliability(Summary):
    """The `bin_sums` of the positive class or, among more than two, of the most probable one."""

    __slots__ = ("sums",)

    def __init__(self, sums: Floats) -> None:
        self.sums = sums

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        (bins,) = args
        if len(rows.classes.labels) == 2:
            positive = rows.classes.positive_index()
            probabilities, outcomes = rows.scores_of(positive), rows.y == positive
        else:
            probabilities = rows.pred.max(axis=1)
            tied = np.count_nonzero(rows.pred == probabilities[:, np.newaxis], axis=1)
            outcomes = (rows.observed() == probabilities) / tied
        return cls(bin_sums(probabilities, outcomes, rows.all_weights(), equal_edges(bins)))

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        return cls(sum((part.sums for part in parts[1:]), parts[0].sums))
