"""Weighted counts of the pairs that risks put in the right order, in n log n."""

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.catalog.summaries.sorting import descending
from lossary.losses.facts import Floats

_IN_CACHE = 1 << 14
_PAIRED_DIRECTLY = 8


def ordered_pairs(
    time: Floats, event: Array, risk: Floats, leading: Floats, weights: Floats
) -> tuple[float, float, float]:
    """The weight of the concordant, the discordant and all the comparable pairs.

    Row i is comparable with j if its event comes before j leaves; a censoring at the same time is
    later. The pair weighs `leading[i] * weights[j]`, and `leading` is 0 for a censored row.
    It is quickest on rows that are in order of time.
    """
    count = len(time)
    turns = 2 * _dense_ranks(time) + ~event
    ranks = _dense_ranks(risk)
    later = np.append(np.bincount(turns, weights)[:0:-1].cumsum()[::-1], 0)
    comparable = float((np.bincount(turns, leading) * later).sum())

    def falling(ranks: Array) -> float:
        # Within a turn the ranks rise, and equal ranks are renumbered to rise too: neither counts.
        order = np.argsort(turns * count + ranks, kind="stable")
        keys = ranks[order] * count + np.arange(count)
        keys.sort()
        distinct = np.empty(count, np.intp)
        distinct[keys % count] = np.arange(count)
        return _inversions(distinct, leading[order], weights[order])

    concordant, top = falling(ranks), ranks.max()
    untied = top == count - 1
    return concordant, comparable - concordant if untied else falling(top - ranks), comparable


def _dense_ranks(values: Floats) -> Array:
    order, ranked = descending(-values)
    ranks = np.empty(len(values), np.intp)
    ranks[order] = np.append(0, (ranked[1:] != ranked[:-1]).cumsum())
    return ranks


def _inversions(ranks: Array, first: Floats, second: Floats) -> float:
    """Σ first[i] · second[j] over i < j with ranks[i] > ranks[j]. The ranks are 0 to n - 1.

    Two ranks are told apart by their highest bit that differs. So the pairs across the top bit are
    summed in one pass, and each side is then counted alone. Nothing is ever subtracted.
    """
    count = len(ranks)
    size = max(1 << (count - 1).bit_length(), _PAIRED_DIRECTLY)
    if size > _IN_CACHE:
        half = size // 2
        total, (low, high) = _across(ranks >= half, first, second, count)
        below = _inversions(ranks[low], first[low], second[low])
        return total + below + _inversions(ranks[high] - half, first[high], second[high])
    # Padded to a power of two, all the sides of one level are the rows of one table.
    ranks = np.append(ranks, np.arange(count, size))
    first, second = (np.append(each, np.zeros(size - count)) for each in (first, second))
    total = 0.0
    while size > _PAIRED_DIRECTLY:
        across, sides = _across((ranks & size // 2) > 0, first, second, size)
        order = np.concatenate(sides)
        ranks, first, second = ranks[order], first[order], second[order]
        total, size = total + across, size // 2
    ranks, first, second = (each.reshape(-1, size).T.copy() for each in (ranks, first, second))
    for at in range(1, size):
        total += float(((ranks[:at] > ranks[at]) * first[:at] * second[at]).sum())
    return total


def _across(high: Array, first: Floats, second: Floats, run: int) -> tuple[float, list[Array]]:
    """The pairs of a high rank before a low one, within each run; and where the two sides are."""
    low = np.flatnonzero(~high)
    before = (first * high).reshape(-1, run).cumsum(axis=1).ravel()
    return float((before[low] * second[low]).sum()), [low, np.flatnonzero(high)]
