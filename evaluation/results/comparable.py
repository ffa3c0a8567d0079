"""Whether two evaluations scored the same rows in the same way."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.evaluation.folds.fold_scorer import FoldScorer
from lossary.evaluation.resampling.sample import Fold
from lossary.evaluation.results.scored_folds import ScoredFolds
from lossary.losses.errors import InputError, Option


def check_same_rows(a: ScoredFolds, b: ScoredFolds) -> None:
    """Refuse evaluations whose folds, truth or weights differ."""
    _check_same_folds([each.fold for each in a._results], [each.fold for each in b._results])
    _check_same_truth(a._fold_scorer, b._fold_scorer)


def check_same_measures(a: ScoredFolds, b: ScoredFolds, keys: Sequence[str]) -> None:
    for key in keys:
        _check_same_measure(key, a._fold_scorer, b._fold_scorer)


def _check_same_folds(first: Sequence[Fold], second: Sequence[Fold]) -> None:
    advice = "Evaluate both with the same resampling, rows and repeats, and the same rng."
    if len(first) != len(second):
        raise InputError(
            f"The evaluations have different folds: {len(first)} and {len(second)}. {advice}"
        )
    pools: dict[tuple[int, int], bool] = {}  # folds share them, so each pair is compared once
    for number, (a, b) in enumerate(zip(first, second, strict=True), 1):
        if (pair := (id(a.pool), id(b.pool))) not in pools:
            pools[pair] = np.array_equal(a.pool, b.pool)
        built_alike = pools[pair] and _equal(a.held_out, b.held_out)
        if not (_same_rows(a.test, b.test) and (built_alike or _same_rows(a.train, b.train))):
            raise InputError(f"The evaluations have different rows in fold {number}. {advice}")
        if a.repeat != b.repeat:
            raise InputError(f"The evaluations have fold {number} in different repeats. {advice}")


def _same_rows(a: Array, b: Array) -> bool:
    return np.array_equal(np.sort(a), np.sort(b))


def _equal(a: Array | None, b: Array | None) -> bool:
    if a is None or b is None:
        return a is b
    return a.shape == b.shape and bool(((a == b) | ((a != a) & (b != b))).all())


def _truth(fold_scorer: FoldScorer) -> Array | None:
    values, labels, *_ = fold_scorer.target
    return values if labels is None else np.array([*labels.values, None], object)[labels.codes]


def _check_same_truth(a: FoldScorer, b: FoldScorer) -> None:
    if not _equal(_truth(a), _truth(b)):
        raise InputError("The evaluations have different y, so their values do not compare.")
    if not _equal(a.target.weights, b.target.weights):
        raise InputError(
            "The evaluations were scored with different weights, so their values do not compare. "
            "Pass both the same weights= and class_weights=; fit_weights= may differ."
        )


def _check_same_measure(key: str, a: FoldScorer, b: FoldScorer) -> None:
    measure = a.measures[key]
    if measure != b.measures[key]:
        raise InputError(
            f"{key} is {measure} in one evaluation and {b.measures[key]} in the other."
        )
    first, second = (_settings(key, fold_scorer) for fold_scorer in (a, b))
    for name in first:
        if first[name] != second.get(name):
            raise InputError(
                "The evaluations differ in ", Option(name), f", so {key} does not compare."
            )
    if (scales := [_scale(key, fold_scorer) for fold_scorer in (a, b)])[0] != scales[1]:
        raise InputError(
            f"{key} read {scales[0]} in one evaluation and {scales[1]} in the other, and these "
            "scales do not compare. Use one operation= and link= for both, or a measure of ranks "
            "or labels, such as auc."
        )


def _settings(key: str, fold_scorer: FoldScorer) -> dict[str, Any]:
    """The options that define a value. A threshold is not among them: it is part of the model."""
    options, classes = fold_scorer.options, fold_scorer.target.classes
    settings = {"undefined": str(options.undefined), "per_target": options.per_target}
    if classes is None or fold_scorer.measures[key].task != "classification":
        return settings
    return {**settings, "classes": classes.labels, "positive": classes.positive}


def _scale(key: str, fold_scorer: FoldScorer) -> str:
    """What a measure read, where its value depends on that."""
    measure, response = fold_scorer.measures[key], fold_scorer.responses[key]
    if measure.prediction not in ("probability", None):
        return ""
    if measure._takes_scores and response.prediction == "probability":
        return f"{response.operation} with the {fold_scorer.options.link} link"
    return "probabilities" if response.prediction == "probability" else response.operation
