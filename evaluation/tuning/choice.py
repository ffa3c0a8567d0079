"""Picking a candidate: the best, or the simplest within one standard error of the best."""

import math
from collections.abc import Sequence

import numpy as np

from lossary.catalog.measures.measure import Measure
from lossary.evaluation.folds.setup import Setup
from lossary.evaluation.tuning.range import Range
from lossary.evaluation.tuning.searches import Candidate
from lossary.evaluation.tuning.trials import Trial, settings_text
from lossary.losses.errors import InputError

SIGNS = {"minimize": 1.0, "maximize": -1.0}


def check_choosable(setup: Setup, ranges: Sequence[Range], one_standard_error: bool) -> None:
    """Refuse before any fit what could never give a choice. The first measure decides."""
    key, measure = next(iter(setup.fold_scorer.measures.items()))
    if measure.direction is None:
        raise InputError(
            f"{key} has no direction, so it is not known whether lower or higher is better. "
            'Describe it with lossary.measure(function, direction="minimize"), or "maximize".'
        )
    if measure.direction not in SIGNS:
        raise InputError(
            f"Neither lower nor higher is better for {key}, so it has no direction to tune in. "
            "Put first a measure that has one."
        )
    if not one_standard_error:
        return
    if not any(each.simpler for each in ranges):
        raise InputError(
            "The one-standard-error rule needs to know which way is simpler. Give the range of "
            f'{ranges[0].name} simpler="lower" or "higher", or for a list "first" or "last".'
        )
    if sum(setup.fold_scorer.weight(fold.test) > 0 for fold in setup.folds) < 2:
        raise InputError(
            "One test fold has no standard error. For the one-standard-error rule, use CV."
        )
    if measure.aggregation == "max":
        raise InputError(
            f"{key} is a maximum over the folds, which has no standard error. For the "
            "one-standard-error rule, use a measure that is a mean."
        )


def best_of(values: Sequence[float], measure: Measure) -> int | None:
    """The first of the best values. NaN is never among them, nor is an infinitely bad one."""
    losses = SIGNS.get(str(measure.direction), math.nan) * np.array(values)
    usable = np.flatnonzero(losses < math.inf)
    return int(usable[losses[usable].argmin()]) if len(usable) else None


def chosen_of(
    key: str,
    measure: Measure,
    trials: Sequence[Trial],
    candidates: Sequence[Candidate],
    simplified: Sequence[Range],
) -> tuple[int, int]:
    """The best candidate, and the simplest by the ranges `simplified` that is nearly as good."""
    best = best_of([each.value for each in trials], measure)
    if best is None:
        raise InputError(
            f"{key} is NaN or infinite for all {len(trials):,} candidates, so none can be chosen. "
            f"With {settings_text(candidates[0])}, it {trials[0].reason}. If the test folds are "
            "too small for it, use fewer or stratified folds, or another measure."
        )
    if not simplified or not math.isfinite(trials[best].standard_error):
        return best, best
    losses = [SIGNS[str(measure.direction)] * each.value for each in trials]
    limit = losses[best] + trials[best].standard_error
    ranks = [each._complexities([c[each.name] for c in candidates]) for each in simplified]
    near = [at for at, loss in enumerate(losses) if loss <= limit]
    return best, min(near, key=lambda at: [*(each[at] for each in ranks), losses[at]])
