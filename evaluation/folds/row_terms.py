"""What each of a fold's test rows adds to a measure, before any weight or root."""

from typing import Any

import numpy as np

from lossary.catalog.measures.measure import NoRowValues
from lossary.catalog.scoring.scoring import Scoring
from lossary.catalog.summaries.base import Maximum, Sum
from lossary.evaluation.folds.fold_scorer import FoldScorer
from lossary.evaluation.folds.out_of_fold import only
from lossary.evaluation.folds.run import FoldResult
from lossary.losses.facts import Floats


def row_terms(
    fold_scorer: FoldScorer, key: str, result: FoldResult
) -> tuple[Scoring, dict[Any, Floats]]:
    """The fold's scoring, and each target's terms. Unlike `per_observation`, rms has them too."""
    (scoring,) = only(fold_scorer, [key]).scorings(
        result.fold.test, result.predictions, result.parameters
    )
    measure = scoring.measures[key]
    if measure.has_per_observation:
        return scoring, scoring.row_values(key, weighted=False)
    recipe, *others = measure._recipes()
    if others or (recipe.kind, measure.aggregation) not in ((Sum, "rms"), (Maximum, "max")):
        raise NoRowValues(f"{key} has no value for each row.")
    terms, params = recipe.args
    with np.errstate(all="ignore"):
        return scoring, {
            target: terms(rows.ready(scoring.where, keep_weightless=True), **params)
            for _, target, rows in scoring.parts
        }
