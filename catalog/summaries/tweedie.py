"""The Tweedie deviance of each row, and that of a set of rows from their own mean."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from lossary.adapters.columns.weights import shares_of, weighted_mean
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.summaries.base import Summary
from lossary.losses.facts import Floats
from lossary.losses.stored import record

_NEAR = 0.04  # y/μ within this of 1
_FAR = 1e13  # y/μ or μ/y beyond this
_SERIES_TERMS = 9
_LOW_POWER = 1.75


def deviances(y: Floats, mean: Floats, power: float) -> Floats:
    """Accurate also where the mean is near y, and the power near 1 or 2. One mean may serve all."""
    if power == 0:
        return np.square(mean - y)
    a, b = 2 - power, 1 - power
    # Half of it is μ^b (y E(b) - y + μ) / a, and also μ^b (μ E(a) - y + μ) / b, where E(c) is
    # ((y/μ)^c - 1) / c. The first needs no log of a zero y, but fails as a nears 0.
    factor, rate, divisor = (y, b, a) if power <= _LOW_POWER else (mean, a, b)
    out, width = y / mean, _NEAR / max(1, abs(a))
    near = np.flatnonzero((out > 1 - width) & (out < 1 + width))
    if power <= _LOW_POWER:
        out += y == 0
    usual = (out > 1 / _FAR) & (out < _FAR)
    far = np.flatnonzero(~(usual & (mean > 0)) if power < 0 else ~usual)
    np.log(out, out=out)
    if rate:
        out *= rate
        np.expm1(out, out=out)
        out /= rate
    out *= factor
    out -= y - mean
    if b:
        out *= mean**b
    out *= 2 / divisor
    means = np.broadcast_to(mean, y.shape)
    for rows, halves in ((near, _by_series), (far, _by_definition)):
        if rows.size:
            out[rows] = 2 * halves(y[rows], means[rows], power)
    return out


def _by_series(y: Floats, mean: Floats, power: float) -> Floats:
    """μ^a Σ (1 + a + … + a^(k-2)) t^k / k! over k ≥ 2, where a = 2 - p and t = ln(y/μ)."""
    a, logs = 2 - power, np.log1p((y - mean) / mean)
    sums = np.cumsum(a ** np.arange(_SERIES_TERMS))
    factors = [total / math.factorial(k) for k, total in enumerate(sums, 2)]
    return mean**a * logs * logs * np.polyval(factors[::-1], logs)


def _by_definition(y: Floats, mean: Floats, power: float) -> Floats:
    """Also for a y of 0 or less, and for the mean of some such rows."""
    if power == 1:
        return np.where(y > 0, y * (np.log(y) - np.log(mean) - 1), 0) + mean
    if power == 2:
        return y / mean - 1 + np.log(mean) - np.log(y)
    a, b, mean = 2 - power, 1 - power, np.maximum(mean, 0)
    mixed = np.where(y == 0, 0, y * mean**b)
    return np.maximum(y, 0) ** a / (a * b) - mixed / b + mean**a / a


@record
class NullDeviance(Summary):
    """The mean deviance of the targets from their mean.

    Like a variance, it is that within the parts plus that of the parts' means.
    """

    __slots__ = ("deviance", "mean", "power", "weight")

    def __init__(self, y: Floats, weights: Floats | None, within: float, power: float) -> None:
        self.power = power
        self.weight = float(len(y) if weights is None else weights.sum())
        with np.errstate(all="ignore"):
            # As an offset from the heaviest row, so that a constant is exactly its own mean.
            origin = float(y[0 if weights is None else weights.argmax()])
            self.mean = origin + weighted_mean(y - origin, weights, self.weight)
            terms = deviances(y, np.array([self.mean]), power)
            self.deviance = within + weighted_mean(terms, weights, self.weight)

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        return cls(rows.y, rows.weights, 0.0, *args)

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        means, weights = np.array([(part.mean, part.weight) for part in parts]).T
        within = shares_of(weights)[0] @ [part.deviance for part in parts]
        return cls(means, weights, float(within), parts[0].power)
