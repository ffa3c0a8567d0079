"""The weighted table of two unrelated sets of labels: the summary behind measures of clusters."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.summaries.base import Summary, in_common_codes
from lossary.catalog.summaries.sorting import run_starts
from lossary.losses.facts import Floats
from lossary.losses.stored import record


class Sizes(NamedTuple):
    """The weights of the cells, the true clusters and the predicted ones that have any."""

    cells: Floats
    true: Floats
    predicted: Floats


@record
class Contingency(Summary):
    """The cells that have weight, so that many clusters cost no more memory than their rows."""

    __slots__ = ("labels", "predicted", "true", "weights")

    def __init__(self, true: Array, predicted: Array, labels: Any, weights: Floats | None) -> None:
        """Add up `weights` by cell. `labels` are the `Reading.labels` of the two codes."""
        width = len(labels[1])
        cells, self.weights = _totals(true.astype(np.int64) * width + predicted, weights)
        self.true, self.predicted = np.divmod(cells, width)
        self.labels = labels

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        return cls(rows.y, rows.pred, rows.reading.labels, rows.weights)

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        joined = in_common_codes([(part.true, part.predicted, part.labels) for part in parts])
        return cls(*joined, np.concatenate([part.weights for part in parts]))

    def sizes(self) -> Sizes:
        margins = (_totals(codes, self.weights)[1] for codes in (self.true, self.predicted))
        return Sizes(self.weights, *margins)


def _totals(keys: Array, weights: Floats | None) -> tuple[Array, Floats]:
    """The distinct keys, and the weight of each."""
    if keys.max() < 4 * len(keys):
        sums = np.bincount(keys, weights)
        distinct = np.flatnonzero(sums)
        return distinct, sums[distinct].astype(np.float64)
    if weights is None:
        distinct, counts = np.unique(keys, return_counts=True)
        return distinct, counts.astype(np.float64)
    # The cells of merged parts come in sorted runs, which a stable sort only has to merge.
    in_runs = np.count_nonzero(keys[1:] < keys[:-1]) < len(keys) // 64
    order = np.argsort(keys, kind="stable" if in_runs else None)
    starts = run_starts(ordered := keys[order])
    return ordered[starts], np.add.reduceat(weights[order], starts)
