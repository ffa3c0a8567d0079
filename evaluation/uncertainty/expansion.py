"""From resampled values to limits and p-values, allowing for few rows or unequal weights."""

import math
from typing import NamedTuple

import numpy as np

from lossary.losses.facts import Floats

_ENOUGH_DOF = 5


class Expansion(NamedTuple):
    """How to widen a percentile interval, as Student's t widens a normal one.

    With n equal weights, `dof` is n - 1 and `stretch` is √(n / (n - 1)).
    """

    dof: float
    stretch: float

    def rank(self, level: float, resamples: int) -> int:
        """Each limit's place among the sorted values, from its end; 0 if it lies beyond them."""
        from scipy.special import ndtr, stdtrit

        tail = ndtr(self.stretch * stdtrit(self.dof, (1 - level) / 2))
        return math.floor(float(tail) * (resamples + 1))

    def p_value(self, values: Floats) -> float:
        """One minus the level at which the interval from these values just reaches 0."""
        from scipy.special import ndtri, stdtr

        values = values[~np.isnan(values)]
        beyond = min(np.count_nonzero(values <= 0), np.count_nonzero(values >= 0))
        quantile = float(ndtri((beyond + 1) / (len(values) + 1)))
        if not beyond:  # 0 is further from the middle than any resample, by a known factor
            nearest, middle = np.abs(values).min(), np.median(np.abs(values))
            quantile *= middle / (middle - nearest) if nearest < middle < math.inf else 1
        both_tails = 2 * float(stdtr(self.dof, quantile / self.stretch))
        return min(max(both_tails, 2 / (len(values) + 1)), 1.0)


def expansion_of(weights: Floats) -> Expansion:
    """For rows or clusters with these weights.

    A weighted mean is as precise as a plain one of (Σw)²/Σw² rows. Its variance, a sum weighted by
    w², is known less well than that: to (Σw²)²/Σw⁴ degrees of freedom, by Satterthwaite's rule.
    """
    squares = np.square(weights / weights.sum())
    effective = max(float(1 / squares.sum()), 2)
    of_variance = float(1 / np.square(squares / squares.sum()).sum())
    dof = max(of_variance - 1, min(effective - 1, _ENOUGH_DOF))
    return Expansion(dof, math.sqrt(effective / (effective - 1)))
