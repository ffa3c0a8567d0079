"""When the predictions of different folds' models should not be ranked against each other."""

from collections.abc import Sequence

import numpy as np

from lossary.evaluation.folds.combine import part_of, ranks_across_rows
from lossary.evaluation.results.scored_folds import ScoredFolds

_SLACK = 0.02
WHY = (
    "ranks the predictions of different models against each other. Each leans towards its own "
    "training rows, and so away from its test rows, which biases the result. Prefer the "
    "measurement of a few larger folds, such as those of StratifiedCV"
)


def pooling_caveats(result: ScoredFolds, keys: Sequence[str] | None = None) -> list[str]:
    """A sentence for each such measure whose pooled value the folds do not bear out.

    They do not where one of them has no value, or where all lie well to one side of it.
    """
    if len(result._results) == result._repeats:
        return []
    measures, doubtful = result._fold_scorer.measures, {}
    counted = [bool(each.weight) for each in result._results]
    for key in (key for key in keys or measures if ranks_across_rows(measures[key])):
        for _, label in result._cells([key]):
            pooled = part_of(result._pooled[key].value, label)
            values = np.array(result._fold_values(key, label))[counted]
            if np.isfinite(pooled) and not values.min() - _SLACK <= pooled <= values.max() + _SLACK:
                doubtful[key] = f"Pooled, {key} {WHY}."
    return list(doubtful.values())


def curve_caveats(result: ScoredFolds) -> list[str]:
    """The same of a curve, where most folds have one class and so no order of their own."""
    labels, results = result._fold_scorer.target.labels, result._results
    if labels is None or len(results) == result._repeats:
        return []
    pure = sum(np.ptp(labels.codes[each.fold.test]) == 0 for each in results)
    return [f"A curve of all the folds {WHY}."] * bool(2 * pure > len(results))
