"""Whether two models, evaluated on the same folds, differ by more than chance."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.catalog.measures.measure import Aggregation
from lossary.evaluation.folds.combine import difference, error_bound, part_of, reason
from lossary.evaluation.folds.fold_scorer import FoldScorer
from lossary.evaluation.folds.run import FoldResult
from lossary.evaluation.resampling.sample import Fold
from lossary.evaluation.uncertainty.cells import Cell, cell_name
from lossary.evaluation.uncertainty.results import Comparison, binning_caveat
from lossary.evaluation.uncertainty.spec import check_level
from lossary.losses.errors import InputError
from lossary.losses.facts import Floats

if TYPE_CHECKING:
    from lossary.evaluation.results.result import Evaluation

METHOD = "corrected resampled t-test of Nadeau and Bengio"


def compare_folds(
    a: "Evaluation", b: "Evaluation", keys: Sequence[str], level: float
) -> dict[Cell, Comparison]:
    check_level(level)
    _check_same_folds([each.fold for each in a._results], [each.fold for each in b._results])
    _check_same_truth(a._fold_scorer, b._fold_scorer)
    counted = [at for at, each in enumerate(a._results) if each.weight]
    if len(counted) < 2:
        raise InputError(
            "One test fold shows nothing of the spread between folds. Evaluate with CV or with "
            "repeats=, or pass the two predictions of its rows to lossary.compare."
        )
    results = [a._results[at] for at in counted]
    found = {}
    for key in keys:
        _check_same_measure(key, a._fold_scorer, b._fold_scorer)
        faults = [(reason(key, each._results), name) for each, name in ((a, "a"), (b, "b"))]
        why = next((f"{fault} (in {name})" for fault, name in faults if fault), "")
        aggregation = a._fold_scorer.measures[key].aggregation
        whole = a.measurement[key]
        for label in whole if isinstance(whole, Mapping) else [None]:
            first, second = (part_of(each.measurement[key], label) for each in (a, b))
            pairs = [[part_of(each.per_fold[key][at], label) for each in (a, b)] for at in counted]
            error = _standard_error(np.array([x - y for x, y in pairs]), results, aggregation)
            gap = difference(first, second)
            test = _t_test(gap, error, len(counted) - 1, level)
            binning = binning_caveat(error_bound(gap), test["low"], test["high"])
            found[key, label] = Comparison(
                measure=cell_name((key, label)),
                a=first,
                b=second,
                level=float(level),
                method=METHOD,
                resamples=len(counted),
                reason=_caveat(gap, error, aggregation, why) or binning,
                **test,
            )
    return found


def _standard_error(
    differences: Floats, results: Sequence[FoldResult], aggregation: Aggregation
) -> float:
    """For k equal folds, s·√(1/k + test rows / training rows). Folds count as in `measurement`."""
    repeats = np.unique([each.fold.repeat for each in results], return_inverse=True)[1]
    shares = np.ones(len(results))
    if aggregation != "sum":
        weights = np.array([each.weight for each in results])
        shares = weights / np.bincount(repeats, weights)[repeats]
    shares /= repeats.max() + 1
    folds = [each.fold for each in results]
    tested = sum(len(fold.test) for fold in folds)
    trained = sum(fold.train_size for fold in folds)
    count = len(folds)
    with np.errstate(invalid="ignore"):
        spread = math.hypot(*shares * (differences - np.average(differences, weights=shares)))
    return spread * math.sqrt(count / (count - 1) * (1 + count * tested / trained))


def _t_test(estimate: float, error: float, dof: int, level: float) -> dict[str, Any]:
    from scipy.special import stdtr, stdtrit

    margin = error * float(stdtrit(dof, (1 + level) / 2))
    t = estimate / error if error else math.inf if estimate else 0
    return {
        "estimate": estimate,
        "low": estimate - margin,
        "high": estimate + margin,
        "p_value": 2 * float(stdtr(dof, -abs(t))),
    }


def _caveat(estimate: float, error: float, aggregation: Aggregation, why: str) -> str:
    if not math.isfinite(estimate + error):
        return why or "has no finite difference in some fold"
    if aggregation == "max":
        return "is a maximum over the folds, not a mean, so its t-test is unreliable"
    if estimate and error <= 1e-13 * abs(estimate):
        return "differs equally in every fold, so its interval hides the uncertainty"
    return ""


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
            raise InputError(f"The evaluations differ in {name}=, so {key} does not compare.")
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
