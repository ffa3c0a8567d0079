"""The mutual information that clusterings with given cluster sizes have by chance."""

import numpy as np

from lossary.losses.facts import Floats
from lossary.losses.threads import BLOCK

_NORMAL_FROM = 1e6
"""The variance of an overlap from which its part is known to a millionth of itself."""


def expected_mutual_information(true: Floats, predicted: Floats) -> float:
    """The mean over all assignments of the rows, in which each overlap is hypergeometric.

    Each pair of distinct sizes is taken once, and only the overlaps that have any probability, so
    the work grows no faster than the rows do.
    """
    (a, a_times), (b, b_times) = (
        np.unique(np.maximum(each.round(), 1), return_counts=True) for each in (true, predicted)
    )
    total = float(max(a @ a_times, b @ b_times))
    times, a, b = np.outer(a_times, b_times).ravel(), a.repeat(len(b)), np.tile(b, len(a))
    mean = a / total * b
    variance = mean * (1 - a / total) * (total - b) / (total - 1)
    parts = variance / (2 * mean)
    reach = np.ceil(8 * np.sqrt(variance) + 20)
    low = np.maximum(np.floor(mean) - reach, np.maximum(a + b - total, 0))
    widths = np.minimum(np.floor(mean) + reach, np.minimum(a, b)) - low + 1
    octaves = np.where(variance < _NORMAL_FROM, np.frexp(widths)[1], 0)
    for octave in np.unique(octaves[octaves > 0]):
        members, step = np.flatnonzero(octaves == octave), max(BLOCK >> int(octave), 1)
        for at in np.split(members, range(step, len(members), step)):
            parts[at] = _exact(total, *(each[at, None] for each in (a, b, low, widths)))
    return float((times * parts).sum() / total)


def _exact(total: float, a: Floats, b: Floats, low: Floats, widths: Floats) -> Floats:
    """E[n ln(n / E n)] of the overlap n. Its probabilities come from their successive ratios."""
    steps = np.arange(widths.max())
    n, mean = low + steps, a / total * b
    with np.errstate(all="ignore"):
        rises = np.log((a - n + 1) / n * (b - n + 1) / (total - a - b + n))
        rises[:, 0] = 0
        logs = np.where(steps < widths, rises, -np.inf).cumsum(axis=1)
        chances = np.exp(logs - logs.max(axis=1, keepdims=True))
        terms = np.where(n > 0, n * np.log(n / mean), 0) - (n - mean)
    return (chances * terms).sum(axis=1) / chances.sum(axis=1)  # type: ignore[no-any-return]
