"""Intervals and differences of measurements, from the spread of the folds or of one's rows."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from lossary.catalog.measures.measure import Aggregation
from lossary.catalog.scoring.groups import segments_of
from lossary.catalog.scoring.scoring import Scoring
from lossary.evaluation.folds.combine import difference, error_bound, reason, weight_of
from lossary.evaluation.folds.out_of_fold import only
from lossary.evaluation.folds.run import FoldResult
from lossary.evaluation.results.by_segment import Design
from lossary.evaluation.results.scored_folds import ScoredFolds
from lossary.evaluation.uncertainty.cells import Cell, cell_name, cells_of
from lossary.evaluation.uncertainty.estimation import ROUNDING, comparisons_of
from lossary.evaluation.uncertainty.methods import intervals_by
from lossary.evaluation.uncertainty.results import Comparison, Interval, binning_caveat
from lossary.evaluation.uncertainty.spec import (
    MAX_RESAMPLES,
    IntervalSpec,
    check_level,
    interval_spec,
)
from lossary.losses.facts import Floats

METHOD = "corrected resampled t-test of Nadeau and Bengio"
_INFLATED = "is a mean of the folds' gaps between groups, which chance widens in each; see `pooled`"


def spec_at(level: float, rng: Any = 0) -> IntervalSpec:
    """The level of the intervals, and enough resamples for it in case there is only one fold."""
    check_level(level)
    return interval_spec(level, min(max(1000, round(50 / (1 - level))), MAX_RESAMPLES), rng)


def counted_folds(result: ScoredFolds) -> list[int]:
    """The places of the folds that have weight."""
    return [at for at, each in enumerate(result._results) if each.weight]


def intervals(result: ScoredFolds, keys: Sequence[str], spec: IntervalSpec) -> dict[Cell, Interval]:
    """Each measurement's own interval. Nothing warns here."""
    counted = counted_folds(result)
    found: dict[Cell, Interval] = {}
    if len(counted) < 2:
        for key in keys:
            estimates = cells_of({key: result._results[counted[0]].outcomes[key]})
            scoring = _scoring(result, key)
            design = _designed(spec, result, scoring)
            found |= intervals_by(
                scoring, segments_of(None, scoring.size), {(): estimates}, design
            )[()]
        return found
    folds = _independent_folds(result)
    for key, label in result._cells(keys):
        values, value = np.array(result._fold_values(key, label)), result._value(key, label)
        why = reason(key, result._results)
        test = _fold_test(result, (key, label), value, values, why, spec.level, folds)
        measure = result._fold_scorer.measures[key]
        if measure.about.range[0] <= value <= measure.about.range[1]:
            limits = np.clip([test["low"], test["high"]], *measure.about.range)
            test["low"], test["high"] = limits.tolist()
        if measure._grouping and measure._bias:
            test["reason"] = test["reason"] or _INFLATED
        found[key, label] = Interval(**test)
    return found


def comparisons(
    a: ScoredFolds,
    b: ScoredFolds,
    keys: Sequence[str],
    spec: IntervalSpec,
    count_retests: bool = False,
) -> dict[Cell, Comparison]:
    """Each measurement of `a` minus that of `b`, on the same folds. Nothing warns here.

    With `count_retests` every fold narrows the interval, as Nadeau and Bengio have it.
    """
    counted = counted_folds(a)
    found: dict[Cell, Comparison] = {}
    if len(counted) < 2:
        for key in keys:
            pair = _scoring(a, key), _scoring(b, key)
            found |= comparisons_of(pair, _designed(spec, a, pair[0]))
        return found
    folds = len(counted) if count_retests else _independent_folds(a)
    for key, label in a._cells(keys):
        faults = [(reason(key, each._results), name) for each, name in ((a, "a"), (b, "b"))]
        why = next((f"{fault} (in {name})" for fault, name in faults if fault), "")
        first, second = a._value(key, label), b._value(key, label)
        values = np.array([each._fold_values(key, label) for each in (a, b)])
        with np.errstate(invalid="ignore"):
            gap, gaps = difference(first, second), values[0] - values[1]
        if np.abs(gaps[counted]).max() <= ROUNDING * np.abs(values[:, counted]).max() < math.inf:
            gap, gaps = difference(first, first), np.zeros_like(gaps)
        test = _fold_test(a, (key, label), gap, gaps, why, spec.level, folds)
        p_value = _p_value(gap, test["standard_error"], test["dof"])
        found[key, label] = Comparison(**test, a=first, b=second, p_value=p_value)
    return found


def adjusted(comparison: Comparison, pairs: int) -> Comparison:
    """With Bonferroni's interval and p-value, which hold for `pairs` comparisons at once.

    They come from Student's t, since resamples are too few to show so far a tail.
    """
    if pairs == 1:
        return comparison
    test = comparison.estimate, comparison.standard_error, comparison.dof
    return dataclasses.replace(
        comparison,
        **_limits(*test, 1 - (1 - comparison.level) / pairs),
        p_value=float(np.minimum(pairs * _p_value(*test), 1)),
    )


def _scoring(result: ScoredFolds, key: str) -> Scoring:
    """The rows of the one fold that counts."""
    one = result._results[counted_folds(result)[0]]
    fold_scorer = only(result._fold_scorer, [key])
    return fold_scorer.scorings(one.fold.test, one.predictions, one.parameters)[0]


def _designed(spec: IntervalSpec, result: ScoredFolds, scoring: Scoring) -> IntervalSpec:
    rows = result._results[counted_folds(result)[0]].fold.test
    return Design(spec, result._groups, result._strata).on(scoring, rows)


def _independent_folds(result: ScoredFolds) -> float:
    """How many of these folds it takes to test each row once.

    Counting more, as repeats would, makes the far tails of the t-test too thin for models that
    vary much with their training rows: one leaderboard in eleven then raises a false alarm.
    """
    tests = [result._results[at].fold.test for at in counted_folds(result)]
    tested = np.zeros(result._fold_scorer.target.size, bool)
    for each in tests:
        tested[each] = True
    return float(len(tests) * np.count_nonzero(tested) / sum(map(len, tests)))


def _fold_test(
    result: ScoredFolds,
    cell: Cell,
    estimate: float,
    values: Floats,
    why: str,
    level: float,
    folds: float,
) -> dict[str, Any]:
    """The fields of an `Interval` around `estimate`, from a value for each fold.

    `folds` is the k of `_standard_error`.
    """
    aggregation = result._fold_scorer.measures[cell[0]].aggregation
    counted = counted_folds(result)
    valued = [at for at in counted if weight_of(result._results[at], cell[0])]
    counted = valued if len(valued) > 1 else counted
    results = [result._results[at] for at in counted]
    results = [each._replace(weight=weight_of(each, cell[0]) or each.weight) for each in results]
    error = _standard_error(values[counted], results, aggregation, folds)
    limits = _limits(estimate, error, len(counted) - 1, level)
    binning = binning_caveat(error_bound(estimate), limits["low"], limits["high"])
    return {
        "measure": cell_name(cell),
        "estimate": estimate,
        **limits,
        "standard_error": error,
        "dof": len(counted) - 1,
        "level": level,
        "method": METHOD + ", with each row counted once" * (folds < len(counted)),
        "resamples": len(counted),
        "reason": _caveat(estimate, error, aggregation, why) or binning,
    }


def _standard_error(
    values: Floats, results: Sequence[FoldResult], aggregation: Aggregation, k: float
) -> float:
    """For equal folds, s·√(1/k + test rows / training rows). Folds count as in `measurement`."""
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
        spread = math.hypot(*shares * (values - np.average(values, weights=shares)))
    return spread * math.sqrt(count / (count - 1) * count * (1 / k + tested / trained))


def _limits(estimate: float, error: float, dof: float, level: float) -> dict[str, Any]:
    from scipy.special import stdtrit

    margin = error * float(stdtrit(dof, (1 + level) / 2))
    return {"low": estimate - margin, "high": estimate + margin}


def _p_value(estimate: float, error: float, dof: float) -> float:
    from scipy.special import stdtr

    t = estimate / error if error else math.inf if estimate else 0
    return 2 * float(stdtr(dof, -abs(t)))


def _caveat(estimate: float, error: float, aggregation: Aggregation, why: str) -> str:
    if not math.isfinite(estimate + error):
        return why or "is not finite in some fold"
    if aggregation == "max":
        return "is a maximum over the folds, not a mean, so its t-test is unreliable"
    if estimate and error <= 1e-13 * abs(estimate):
        return "is the same in every fold, so its interval hides the uncertainty"
    return ""
