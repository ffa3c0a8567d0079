"""An exact `argsort` of scores at the speed of a plain sort, which is several times faster."""

from collections.abc import Callable

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.losses.facts import Floats
from lossary.losses.threads import BLOCK, map_blocks, map_threads

_PACKED_FROM = 2048
_SHARED_FROM = 1 << 19


def descending(scores: Floats) -> tuple[Array, Floats]:
    """The rows from the highest score to the lowest, and their scores."""
    ranked, order = sorted_with(scores, lambda rows: np.arange(rows.start, rows.stop))
    return order.astype(np.intp), ranked


def sorted_with(scores: Floats, payload: Callable[[slice], Array]) -> tuple[Floats, Floats]:
    """The scores from highest to lowest, and beside each its row's number from `payload(rows)`.

    Each row's position replaces the low bits of its score, and those keys are sorted. Scores that
    differ only in the low bits are then put right. A score and its payload lie side by side, as one
    complex number, since fetching them in sorted order costs more than the sort.
    """
    count = len(scores)
    if count < _PACKED_FROM:
        order = np.argsort(-scores)
        return scores[order], payload(slice(0, count))[order]
    low_bits = (1 << (count - 1).bit_length()) - 1
    keys, given, pairs = (
        np.empty(count, np.int64),
        np.empty(count, complex),
        np.empty(count, complex),
    )

    def pack(rows: slice) -> None:
        given.real[rows], given.imag[rows] = scores[rows], payload(rows)
        high = _ordinals(scores[rows])
        high &= ~low_bits
        np.bitwise_or(high, np.arange(rows.start, rows.stop), out=keys[rows])

    def unpack(rows: slice) -> Array:
        """Gives the high bits of each run that is out of order, here or with the row before."""
        before = max(rows.start - 1, 0)
        given.take(keys[rows] & low_bits, out=pairs[rows], mode="clip")
        ranked = np.concatenate([scores[keys[before : rows.start] & low_bits], pairs.real[rows]])
        return _distinct(keys[before : rows.stop - 1][ranked[1:] > ranked[:-1]] & ~low_bits)

    map_blocks(pack, count)
    _sort(keys)
    runs = _distinct(np.concatenate(map_blocks(unpack, count)))
    if len(runs):
        starts, ends = keys.searchsorted(runs), keys.searchsorted(runs | low_bits, "right")
        cuts = np.flatnonzero(np.diff(starts // BLOCK)) + 1
        shares = list(zip(np.split(starts, cuts), np.split(ends, cuts), strict=True))
        map_threads(lambda share: _repair(pairs, *shares[share], low_bits), len(shares))
    return pairs.real, pairs.imag


def _distinct(rising: Array) -> Array:
    return np.concatenate([rising[:1], rising[1:][rising[1:] != rising[:-1]]])


def _ordinals(scores: Floats) -> Array:
    """Integers that rise as the scores fall, and are equal where they are, as 0 and -0 are."""
    bits: Array = (0.0 - scores).view(np.int64)
    flips = bits >> 63
    flips &= np.iinfo(np.int64).max
    bits ^= flips
    return bits


def _sort(keys: Array) -> None:
    """In place; a long array as two halves, each on a thread."""
    if len(keys) < _SHARED_FROM:
        keys.sort()
        return
    keys.partition(len(keys) // 2)
    halves = np.split(keys, [len(keys) // 2])
    map_threads(lambda half: halves[half].sort(), 2)


def _repair(pairs: Array, starts: Array, ends: Array, low_bits: int) -> None:
    """Sort each of these runs of equal high bits by the low bits of its scores."""
    lengths = ends - starts
    near = np.repeat(ends - lengths.cumsum(), lengths)
    near += np.arange(len(near))
    unsorted = pairs.take(near)
    keys = _ordinals(unsorted.real)
    keys &= low_bits
    keys |= np.repeat(np.arange(len(starts)) << low_bits.bit_length(), lengths)
    place_bits = len(near).bit_length()
    if len(starts).bit_length() + low_bits.bit_length() + place_bits < 64:
        keys <<= place_bits
        keys |= np.arange(len(near))
        _sort(keys)
        keys &= (1 << place_bits) - 1
    else:
        keys = keys.argsort()
    pairs[near] = unsorted.take(keys)
