"""Scoring predictions."""

from collections.abc import Iterable, Mapping
from typing import Any, Unpack, overload

import numpy as np

from lossary.catalog.kinds.keywords import ScalarOptions, ScoreOptions
from lossary.catalog.kinds.options import Options, stand_in
from lossary.catalog.registry.specs import (
    MeasureLike,
    is_several,
    with_parameters as with_parameters,
)
from lossary.catalog.scoring.columns import Columns
from lossary.catalog.scoring.units import unit_values
from lossary.catalog.sources.opening import open_call
from lossary.losses.errors import UndefinedMeasureWarning, warn
from lossary.losses.facts import Floats

Measures = MeasureLike | Iterable[MeasureLike] | Mapping[str, MeasureLike]


@overload
def score(
    measure: MeasureLike,
    y_true: Any,
    y_pred: Any,
    *,
    weights: Any = ...,
    data: Any = ...,
    **options: Unpack[ScalarOptions],
) -> float: ...
@overload
def score(
    measure: Measures,
    y_true: Any,
    y_pred: Any,
    *,
    weights: Any = ...,
    data: Any = ...,
    **options: Unpack[ScalarOptions],
) -> dict[str, float]: ...
@overload
def score(
    measure: Measures,
    y_true: Any,
    y_pred: Any,
    *,
    weights: Any = ...,
    data: Any = ...,
    **options: Unpack[ScoreOptions],
) -> Any: ...
def score(
    measure: Measures,
    y_true: Any,
    y_pred: Any,
    *,
    weights: Any = None,
    data: Any = None,
    **options: Unpack[ScoreOptions],
) -> Any:
    """One measure's value, or for a list of measures a mapping in the order given.

    A measure is a name, a spec such as "fscore(beta=2)", a loss, a measure or a function.

    - `weights`: one per row; a mean is Σwℓ/Σw. `class_weights` multiplies them by true class.
    - `data`: a dataframe or a file's path, whose columns `y_true`, `y_pred` and `weights` then
      name. Files, Polars LazyFrames and Dask collections are scored a part at a time.
    - `query`: each row's query, for ranked lists. `sensitive`: each row's group, for fairness.
    - `positive`: the positive class, needed unless the labels are a pair such as 0/1 or no/yes.
    - `classes`: all the classes, in the order of the columns of a bare probability table.
    - `prediction`: what `y_pred` holds, where the measures do not settle it; "score" is raw scores,
      and "logit" what a sigmoid or a softmax would turn into probabilities.
    - `threshold`: measures of labels take p ≥ threshold as positive.
    - `link`: how a margin loss reads a probability: as 2p - 1, or with "logit" as its log-odds.
    - `missing`: "drop" leaves out rows with a missing truth or prediction, and reports them.
    - `undefined`: the value to give, instead of NaN and a warning, where a measure has none.
      "skip" leaves those classes, labels, rows or queries out of an average, and reports them.
    - `per_target`: for several regression targets, a mapping instead of their mean.
    - Any other keyword, such as `average` or `multiclass`, goes to the measures that have it.

    >>> score("mae", [0, 0, 0], [2, 1, 6], weights=[1, 5, 2])
    2.375
    >>> score(["auc", "accuracy"], ["churn", "stay"], [0.4, 0.2], positive="churn")
    {'auc': 1.0, 'accuracy': 0.5}
    """
    source = open_call(measure, Columns(y_true, y_pred, weights), data, options)
    return as_asked(measure, source.results())


@overload
def per_observation(
    measure: MeasureLike,
    y_true: Any,
    y_pred: Any,
    *,
    weights: Any = ...,
    data: Any = ...,
    **options: Unpack[ScalarOptions],
) -> Floats: ...
@overload
def per_observation(
    measure: Measures,
    y_true: Any,
    y_pred: Any,
    *,
    weights: Any = ...,
    data: Any = ...,
    **options: Unpack[ScalarOptions],
) -> dict[str, Floats]: ...
@overload
def per_observation(
    measure: Measures,
    y_true: Any,
    y_pred: Any,
    *,
    weights: Any = ...,
    data: Any = ...,
    **options: Unpack[ScoreOptions],
) -> Any: ...
def per_observation(
    measure: Measures,
    y_true: Any,
    y_pred: Any,
    *,
    weights: Any = None,
    data: Any = None,
    **options: Unpack[ScoreOptions],
) -> Any:
    """Each row's part in a measure, as an array. It takes the options of `score`.

    The values are ℓ·w/mean(w), so that their plain mean is the measure; for a sum they are ℓ·w.
    A measure of ranked lists has one for each query, in the order in which they first occur.

    >>> per_observation("l1", [0, 0], [1, 2], weights=[3, 1])
    array([1.5, 1. ])
    """
    scoring = open_call(measure, Columns(y_true, y_pred, weights), data, options).prepared()
    chosen = scoring.options
    scoring.tally().check()
    results: dict[str, Any] = {}
    for key, each in scoring.measures.items():
        by_unit = each._per_unit and each.aggregation != "rms"
        targets = {None: unit_values(scoring, key)} if by_unit else scoring.row_values(key)
        count = sum(int(np.isnan(values).sum()) for values in targets.values())
        if count and stand_in(chosen.undefined) is None:
            because = f" because {each._undefined}" if each._undefined else ""
            where = f"{count:,} {each._kind.unit_nouns[1]}"
            warn(f"{key} is undefined in {where}{because}.", UndefinedMeasureWarning)
        results[key] = finished_rows(targets, chosen)
    return as_asked(measure, results)


def finished_rows(targets: dict[Any, Floats], options: Options) -> Any:
    """Each target's per-observation values with `undefined` filled in: apart, or their mean."""
    if (instead := stand_in(options.undefined)) is not None:
        for values in targets.values():
            values[np.isnan(values)] = instead
    apart = options.per_target and None not in targets
    return targets if apart else np.mean([*targets.values()], axis=0)


def as_asked(asked: object, results: dict[str, Any]) -> Any:
    """A mapping for a collection of measures, and the bare result for one."""
    return results if is_several(asked) else next(iter(results.values()))
