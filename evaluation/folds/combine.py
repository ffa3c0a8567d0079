"""One value from those of the folds: by the measure's aggregation, then over the repeats."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from lossary.catalog.measures.define import Bounded
from lossary.catalog.measures.measure import Aggregation, Measure
from lossary.catalog.scoring.tally import category_of, status_of, warn_of_skipped
from lossary.evaluation.folds.run import FoldResult
from lossary.losses.errors import UndefinedMeasureWarning, warn


def by_repeat(results: Sequence[FoldResult]) -> list[list[FoldResult]]:
    repeats: dict[int, list[FoldResult]] = {}
    for result in results:
        repeats.setdefault(result.fold.repeat, []).append(result)
    return list(repeats.values())


def weight_of(result: FoldResult, key: str) -> float:
    """How much a fold counts in a measure: as its rows weigh, or the queries or rows averaged."""
    own = result.outcomes[key].weight
    return result.weight if own is None else own


def measurement(key: str, measure: Measure, results: Sequence[FoldResult]) -> Any:
    """Each fold counts by its weight; one without any is skipped. Nothing warns here."""
    repeats = []
    for folds in by_repeat([result for result in results if weight_of(result, key)]):
        values = [each.outcomes[key].value for each in folds]
        weights = [weight_of(each, key) for each in folds]
        repeats.append(combined(values, weights, measure.aggregation))
    return averaged(repeats)


def averaged(values: Sequence[Any]) -> Any:
    return combined(values, [1.0] * len(values), "mean")


def combined(values: Sequence[Any], weights: Sequence[float], aggregation: Aggregation) -> Any:
    """Floats, or mappings per class or target, which combine key by key."""
    if len(values) < 2:
        return values[0] if values else math.nan
    if names := next((each for each in values if isinstance(each, Mapping)), None):
        return {
            name: combined([part_of(each, name) for each in values], weights, aggregation)
            for name in names
        }
    value = _aggregated(values, weights, aggregation)
    if math.isnan(value) or not any(bounds := list(map(error_bound, values))):
        return value
    # Each rule moves by no more than its own value on the folds' errors.
    return Bounded(value, _aggregated(bounds, weights, aggregation))


def error_bound(value: float) -> float:
    """How far a binned value may be from the exact one; 0 for any other."""
    return value.error_bound if isinstance(value, Bounded) else 0.0


def difference(a: float, b: float) -> float:
    bound = error_bound(a) + error_bound(b)
    return Bounded(a - b, bound) if bound and not math.isnan(a - b) else a - b


def _aggregated(
    values: Sequence[float], weights: Sequence[float], aggregation: Aggregation
) -> float:
    array, scaled = np.array(values, np.float64), np.array(weights) / max(weights)
    if np.isnan(array).any():
        return math.nan
    rules: dict[Aggregation, Callable[[], Any]] = {
        "mean": lambda: np.clip(np.average(array, weights=scaled), array.min(), array.max()),
        "rms": lambda: math.hypot(*array * np.sqrt(scaled / scaled.sum())),
        "sum": array.sum,
        "max": array.max,
    }
    with np.errstate(all="ignore"):
        return float(rules[aggregation]())


def part_of(value: Any, name: Any) -> Any:
    """One class's or target's value. A fold that has none at all gives one NaN, not a mapping."""
    return value[name] if isinstance(value, Mapping) else value


def reason(key: str, results: Sequence[FoldResult]) -> str:
    """Why a measurement is not finite, reading on from the measure's name; else nothing."""
    counted = [weight_of(each, key) for each in results]
    counted = counted if any(counted) else [each.weight for each in results]
    faulty = [
        (number, result.outcomes[key].reason)
        for number, result in enumerate(results, 1)
        if counted[number - 1] and result.outcomes[key].reason
    ]
    if not faulty or len(results) == 1:
        return faulty[0][1] if faulty else ""
    number, why = faulty[0]
    return (
        f"has no finite value in {len(faulty)} of {len(results)} folds: in fold {number} it {why}"
    )


def ranks_across_rows(measure: Measure) -> bool:
    """Whether it reads only how rows' predictions stand to each other, as auc and pearson do."""
    kind = measure._kind
    relative = kind.raw or (kind.numeric and "correlation" in measure.about.tags)
    return bool(relative and not kind.grouping and not measure.has_per_observation)


def warn_of_undefined_folds(measures: Mapping[str, Measure], results: Sequence[FoldResult]) -> None:
    if weightless := [number for number, each in enumerate(results, 1) if not each.weight]:
        warn(
            f"{len(weightless)} of {len(results)} test folds (the first is fold {weightless[0]}) "
            "have no weight, so they have no value and the measurement skips them.",
            UndefinedMeasureWarning,
        )
    warn_of_skipped((each.outcomes for each in results), "the folds" * (len(results) > 1))
    for key, measure in measures.items():
        if why := reason(key, results):
            category = category_of(
                status_of(each.outcomes[key].value for each in results if each.weight)
            )
            poolable = category is UndefinedMeasureWarning and len(results) > 1
            advice = " See `pooled`, which scores all out-of-fold predictions at once."
            if ranks_across_rows(measure):
                advice = (
                    " Use fewer folds, or stratified ones. `pooled` has a value, but a biased one."
                )
            warn(f"{key} {why}.{advice * poolable}", category)
