"""What is worked out on demand from the folds' predictions: pooled and per-row values."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import format_labels
from lossary.adapters.columns.sparse import stacked
from lossary.catalog.measures.measure import NoRowValues
from lossary.catalog.score import finished_rows
from lossary.catalog.scoring.tally import Outcome
from lossary.evaluation.folds.combine import averaged, by_repeat, measurement, reason
from lossary.evaluation.folds.fold_scorer import FoldScorer, Predictions
from lossary.evaluation.folds.run import FoldResult
from lossary.losses.errors import InputError

NOT_POOLED = "is not pooled over folds, because each fold's model labels the rows in its own way"


def joined_rows(results: Sequence[FoldResult]) -> Array:
    return np.concatenate([each.fold.test for each in results])


def joined(results: Sequence[FoldResult]) -> tuple[Array, Predictions]:
    """The test rows of these folds, one fold after another, and their predictions."""
    return joined_rows(results), {
        operation: stacked([each.predictions[operation] for each in results])
        for operation in results[0].predictions
    }


def in_row_order(results: Sequence[FoldResult], operation: Any, repeat: int) -> tuple[Array, Array]:
    repeats, made = by_repeat(results), list(results[0].predictions)
    if operation not in made and (operation is not None or len(made) > 1):
        raise InputError(
            f"Name one of the operations that the measures read: {format_labels(made)}."
        )
    if repeat not in range(len(repeats)):
        raise InputError(f"repeat must be from 0 to {len(repeats) - 1}, not {repeat!r}.")
    rows, predictions = joined(repeats[repeat])
    order = np.argsort(rows, kind="stable")
    return rows[order], predictions[operation or made[0]][order]


def only(fold_scorer: FoldScorer, keys: Sequence[str]) -> FoldScorer:
    return fold_scorer._replace(measures={key: fold_scorer.measures[key] for key in keys})


def scaled_keys(fold_scorer: FoldScorer, results: Sequence[FoldResult]) -> list[str]:
    """The measures whose value for each row rests on its training fold."""
    trained = (item for item in fold_scorer.measures.items() if item[0] in results[0].parameters)
    return [key for key, each in trained if each._terms or each._stepwise]


def unpooled_keys(fold_scorer: FoldScorer, results: Sequence[FoldResult]) -> list[str]:
    """The measures for which the predictions of several folds make no one column."""
    several = len(results) > len(by_repeat(results))
    return [key for key, each in fold_scorer.measures.items() if several and not each._kind.pools]


def pooled(fold_scorer: FoldScorer, results: Sequence[FoldResult]) -> dict[str, Outcome]:
    """A measure that is scaled by each training fold keeps those scales, row by row."""
    scaled = scaled_keys(fold_scorer, results)
    apart = unpooled_keys(fold_scorer, results)
    plain = only(fold_scorer, [key for key in fold_scorer.measures if key not in scaled + apart])
    repeats = [plain.outcomes(*joined(folds), {}) for folds in by_repeat(results)]
    return {
        key: Outcome(measurement(key, measure, results), reason(key, results))
        if key in scaled
        else Outcome(math.nan, NOT_POOLED)
        if key in apart
        else Outcome(
            averaged([each[key].value for each in repeats]),
            next(filter(None, (each[key].reason for each in repeats)), ""),
        )
        for key, measure in fold_scorer.measures.items()
    }


def row_values(fold_scorer: FoldScorer, key: str, result: FoldResult) -> Any:
    """One fold's per-observation values; a mapping of them with `per_target`."""
    (scoring,) = only(fold_scorer, [key]).scorings(
        result.fold.test, result.predictions, result.parameters
    )
    return finished_rows(scoring.row_values(key), fold_scorer.options)


def per_observation(
    fold_scorer: FoldScorer, key: str, results: Sequence[FoldResult]
) -> list[Any] | None:
    try:
        return [row_values(fold_scorer, key, result) for result in results]
    except NoRowValues:
        return None
