"""Sums of columns by group, stratum and cluster, and the design's variance from them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.weights import total_weight, weighted_sum
from lossary.evaluation.uncertainty.bins import KeyBins, bins_of
from lossary.losses.facts import Floats

GROUP, STRATUM, CLUSTER = range(3)
"""The places of the keys."""

_CANCELLED = 1e-4


class KeyedSums(NamedTuple):
    """For each combination of keys: its rows and, of each column, their total and spread."""

    keys: Array
    counts: Floats
    totals: Floats
    """Columns by combinations, as is `squares`."""
    squares: Floats
    """The sums of squared deviations from the combination's own mean."""

    def renumbered(self, moves: Mapping[int, Array]) -> "KeyedSums":
        """With each code c of the key at some place replaced by `moves[place][c]`."""
        keys = [moves[at][own] if at in moves else own for at, own in enumerate(self.keys)]
        return self._replace(keys=np.array(keys))

    def without_spread(self) -> "KeyedSums":
        """With each combination, such as a cluster, as a single row."""
        return self._replace(counts=np.ones_like(self.counts), squares=np.zeros_like(self.squares))


def sums_of(bins: KeyBins, rows: int, columns: Iterable[Floats], spread: bool) -> KeyedSums:
    """Without `spread` the squares are left at 0: only the totals of clusters matter."""
    counts = bins.add_up(None, rows)
    totals, squares = [], []
    for column in columns:
        totals.append(total := bins.add_up(column))
        squares.append(_deviations(bins, column, total, counts) if spread else 0 * total)
    used = np.flatnonzero(counts)
    return KeyedSums(
        bins.keys[:, used], counts[used], *(np.array(x)[:, used] for x in (totals, squares))
    )


def weight_sums(
    bins: KeyBins, rows: int, classes: Array | None, weights: Floats | None
) -> KeyedSums:
    """The weights and their squares as two columns, with the class as one more key."""
    split = bins.split(classes)
    if bins.codes is not None or split.keys.shape[1] > 2:
        weights = np.ones(rows) if weights is None else weights
        return sums_of(split, rows, (weights, np.square(weights)), spread=False)
    second = 0 if split.codes is None else np.count_nonzero(split.codes)
    counts = np.array([rows - second, second], np.float64)
    totals = np.array([counts, counts])
    if weights is not None:  # dot products are several times faster than counting into bins
        parts = [weights]
        if split.codes is not None:
            parts = [weights - (own := weights * split.codes), own]
        totals[:, : len(parts)] = [
            [total_weight(x) for x in parts],
            [weighted_sum(x, x) for x in parts],
        ]
    used = np.flatnonzero(counts)
    return KeyedSums(split.keys[:, used], counts[used], totals[:, used], 0 * totals[:, used])


def _deviations(bins: KeyBins, column: Floats, totals: Floats, counts: Floats) -> Floats:
    means = totals / np.maximum(counts, 1)
    if bins.codes is None:  # one pass does, unless the mean is most of the column
        plain = weighted_sum(column, column)
        if (centred := plain - means * totals)[0] >= _CANCELLED * plain:
            return centred
    return bins.add_up(np.square(column - bins.of_rows(means)))


def pool(parts: Sequence[KeyedSums], places: Sequence[int] | None = None) -> KeyedSums:
    """The parts together, by the keys at `places` or by all of them."""
    if len(parts) == 1 and places is None:
        return parts[0]
    keys, counts, totals, squares = (
        np.concatenate(each, axis=-1) for each in zip(*parts, strict=True)
    )
    bins = bins_of([*(keys if places is None else keys[list(places)])])
    count = bins.add_up(counts)
    used = np.flatnonzero(count)
    total, square = np.empty((2, len(totals), len(used)))
    for at, column in enumerate(totals):
        sums = bins.add_up(column)
        apart = column / counts - bins.of_rows(sums / np.maximum(count, 1))
        total[at], square[at] = sums[used], bins.add_up(squares[at] + counts * apart**2)[used]
    return KeyedSums(bins.keys[:, used], count[used], total, square)


class Variances(NamedTuple):
    """For each group: the variance of each column's total, its units and degrees of freedom."""

    values: Floats
    """Columns by groups."""
    units: Floats
    dof: Floats


def stratum_sizes(sums: KeyedSums, clustered: bool) -> Floats:
    """The units of each stratum, over all groups."""
    if clustered:
        return np.bincount(pool([sums], [STRATUM, CLUSTER]).keys[0]).astype(np.float64)
    return np.bincount(sums.keys[STRATUM], sums.counts).astype(np.float64)


def design_variances(sums: KeyedSums, groups: int, clustered: bool) -> Variances:
    """Over the strata, n/(n - 1) times the squared deviations of the n units' totals.

    A group is a domain: a unit that has none of its rows still counts, with a total of 0.
    """
    sizes = stratum_sizes(sums, clustered)
    if clustered:
        sums = pool([sums.without_spread()], [GROUP, STRATUM])
    group, size = sums.keys[GROUP], sizes[sums.keys[STRATUM]]
    squares = sums.squares + sums.totals**2 * (1 / sums.counts - 1 / size)
    squares *= size / np.where(size > 1, size - 1, math.nan)
    units = np.bincount(group, sums.counts, groups).astype(np.float64)
    dof = np.maximum(units - np.bincount(group, minlength=groups), 1)
    return Variances(np.array([np.bincount(group, x, groups) for x in squares]), units, dof)
