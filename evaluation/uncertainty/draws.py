"""Bootstrap resamples, as the number of times that each row or cluster is drawn."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.catalog.scoring.scoring import Scoring
from lossary.evaluation.resampling.allocation import by_first_row
from lossary.evaluation.uncertainty.design import row_weights
from lossary.evaluation.uncertainty.spec import IntervalSpec, Strata


class DrawnUnits(NamedTuple):
    """What is drawn: the rows that have weight, or their clusters."""

    of_row: Array
    weights: Array
    strata: Strata | None = None
    """Each unit's stratum. The sizes also count the units of other groups."""

    def draw(self, resamples: int, generator: np.random.Generator) -> Array:
        """A row for each resample, and a column for each unit."""
        if self.strata is None:
            return draw_counts(len(self.weights), resamples, generator)
        return draw_within(self.strata, resamples, generator)

    def rescaling(self) -> Array:
        """The factor on each unit's weight that makes up for the one draw fewer in its stratum."""
        assert self.strata is not None
        sizes: Array = self.strata.sizes[self.strata.codes]
        return np.divide(sizes, sizes - 1)  # type: ignore[no-any-return]


def units_of(scoring: Scoring, spec: IntervalSpec) -> DrawnUnits:
    """Numbered afresh, so that the draws depend neither on the labels nor on other groups."""
    weights = row_weights(scoring)
    weighty = np.flatnonzero(weights)
    units = DrawnUnits(np.arange(len(weighty)), weights[weighty])
    if not len(weighty):
        return units
    original = weighty if scoring.kept is None else scoring.kept[weighty]
    if spec.clusters is not None:
        of_row = _in_order_of_rows(spec.clusters[original])
        units = DrawnUnits(of_row, np.bincount(of_row, units.weights))
    if spec.strata is None:
        return units
    given = spec.strata.codes[original]
    renumbered = _in_order_of_rows(given)
    codes, sizes = np.empty(len(units.weights), np.intp), np.empty(renumbered.max() + 1, np.intp)
    codes[units.of_row], sizes[renumbered] = renumbered, spec.strata.sizes[given]
    return units._replace(strata=Strata(codes, sizes))


def _in_order_of_rows(codes: Array) -> Array:
    return by_first_row(np.unique(codes, return_inverse=True)[1])


def draw_within(strata: Strata, resamples: int, generator: np.random.Generator) -> Array:
    """As Rao and Wu do: n - 1 draws from the n units of each stratum, of which these are some."""
    own, units = np.bincount(strata.codes), len(strata.codes)
    hits = generator.binomial(strata.sizes - 1, own / strata.sizes, (resamples, len(own))).ravel()
    starts = np.arange(resamples)[:, np.newaxis] * units + (own.cumsum() - own)
    places = generator.random(hits.sum()) * np.tile(own, resamples).repeat(hits)
    counts = np.bincount(places.astype(np.intp) + starts.repeat(hits), minlength=resamples * units)
    table = np.empty((resamples, units), np.intp)
    table[:, np.argsort(strata.codes, kind="stable")] = counts.reshape(resamples, units)
    return table


def draw_counts(units: int, resamples: int, generator: np.random.Generator) -> Array:
    """A row for each resample of `units` draws with replacement, and a column for each unit.

    Given their total, Poisson counts are multinomial, and they can be read from a table several
    times faster. So most draws are made that way, and the few that are lacking one by one.
    """
    size = resamples * units
    while True:
        bits = generator.bit_generator.random_raw(size // 4 + 1).view(np.uint16)[:size]
        counts = _poisson_table(units).take(bits, mode="wrap")
        table = counts.reshape(resamples, units)
        lacking = units - table.sum(axis=1, dtype=np.uint32).astype(np.int64)
        if lacking.min() >= 0:
            break
    extra = generator.integers(units, size=lacking.sum())
    extra += np.repeat(np.arange(0, size, units), lacking)
    np.add.at(counts, extra, np.uint8(1))
    return table


@lru_cache(maxsize=8)
def _poisson_table(units: int) -> Array:
    """2¹⁶ quantiles of a Poisson count, whose total seldom passes `units`."""
    mean = max(1 - 4 / math.sqrt(units), 0)
    shares = [math.exp(-mean) * mean**count / math.factorial(count) for count in range(12)]
    ends = np.rint(np.cumsum(shares) * (1 << 16)).astype(np.int64)
    return np.repeat(np.arange(12, dtype=np.uint8), np.diff(ends, prepend=0))
