"""The summaries of resampled rows. Any recipe works; the common ones need no pass from scratch."""

from collections.abc import Callable, Iterable
from functools import cache

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.summaries.base import Recipe, Sum, Summary
from lossary.catalog.summaries.confusion import Confusion
from lossary.catalog.summaries.ranking import Ranking, Steps
from lossary.catalog.summaries.sorting import descending, run_starts
from lossary.losses.facts import Floats

Redraw = Callable[[Array], Iterable[Summary]]
"""From a table of counts, resamples by units, to each resample's summary."""


def redraw_of(recipe: Recipe, rows: Rows, units: Array) -> Redraw:
    """`rows` are ready, and row i is drawn whenever `units[i]` is."""
    if recipe.kind is Sum:
        terms, params = recipe.args
        weighted = terms(rows, **params) * rows.all_weights()
        if np.isfinite(weighted).all():  # or a row that is not drawn would still count, as 0 · ∞
            return _sums(np.bincount(units, weighted), np.bincount(units, rows.all_weights()))
    if recipe == Recipe(Confusion):
        return _confusions(rows, units)
    if recipe == Recipe(Ranking):
        return _rankings(rows, units)
    return from_scratch(recipe, rows, units)


def from_scratch(recipe: Recipe, rows: Rows, units: Array) -> Redraw:
    positions = np.arange(len(rows))

    def summary(counts: Array) -> Summary:
        drawn = rows.take(positions.repeat(counts.take(units)))
        return recipe.kind.of(drawn.reweighted(drawn.weights), *recipe.args)

    return lambda table: map(summary, table)


def _sums(totals: Array, weights: Array) -> Redraw:
    def redraw(table: Array) -> Iterable[Summary]:
        counts = table.astype(np.float64)
        # Unlike a BLAS product, einsum starts no threads, and so always rounds alike.
        return map(Sum, *(np.einsum("ij,j->i", counts, x).tolist() for x in (totals, weights)))

    return redraw


def _confusions(rows: Rows, units: Array) -> Redraw:
    cells = rows.y.astype(np.int64) * len(rows.classes.labels) + rows.labels()
    order = np.argsort(cells, kind="stable")
    starts = run_starts(cells[order])
    cells, units, weights = cells[order[starts]], units[order], rows.all_weights()[order]

    def redraw(table: Array) -> Iterable[Summary]:
        for sums in np.add.reduceat(_drawn_weights(table, units, weights), starts, axis=1):
            drawn = sums > 0
            yield Confusion(rows.classes, cells[drawn], sums[drawn])

    return redraw


class _Presorted(Ranking):
    """A ranking whose steps come from an order that is already known."""

    __slots__ = ("_steps_for",)

    def __init__(self, rows: Rows, steps_for: Callable[[int], Steps]) -> None:
        super().__init__([rows])
        self._steps_for = steps_for

    def steps(self, position: int) -> Steps:
        return self._steps_for(position)


def _rankings(rows: Rows, units: Array) -> Redraw:
    weights = rows.all_weights()

    @cache
    def sorted_once(position: int) -> tuple[Array, ...]:
        order, ranked = descending(rows.scores_of(position))
        starts = run_starts(ranked)
        positives = weights[order] * (rows.y[order] == position)
        return units[order], starts, ranked[starts], positives, weights[order] - positives

    def summary(counts: Array) -> Summary:
        def steps(position: int) -> Steps:
            ranked_units, starts, scores, *sides = sorted_once(position)
            times = counts.take(ranked_units)
            sides = [side * times for side in sides]
            if len(starts) < len(times):
                sides = [np.add.reduceat(side, starts) for side in sides]
            drawn = np.flatnonzero(sides[0] + sides[1] > 0)
            return Steps(*(column.take(drawn) for column in (scores, *sides)))

        times = counts.take(units)
        drawn = np.flatnonzero(times > 0)
        taken = rows.take(drawn).reweighted(weights.take(drawn) * times.take(drawn))
        return _Presorted(taken, steps)

    return lambda table: map(summary, table)


def roc_areas(rows: Rows, units: Array) -> Callable[[Array], Floats]:
    """From a table of counts to each resample's two-class AUC, NaN where a class was not drawn.

    The smaller class's weight is cumulated in order of score, and read at each row of the other.
    """
    positive = rows.classes.positive_index()
    scores, few = rows.scores_of(positive), rows.y == positive
    if 2 * few.sum() > len(few):
        scores, few = -scores, ~few

    def ranked(members: Array) -> tuple[Array, Array, Floats | None]:
        members = members[descending(scores[members])[0]]
        weights = None if rows.weights is None else rows.weights[members] / rows.total
        return -scores[members], units[members], weights

    keys, few_units, few_weights = ranked(np.flatnonzero(few))
    other_keys, other_units, other_weights = ranked(np.flatnonzero(~few))
    above, level = keys.searchsorted(other_keys), keys.searchsorted(other_keys, "right")
    places = [above] if (above == level).all() else [above, level]

    def areas(table: Array) -> Floats:
        running = np.zeros((len(table), len(keys) + 1))
        np.cumsum(_drawn_weights(table, few_units, few_weights), axis=1, out=running[:, 1:])
        others = _drawn_weights(table, other_units, other_weights)
        pairs = sum(
            np.einsum("ij,ij->i", running.take(at, axis=1, mode="wrap"), others) for at in places
        )
        return np.minimum(pairs / (len(places) * running[:, -1] * others.sum(axis=1)), 1.0)  # type: ignore[no-any-return]

    return areas


def _drawn_weights(table: Array, units: Array, weights: Floats | None) -> Floats:
    drawn = table.take(units, axis=1, mode="wrap").astype(np.float64)
    if weights is not None:
        drawn *= weights
    return drawn
