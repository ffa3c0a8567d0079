"""Quantiles and ranks under weights, such that integer weights equal repeated rows."""

from collections.abc import Sequence

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.catalog.summaries.sorting import sorted_with
from lossary.losses.facts import Floats

_TIE = 64 * float(np.finfo(np.float64).eps)  # more than the rounding of a pairwise sum


def weighted_quantile(values: Floats, weights: Floats | None, level: float) -> float:
    """The averaged inverted distribution function, for weights above 0.

    Where the weight up to some value is `level` of the whole, within rounding, the quantile lies
    midway between that value and the next.

    >>> weighted_quantile(np.array([1.0, 2.0, 7.0]), np.array([0.1, 0.2, 0.3]), 0.5)
    4.5
    """
    last = len(values) - 1
    if weights is None:
        least, most = quantile_targets(len(values), level)
        ends = np.clip([int(np.ceil(least)) - 1, int(most)], 0, last)
        parted = np.partition(values, ends[0])
        return midway(parted[ends[0]], parted[ends[1] :].min())
    ranked, carried = sorted_with(values, weights.__getitem__)
    values, weights = ranked[::-1], carried[::-1]
    ends = crossings(weights, quantile_targets(weights.sum(), level))
    return midway(*values[np.minimum(ends, last)])


def quantile_targets(total: float, level: float) -> tuple[float, float]:
    """The weight up to a quantile, less and more its rounding."""
    return level * total - _TIE * total, level * total + _TIE * total


def crossings(weights: Floats, targets: Sequence[float]) -> Array:
    """Where the running sum first reaches each of two targets that lie close together."""
    running = np.cumsum(weights)
    # It drifts, so it is set right at the one place where that matters.
    near = min(int(np.searchsorted(running, sum(targets) / 2)), len(weights) - 1)
    drift = float(running[near] - weights[: near + 1].sum())
    return np.searchsorted(running, [each + drift for each in targets])


def midway(low: float, high: float) -> float:
    return float(low if low == high else low / 2 + high / 2)


def weighted_ranks(values: Floats, weights: Floats | None) -> Floats:
    """For each value, the share of the weight below it, plus half the share that equals it.

    >>> weighted_ranks(np.array([5.0, 1.0, 5.0]), np.array([1.0, 2.0, 1.0]))
    array([0.75, 0.25, 0.75])
    """
    positions = np.unique(values, return_inverse=True)[1]
    tied = np.bincount(positions, weights)
    running = np.cumsum(tied)
    ranks: Floats = (running - tied / 2) / running[-1]
    return ranks[positions]
