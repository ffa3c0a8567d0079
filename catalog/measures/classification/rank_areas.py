"""Areas under the ROC and precision-recall curves, exact or binned, for any number of classes."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.weights import weighted_sum
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.classification.against_rest import NEVER_TRUE
from lossary.catalog.measures.classification.grouped_roc import roc_areas
from lossary.catalog.measures.define import Bounded, PerClass, Undefined, from_summary
from lossary.catalog.summaries.binned import Binned, Bins, joined
from lossary.catalog.summaries.ranking import Ranking, Rankings, Steps, Window
from lossary.losses.errors import InputError, Option
from lossary.losses.facts import Floats

ONE_CLASS = "only one class occurs in the truth"
_ROUNDING = 1e-12

from_ranks = partial(
    from_summary, Ranking, prediction="score", direction="maximize", binary=True, sharded=True
)
"""Define a measure of how well scores rank two classes, which only scans them."""


def class_weights(window: Window) -> tuple[float, float]:
    """The weight of the positives and of the negatives, both of which must occur."""
    positives, negatives = window.total(0), window.total(1)
    if not positives or not negatives:
        raise Undefined(ONE_CLASS)
    return positives, negatives


def positive_weight(window: Window) -> float:
    if not (positives := window.total(0)):
        raise Undefined(NEVER_TRUE)
    return positives


def below(weights: Floats) -> Floats:
    """The weight after each step. Unlike a difference of sums, it is exactly 0 where none is."""
    rest = np.zeros_like(weights)
    np.cumsum(weights[:0:-1], out=rest[-2::-1][: len(weights) - 1])
    return rest


def roc_area(steps: Steps) -> float:
    return min(_roc_part(Window(steps)), 1.0)


def pr_area(steps: Steps) -> float:
    return min(_pr_part(Window(steps)), 1.0)


def _roc_part(window: Window) -> float:
    steps, above = window.steps, window.found()
    positives, negatives = above[-1] + window.below[0], window.total(1)
    if not positives or not negatives:
        raise Undefined(ONE_CLASS)
    above -= steps.positives / 2
    above /= positives
    return weighted_sum(above, steps.negatives) / negatives


def precisions_in(window: Window) -> Floats:
    precisions = window.found()
    precisions /= precisions + window.wrong()
    return precisions


def _pr_part(window: Window) -> float:
    positives = positive_weight(window)
    return weighted_sum(precisions_in(window), window.steps.positives) / positives


def _joined_pr_part(window: Window) -> float:
    positives, precisions, above = positive_weight(window), precisions_in(window), window.above
    first = above[0] / sum(above) if any(above) else 1
    heights = (precisions + np.append(first, precisions[:-1])) / 2
    return weighted_sum(heights, window.steps.positives) / positives


def _binned_roc_area(steps: Steps, mixed: Array) -> Bounded:
    """A pair within one bin counts ½, and truly 0, ½ or 1."""
    positives, negatives = class_weights(Window(steps))
    unordered = (steps.positives[mixed] / positives) @ (steps.negatives[mixed] / negatives)
    return Bounded(roc_area(steps), float(unordered) / 2 + _ROUNDING)


def _binned_pr_area(steps: Steps, mixed: Array) -> Bounded:
    """Midway between the best and the worst order within each bin.

    At best its positives come first, all tied. At worst they come last, in tiny pieces, which
    makes their sum of precisions an integral.
    """
    total = positive_weight(Window(steps))
    holding = steps.positives > 0
    wrong_after = steps.negatives.cumsum() / total
    wrong_before = np.concatenate([[0], wrong_after[:-1]])[holding]
    wrong_after, mixed = wrong_after[holding], mixed[holding]
    gained = steps.positives[holding] / total
    found = gained.cumsum()
    tied = gained * (found / (found + wrong_after))
    best = gained * (found / (found + wrong_before))
    start = np.concatenate([[0], found[:-1]]) + wrong_after
    worst = gained - wrong_after * np.log1p(gained / np.where(start > 0, start, 1))
    low, high = (float(np.where(mixed, each, tied).sum()) for each in (worst, best))
    return Bounded(min(max((low + high) / 2, 0), 1), abs(high - low) / 2 + _ROUNDING)


class Area(NamedTuple):
    exact: Callable[[Window], float]
    """The part of the area that lies in a window."""
    binned: Callable[[Steps, Array], Bounded] | None
    """Its second argument marks the bins that hold more than one distinct score."""
    why: str

    def of(self, summary: Ranking | Binned, position: int) -> float:
        """One class against the rest. A lone column ranks the other class in reverse."""
        own = position if _is_table(summary) else summary.classes.pivot
        if isinstance(summary, Binned):
            return self._of_bins(summary.columns[own], own != position)
        if isinstance(summary, Rankings):
            assert self.exact is _roc_part  # which is the same for the other class
            return roc_areas(summary, own)  # type: ignore[return-value]
        return min(sum(summary.scan(self.exact, own, own != position)), 1.0)

    def pooled(self, summary: Ranking | Binned) -> float:
        """Every cell of the table as a case of its own: the micro average."""
        if not _is_table(summary):
            raise InputError(
                Option("average", "micro"), " needs a table with a column for each class."
            )
        if isinstance(summary, Binned):
            return self._of_bins(joined([*summary.columns.values()], summary.count), False)
        return min(sum(summary.scan_cases(self.exact, _pooled_cases)), 1.0)

    def averaged(self, summary: Ranking | Binned, average: str | None) -> float | PerClass:
        """Each class against the rest. An average runs over the classes in the truth."""
        if average == "micro":
            return self.pooled(summary)
        labels, totals = summary.classes.labels, _totals(summary)
        values, errors = np.full((2, len(labels)), np.nan)
        for position in np.flatnonzero(totals).tolist():
            try:
                value = self.of(summary, position)
            except Undefined:
                continue
            values[position], errors[position] = value, getattr(value, "error_bound", 0)
        shares = totals / totals.sum() if average == "weighted" else np.sign(totals)
        return PerClass(
            labels,
            values,
            None if average == "per_class" else shares,
            self.why,
            errors if isinstance(summary, Binned) else None,
        )

    def _of_bins(self, bins: Bins, reverse: bool) -> Bounded:
        assert self.binned is not None
        mixed = bins.highest > bins.lowest
        if reverse:
            return self.binned(bins.steps.reversed(), mixed[::-1])
        return self.binned(bins.steps, mixed)


ROC = Area(_roc_part, _binned_roc_area, "the class is the true one in no row, or in every row")
PR = Area(_pr_part, _binned_pr_area, NEVER_TRUE)
JOINED_PR = Area(_joined_pr_part, None, NEVER_TRUE)


def either_class(summary: Ranking | Binned, value_of: Callable[[int], float]) -> float:
    """A measure that treats two classes alike: by the positive class's column, else by both."""
    if (positive := summary.classes.positive) is not None:
        return value_of(positive)
    first, second = value_of(0), value_of(1)
    if isinstance(first, Bounded) and isinstance(second, Bounded):
        return Bounded((first + second) / 2, (first.error_bound + second.error_bound) / 2)
    return (first + second) / 2


def one_versus_one(ranking: Ranking, average: str | None) -> PerClass:
    """Each class's mean AUC against every other, whose mean is that of Hand and Till.

    With the classes reweighted to count alike, one sort of a column gives all of its pairs.
    """
    labels, totals = ranking.classes.labels, ranking.class_totals()
    present = np.flatnonzero(totals)
    if len(present) < 2:
        raise Undefined(ONE_CLASS)
    priors = totals / totals.sum()
    values, shares = np.full(len(labels), math.nan), np.zeros(len(labels))
    for position in present.tolist():
        factors, shares[position] = np.ones(len(labels)), 1
        if average == "weighted":  # a pair of classes counts by the weight of both
            factors = priors[position] + priors
            shares[position] += (len(present) - 2) * priors[position]
        cases = partial(_reweighted_cases, position, totals, factors)
        values[position] = min(sum(ranking.scan_cases(_roc_part, cases)), 1.0)
    return PerClass(labels, values, None if average == "per_class" else shares, NEVER_TRUE)


def _reweighted_cases(
    position: int, totals: Floats, factors: Floats, rows: Rows
) -> tuple[Floats, Array, Floats]:
    """With each class's weights adding up to its factor."""
    weights = rows.all_weights() / totals[rows.y] * factors[rows.y]
    return rows.scores_of(position), rows.y == position, weights


def _pooled_cases(rows: Rows) -> tuple[Floats, Array, Floats | None]:
    width = rows.pred.shape[1]
    hits = (rows.y[:, np.newaxis] == np.arange(width)).ravel()
    return rows.pred.ravel(), hits, None if rows.weights is None else rows.weights.repeat(width)


def _is_table(summary: Ranking | Binned) -> bool:
    return len(summary.columns) > 1 if isinstance(summary, Binned) else summary.is_table


def _totals(summary: Ranking | Binned) -> Floats:
    count = len(summary.classes.labels)
    if isinstance(summary, Ranking):
        return summary.class_totals()
    totals = np.zeros(count)
    for position, bins in summary.columns.items():
        totals[position] = bins.positives.sum()
        if len(summary.columns) == 1:
            totals[1 - position] = bins.negatives.sum()
    return totals
