"""Random parts of a training fold, each of which holds all the smaller ones."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array, is_number
from lossary.adapters.columns.labels import Labels
from lossary.evaluation.resampling.allocation import interleaved, inverse, rarest_stratum
from lossary.evaluation.resampling.sample import Fold, Sample, whole_number
from lossary.losses.errors import InputError

_MOST_TRAINING_ROWS = 200_000_000


def wanted_sizes(sizes: Any, resolution: int, folds: Sequence[Fold]) -> list[int]:
    """Numbers of rows, ascending, that every fold can train on."""
    counts = [fold.train_size for fold in folds]
    if (total := sum(counts)) > _MOST_TRAINING_ROWS:
        raise InputError(
            f"The {len(folds):,} folds have {total:,} training rows in all, and the limit is "
            f"{_MOST_TRAINING_ROWS:,}. Use fewer folds or rows."
        )
    most = min(counts)
    if sizes is None:
        whole_number(resolution, "resolution", 2)
        steps = min(resolution, most)
        return [round(most * step / steps) for step in range(1, steps + 1)]
    if not isinstance(sizes, Iterable) or not (given := list(sizes)):
        raise InputError(
            f"sizes must list numbers of rows or fractions, not be {sizes!r}. For a number of "
            "points, pass resolution=."
        )
    fractions = not all(isinstance(each, Integral) for each in given)
    for each in given:
        if not is_number(each) or not 0 < each <= (1 if fractions else most):
            raise InputError(
                f"sizes must be all whole numbers from 1 to {most:,}, the rows of the smallest "
                f"training fold, or all fractions of that above 0 and up to 1.0, but has {each}."
            )
    return sorted({max(1, round(each * most)) if fractions else int(each) for each in given})


def nested_folds(
    fold: Fold, sample: Sample, sizes: Sequence[int], rng: np.random.Generator
) -> list[Fold]:
    """The fold at each size, or at the nearest that parts no group. Rows keep their order."""
    trained = sample._replace(rows=fold.train)
    units = trained.units(rng)
    lengths = np.bincount(units)
    order = np.arange(len(lengths))
    if isinstance(sample.target, Labels):
        order = _stratified(rarest_stratum(units, trained.strata(1)), lengths)
    ends = lengths[order].cumsum()
    reached = ends[((ends[:-1] + ends[1:]) / 2).searchsorted(sizes, "right")]

    # All sizes share one array: the places in the pool, in the order in which they are left out.
    unused = np.empty(0, np.intp) if fold.held_out is None else fold.held_out
    places = np.delete(np.arange(len(fold.pool)), unused)
    leaving = np.concatenate([unused, places[np.argsort(-inverse(order)[units], kind="stable")]])
    return [fold._replace(held_out=leaving[: len(leaving) - size]) for size in reached]


def _stratified(strata: Array, lengths: Array) -> Array:
    """The units with one of each class first, and then every class in its proportion."""
    order = interleaved(strata, lengths)
    firsts = np.sort(np.unique(strata[order], return_index=True)[1])
    return np.concatenate([order[firsts], np.delete(order, firsts)])
