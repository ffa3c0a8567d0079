"""Bootstrap resamples, as the number of times that each row or cluster is drawn."""

import math
from functools import lru_cache

import numpy as np

from lossary.adapters.columns.arrays import Array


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
