"""The area under the ROC curve of each of many groups, from one sort."""

from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.catalog.summaries.ranking import Rankings
from lossary.catalog.summaries.sorting import run_starts, sorted_with
from lossary.losses.facts import Floats
from lossary.losses.threads import BLOCK, map_threads


def roc_areas(rankings: Rankings, position: int) -> Floats:
    """Of one class against the rest; NaN where a group lacks either."""
    rows, codes, count = rankings.rows, rankings.codes, rankings.count
    sides = 2 * codes + (rows.y == position)
    totals = np.bincount(sides, rows.weights, 2 * count) * np.tile([-1.0, 1.0], count)

    def shares(block: slice) -> Any:
        """Of the weight of the row's side in its group, negated for a negative row."""
        weights = 1 if rows.weights is None else rows.weights[block]
        return weights / totals.take(sides[block], mode="wrap")

    ranked, signed = sorted_with(rows.scores_of(position), shares, codes)
    sizes = np.bincount(codes, minlength=count)
    groups = np.flatnonzero(sizes)
    edges = np.concatenate([[0], sizes[groups].cumsum()])
    cuts = [*run_starts(edges[:-1] // (BLOCK // 2)).tolist(), len(groups)]

    def of_block(number: int) -> Floats:
        own = edges[cuts[number] : cuts[number + 1] + 1]
        return _areas(ranked[own[0] : own[-1]], signed[own[0] : own[-1]], own[:-1] - own[0])

    areas = np.full(count, np.nan)
    areas[groups] = np.concatenate(map_threads(of_block, len(cuts) - 1))
    areas[(totals[::2] == 0) | (totals[1::2] == 0)] = np.nan
    return areas


def _areas(ranked: Floats, signed: Floats, starts: Array) -> Floats:
    """Of whole groups that lie one after another, each from its highest score down."""
    positives = np.maximum(signed, 0)
    negatives = positives - signed
    first = np.concatenate([[True], ranked[1:] != ranked[:-1]])
    first[starts] = True
    if not first.all():
        steps = np.flatnonzero(first)
        positives, negatives = (np.add.reduceat(each, steps) for each in (positives, negatives))
        starts = steps.searchsorted(starts)
    lengths = np.diff(starts, append=len(positives))
    # The running sum drops back at each group, so that it keeps the digits of a number below 1.
    running = positives.copy()
    running[starts[1:]] -= np.add.reduceat(positives, starts)[:-1]
    np.cumsum(running, out=running)
    lowest, highest = running[starts] - positives[starts], running[starts + lengths - 1]
    running -= positives / 2
    with np.errstate(all="ignore"):
        right = np.add.reduceat(negatives * (running - lowest.repeat(lengths)), starts)
        wrong = np.add.reduceat(negatives * (highest.repeat(lengths) - running), starts)
        areas: Floats = np.clip(right / (right + wrong), 0, 1)
    return areas
