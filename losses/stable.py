"""Elementary functions that keep their relative accuracy near zero and in the tails."""

import math

import numpy as np

from lossary.losses.facts import Floats


def sigmoid(x: Floats) -> Floats:
    """1 / (1 + e^−x)."""
    out = np.exp(np.clip(x, -math.inf, 0))
    out /= 1 + np.exp(-np.abs(x))
    return out


def sigmoid_slope(x: Floats) -> Floats:
    """The derivative of the sigmoid."""
    out = np.exp(-np.abs(x))
    out /= (1 + out) ** 2
    return out


def logistic_loss(x: Floats) -> Floats:
    """ln(1 + e^−x)."""
    out = np.abs(x)
    np.negative(out, out=out)
    np.exp(out, out=out)
    np.log1p(out, out=out)
    out -= np.clip(x, -math.inf, 0)
    return out


def log_cosh(x: Floats) -> Floats:
    """ln cosh x, as ln(1 + 2 sinh²(x/2)) up to 40, beyond which it is a line of slope 1."""
    size = np.abs(x)
    out = np.minimum(size, 40)
    size -= out
    out *= 0.5
    np.sinh(out, out=out)
    out *= out
    out *= 2
    np.log1p(out, out=out)
    out += size
    return out


# Within this distance of zero a difference would cancel, and eight terms of its series suffice.
_NEAR = 0.02
_EXP_SERIES = [1 / math.factorial(n) for n in range(9, 1, -1)]
_LOG_SERIES = [(-1) ** n / n for n in range(9, 1, -1)]


def exp_excess(x: Floats) -> Floats:
    """e^x − 1 − x."""
    out = np.expm1(x)
    out -= np.minimum(x, 1000)  # Beyond it e^x is infinite, and inf − inf would be NaN.
    near = np.flatnonzero(np.abs(x) < _NEAR)
    small = x.take(near)
    out.put(near, np.polyval(_EXP_SERIES, small) * small * small)
    return out


def log_excess(x: Floats, scale: float) -> Floats:
    """scale² (u − ln(1 + u)) for u = x / scale ≥ 0."""
    u = np.minimum(x / scale, 1e300)
    out = x - scale * np.log1p(u)
    out *= scale
    near = np.flatnonzero(u < _NEAR)
    out.put(near, np.polyval(_LOG_SERIES, u.take(near)) * x.take(near) ** 2)
    return out
