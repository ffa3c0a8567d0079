"""The histogram of the probability integral transform: where truths fall in their forecasts."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np

from lossary.adapters.display.plots import Line
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.summaries.base import Summary
from lossary.catalog.summaries.reliability import equal_edges
from lossary.evaluation.curves.amount_curves import OfNumbers
from lossary.losses.facts import Floats
from lossary.losses.stored import public, record


@record
class PitShares(Summary):
    """The weight in each of equal bins. A value on an edge belongs to the bin below."""

    __slots__ = ("weights",)

    def __init__(self, weights: Floats) -> None:
        self.weights = weights

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        (bins,) = args
        lower, upper = rows.reading.kind.shares_below(rows)
        edges, weights = equal_edges(bins), rows.all_weights()
        first, last = edges.searchsorted(lower, "right"), edges.searchsorted(upper)
        wide = first < last
        totals = np.zeros(bins) + np.bincount(last[~wide], weights[~wide], bins)
        # A range over several bins gives each its overlap: part of the two ends, all of the rest.
        lower, upper, first, last = (each[wide] for each in (lower, upper, first, last))
        density = weights[wide] / (upper - lower)
        totals += np.bincount(first, density * (edges[first] - lower), bins)
        totals += np.bincount(last, density * (upper - edges[last - 1]), bins)
        whole = np.where(last - first > 1, density / bins, 0)
        totals += (np.bincount(first + 1, whole, bins) - np.bincount(last, whole, bins)).cumsum()
        return cls(np.maximum(totals, 0))

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        return cls(np.sum([part.weights for part in parts], axis=0))


@public
class PitHistogram(OfNumbers):
    """The `lows` and `highs` of the bins, and the `shares` of the weight in them."""

    _name, _kind = "PIT histogram", "pit"
    _arrays: ClassVar = {"low": "lows", "high": "highs", "share": "shares"}
    _frame: ClassVar = {
        "x_label": "Predicted probability of no more than the truth",
        "y_label": "Share of the weight",
    }

    def __init__(self, summary: PitShares) -> None:
        edges = equal_edges(len(summary.weights))
        self.lows: Floats = np.append(0, edges)
        self.highs: Floats = np.append(edges, 1)
        self.shares: Floats = summary.weights / summary.weights.sum()

    def _lines(self, label: str | None) -> list[Line]:
        x, y = np.r_[0, 0, self.highs, 1], np.r_[0, 0, self.shares, 0]
        return [Line(x, y, self._legend(label), "steps")]

    def _baselines(self, *, shared: bool) -> list[Line]:
        return [Line([0, 1], [1 / len(self.shares)] * 2, "calibrated", "baseline")]
