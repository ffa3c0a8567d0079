"""Whether two evaluations scored the same rows in the same way."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.sparse import is_sparse
from lossary.catalog.kinds.base import kind_named
from lossary.evaluation.folds.fold_scorer import FoldScorer
from lossary.evaluation.folds.target import SERIES
from lossary.evaluation.resampling.allocation import by_first_row
from lossary.evaluation.resampling.sample import Fold
from lossary.evaluation.results.scored_folds import ScoredFolds
from lossary.losses.errors import InputError, Option


def check_same_rows(a: ScoredFolds, b: ScoredFolds) -> None:
    """Refuse evaluations whose folds, truth or weights differ."""
    _check_same_folds([each.fold for each in a._results], [each.fold for each in b._results])
    rows = a._tested_rows()
    check_same_truth(a._fold_scorer, rows, b._fold_scorer, rows)


def check_same_measures(a: ScoredFolds, b: ScoredFolds, keys: Sequence[str]) -> None:
    for key in keys:
        _check_same_measure(key, a._fold_scorer, b._fold_scorer)
        _check_same_grouping(key, a, b)


def _check_same_grouping(key: str, a: ScoredFolds, b: ScoredFolds) -> None:
    """Of a measure that works within queries, sensitive groups or series."""
    measure = a._fold_scorer.measures[key]
    scaled = measure._stepwise and key in a._fold_scorer.trained
    if name := SERIES if scaled else measure._grouping or measure._kind.grouping:
        columns = (((e._fold_scorer.target.groupings or {}).get(name), e) for e in (a, b))
        codes = (own and by_first_row(own.codes[e._tested_rows()]) for own, e in columns)
        if not _equal(*codes):
            raise InputError(
                "The evaluations differ in ", Option(name), f", so {key} does not compare."
            )


def _check_same_folds(first: Sequence[Fold], second: Sequence[Fold]) -> None:
    advice = "Evaluate one with resampling=other.train_test_rows, or both with the same rng."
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
    if is_sparse(a) or is_sparse(b):
        return a.shape == b.shape and is_sparse(a) == is_sparse(b) and not (a != b).sum()
    return a.shape == b.shape and bool(((a == b) | ((a != a) & (b != b))).all())


def _truth(fold_scorer: FoldScorer, rows: Array) -> Array:
    values, labels, *_ = fold_scorer.target
    if labels is None:
        assert values is not None
        return values[rows]
    return np.fromiter(labels.values, object)[labels.codes[rows]]


def check_same_truth(a: FoldScorer, of_a: Array, b: FoldScorer, of_b: Array) -> None:
    """Refuse unless these rows of each have the same truth and the same weights."""
    if not _equal(_truth(a, of_a), _truth(b, of_b)):
        raise InputError("The evaluations have different y, so their values do not compare.")
    if not _equal(a.weights(of_a), b.weights(of_b)):
        raise InputError(
            "The evaluations were scored with different weights, so their values do not compare. "
            "Pass both the same ",
            Option("weights"),
            " and ",
            Option("class_weights"),
            ".",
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
    own, read = measure._kind, kind_named(response.prediction)
    if own.name is None:
        return read.noun if response.is_linked else response.operation
    if not own.by_class or own.raw or not measure._takes_scores:  # logits are probabilities
        return ""
    return read.noun + f" with the {fold_scorer.options.link} link" * response.is_linked
