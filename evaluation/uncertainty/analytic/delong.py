"""Each row's influence on an area under the ROC curve, from DeLong's placement values."""

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.weights import total_weight, weighted_sum
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.summaries.ranking import Ranking
from lossary.catalog.summaries.sorting import descending, sorted_with
from lossary.evaluation.uncertainty.bins import KeyBins, bins_of
from lossary.losses.facts import Floats
from lossary.losses.threads import BLOCK, map_blocks, map_threads


def roc_influence(
    rows: Rows,
    groups: Array | None,
    position: int | None,
    average: str | None,
    ovo: bool,
    ranking: Ranking | None = None,
) -> Floats:
    """Weight times the derivative in that weight, of the auc of each row's group.

    It is that of the class at `position` or, with None, the `average` over the classes. With the
    `ranking` of these very rows, the values may come in any order, which is quicker.
    """
    classes = rows.classes
    if average == "micro":
        return _pooled(rows, groups)
    if len(classes.labels) == 2:
        ovo = False
        if rows.pred.ndim == 1:
            position = classes.pivot
        elif average is None:
            position = classes.positive
    if position is not None and not ovo:
        if groups is None:
            return _of_one_group(rows, position, ranking)
        return _two_sided(rows.scores_of(position), rows.y == position, rows.weights, groups)[0]
    return _Classes(rows, groups).influence(position, average == "weighted", ovo)


def _of_one_group(rows: Rows, position: int, ranking: Ranking | None) -> Floats:
    scores, positive = rows.scores_of(position), rows.y == position

    def signed(block: slice) -> Floats:
        signs: Floats = positive[block] * 2.0 - 1
        return signs if rows.weights is None else signs * rows.weights[block]

    if ranking is not None and len((steps := ranking.steps(position)).scores) == len(rows):
        return _in_order_of_score(steps.positives, steps.negatives, None)
    if ranking is not None:
        return _of_sorted(*sorted_with(scores, signed))
    order, ranked = descending(scores)
    given, found = np.empty((2, len(rows)))
    map_blocks(lambda block: np.copyto(found[block], signed(block)), len(rows))
    map_blocks(lambda block: found.take(order[block], out=given[block], mode="wrap"), len(rows))
    influence = _of_sorted(ranked, given)

    def put_back(block: slice) -> None:
        found[order[block]] = influence[block]

    map_blocks(put_back, len(rows))
    return found


def _of_sorted(ranked: Floats, signed: Floats) -> Floats:
    first = np.concatenate([[True], ranked[1:] != ranked[:-1]])
    positives = np.maximum(signed, 0)
    return _in_order_of_score(positives, positives - signed, None if first.all() else _runs(first))


def _in_order_of_score(
    positives: Floats, negatives: Floats, ties: tuple[Array, Array] | None
) -> Floats:
    """The influence of rows from the highest score down, each with weight on one side only."""

    @np.errstate(all="ignore")  # a side may have no weight
    def of_side(side: int) -> Floats:
        own, others = ((negatives, positives), (positives, negatives))[side]
        above = others.cumsum()
        above /= (total := above[-1])
        if ties is not None:
            halves = np.add.reduceat(others, ties[0]) / (2 * total)
            above = np.repeat(above[ties[0] + ties[1] - 1] - halves, ties[1])
        weight = np.float64(total_weight(own))
        above -= weighted_sum(above, own) / weight
        above *= own
        above /= -weight if side else weight
        return above

    long = len(positives) > BLOCK
    first, second = map_threads(of_side, 2) if long else map(of_side, range(2))
    first += second
    return first


def _pooled(rows: Rows, groups: Array | None) -> Floats:
    """Every cell of the table of scores as a case of its own, which moves with its row."""
    width = rows.pred.shape[1]
    hits = (rows.y[:, np.newaxis] == np.arange(width)).ravel()
    weights, cases = (None if x is None else x.repeat(width) for x in (rows.weights, groups))
    influence, _ = _two_sided(rows.pred.ravel(), hits, weights, cases)
    return influence.reshape(-1, width) @ np.ones(width)


def _two_sided(
    scores: Floats, positive: Array, weights: Floats | None, groups: Array | None
) -> tuple[Floats, Floats]:
    """Each row's influence on the area of its group, and that area."""
    sides = bins_of([groups, positive.astype(np.intp)])
    weights = np.ones(len(scores)) if weights is None else weights
    shares = weights / sides.of_rows(sides.add_up(weights))
    placed = _placements(scores, positive, shares, groups)
    placed *= shares
    areas = sides.of_rows(sides.add_up(placed))
    shares *= areas
    placed -= shares
    return placed, areas


class _Classes:
    """Averages over the classes that occur in each group."""

    def __init__(self, rows: Rows, groups: Array | None) -> None:
        self.rows, self.groups = rows, groups
        self.by_group, self.by_class = bins_of([groups]), bins_of([groups, rows.y])
        weights = rows.all_weights()
        self.of_group = weights / _total(self.by_group, weights)
        """Each row's share of its group's weight."""
        self.priors = _total(self.by_class, self.of_group)
        self.of_class = self.of_group / self.priors
        self.count = np.rint(_total(self.by_group, self.of_class))

    def influence(self, position: int | None, weighted: bool, ovo: bool) -> Floats:
        rows = self.rows
        one_class = self._one_versus_one if ovo else self._one_versus_rest
        if position is not None:
            return one_class(position, False)[0]
        influence, by_prior = np.zeros((2, len(rows)))
        for each in np.unique(rows.y).tolist():
            own, slopes = one_class(each, weighted)
            if weighted:
                by_prior += slopes
            else:
                own *= (self._prior_of(each) > 0) / self.count
            influence += own
        # A weighted average also moves with the classes' shares.
        return influence + self.of_group * (
            by_prior - _total(self.by_group, self.of_group * by_prior)
        )

    def _prior_of(self, position: int) -> Floats:
        return _total(self.by_group, self.of_group * (self.rows.y == position))

    def _one_versus_rest(self, position: int, weighted: bool) -> tuple[Floats, Floats]:
        """A class's term: each row's influence on it, and its slope in the row's class's share."""
        positive = self.rows.y == position
        own, areas = _two_sided(self.rows.scores_of(position), positive, self.of_group, self.groups)
        return own * self._prior_of(position) if weighted else own, positive * areas

    def _one_versus_one(self, position: int, weighted: bool) -> tuple[Floats, Floats]:
        """The same for the mean of a class's areas against each other class."""
        positive = self.rows.y == position
        pairs = 1 / (self.count - 1)
        if weighted:  # a pair of classes counts by the weight of both
            pairs = pairs * (self._prior_of(position) + self.priors) / 2
        rivals = np.where(positive, 0, self.of_class * pairs)
        total = _total(self.by_group, rivals)
        shares = np.where(positive, self.of_class, rivals / total)
        placed = _placements(self.rows.scores_of(position), positive, shares, self.groups)
        areas = _total(self.by_class, self.of_class * placed)
        against_all = _total(self.by_group, np.where(positive, 0, self.of_class * areas))
        slopes = np.where(positive, against_all, areas) / (2 * (self.count - 1))
        return total * shares * (placed - areas), slopes


def _total(bins: KeyBins, values: Floats) -> Floats:
    """For each row, the sum over its bin."""
    return bins.of_rows(bins.add_up(values))


def _placements(scores: Floats, positive: Array, shares: Floats, groups: Array | None) -> Floats:
    """The share of the other side, in its group, that each row is rightly ordered against.

    A tie counts half. `shares` add up to 1 on either side of each group.
    """
    order, ranked = descending(scores)
    new_group = None
    if groups is not None:
        by_group = np.argsort(groups[order], kind="stable")
        order, ranked = order[by_group], ranked[by_group]
        new_group = np.diff(groups[order], prepend=-1) != 0
    signed = (shares * (2 * positive.view(np.int8) - 1)).take(order, mode="wrap")
    first = np.concatenate([[True], ranked[1:] != ranked[:-1]])
    first = first if new_group is None else first | new_group
    ties = None if first.all() else _runs(first)
    whole = None if new_group is None else _runs(new_group)

    def above(side: Floats) -> Floats:
        running = side.cumsum()
        if whole is not None:
            running -= np.repeat(np.concatenate([[0], running[whole[0][1:] - 1]]), whole[1])
        if ties is not None:
            ends = running[ties[0] + ties[1] - 1]
            running = np.repeat(ends - np.add.reduceat(side, ties[0]) / 2, ties[1])
        return running

    positives = np.maximum(signed, 0)
    negatives = np.subtract(positives, signed, out=signed)
    placed = np.empty(len(order))
    placed[order] = np.where(positives > 0, 1 - above(negatives), above(positives))
    return placed


def _runs(first: Array) -> tuple[Array, Array]:
    """The start and the length of each run."""
    starts = np.flatnonzero(first)
    return starts, np.diff(starts, append=len(first))
