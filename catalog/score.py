"""Scoring predictions."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np

from lossary.adapters.columns.arrays import is_deferred
from lossary.catalog.kinds.rows import Prediction
from lossary.catalog.measures.measure import Measure
from lossary.catalog.registry.specs import MeasureLike, is_several, resolve_all
from lossary.catalog.scoring.columns import Columns
from lossary.catalog.scoring.options import Options, split_options
from lossary.catalog.scoring.scoring import Scoring, prepare
from lossary.catalog.scoring.stream import Stream
from lossary.catalog.sources.base import open_source
from lossary.losses.errors import UndefinedMeasureWarning, warn
from lossary.losses.facts import Floats

Measures = MeasureLike | Iterable[MeasureLike] | Mapping[str, MeasureLike]


def score(
    measure: Measures,
    y_true: Any,
    y_pred: Any,
    *,
    weights: Any = None,
    data: Any = None,
    class_weights: Mapping[Any, float] | None = None,
    positive: Any = None,
    classes: Any = None,
    prediction: Prediction | None = None,
    threshold: float | None = None,
    link: Literal["linear", "logit"] = "linear",
    missing: Literal["raise", "drop"] = "raise",
    undefined: float | None = None,
    per_target: bool = False,
    **parameters: Any,
) -> Any:
    """One measure's value, or for a list of measures a mapping in the order given.

    A measure is a name, a spec such as "fscore(beta=2)", a loss, a measure or a function.

    - `weights`: one per row; a mean is Σwℓ/Σw. `class_weights` multiplies them by true class.
    - `data`: a dataframe or a file's path, whose columns `y_true`, `y_pred` and `weights` then
      name. Files, Polars LazyFrames and Dask collections are scored a part at a time.
    - `positive`: the positive class, needed unless the labels are a pair such as 0/1 or no/yes.
    - `classes`: all the classes, in the order of the columns of a bare probability table.
    - `prediction`: what `y_pred` holds, where the measures do not settle it; "score" is raw scores.
    - `threshold`: measures of labels take p ≥ threshold as positive.
    - `link`: how a margin loss reads a probability: as 2p - 1, or with "logit" as its log-odds.
    - `missing`: "drop" leaves out rows with a missing truth or prediction, and reports them.
    - `undefined`: the value to give, instead of NaN and a warning, where a measure has none.
    - `per_target`: for several regression targets, a mapping instead of their mean.
    - Any other keyword, such as `average`, is a parameter of the measures that have it.

    >>> score("mae", [0, 0, 0], [2, 1, 6], weights=[1, 5, 2])
    2.375
    >>> score(["auc", "accuracy"], ["churn", "stay"], [0.4, 0.2], positive="churn")
    {'auc': 1.0, 'accuracy': 0.5}
    """
    options = Options(
        class_weights,
        positive,
        classes,
        prediction,
        threshold,
        link,
        missing,
        undefined,
        per_target,
    )
    options.check()
    measures = resolve_all(measure, parameters, options)
    if data is not None or is_deferred(y_true):
        feed = open_source(Columns(y_true, y_pred, weights), data, measures, options)
        return as_asked(measure, feed.streamed(Stream).results())
    scoring = prepare(measures, y_true, y_pred, weights, options)
    return as_asked(measure, scoring.tally().results(options))


def per_observation(
    measure: Measures,
    y_true: Any,
    y_pred: Any,
    *,
    weights: Any = None,
    data: Any = None,
    **options: Any,
) -> Any:
    """Each row's part in a measure, as an array. It takes the options of `score`.

    The values are ℓ·w/mean(w), so that their plain mean is the measure; for a sum they are ℓ·w.

    >>> per_observation("l1", [0, 0], [1, 2], weights=[3, 1])
    array([1.5, 1. ])
    """
    chosen, parameters = split_options(options)
    measures = resolve_all(measure, parameters, chosen)
    scoring = prepare_whole(measures, Columns(y_true, y_pred, weights), data, chosen)
    scoring.tally().check()
    results: dict[str, Any] = {}
    for key, each in scoring.measures.items():
        targets = scoring.row_values(key)
        gaps = sum(int(np.isnan(values).sum()) for values in targets.values())
        if gaps and chosen.undefined is None:
            because = f" because {each._undefined}" if each._undefined else ""
            warn(f"{key} is undefined in {gaps:,} rows{because}.", UndefinedMeasureWarning)
        results[key] = finished_rows(targets, chosen)
    return as_asked(measure, results)


def finished_rows(targets: dict[Any, Floats], options: Options) -> Any:
    """Each target's per-observation values with `undefined` filled in: apart, or their mean."""
    if options.undefined is not None:
        for values in targets.values():
            values[np.isnan(values)] = options.undefined
    apart = options.per_target and None not in targets
    return targets if apart else np.mean([*targets.values()], axis=0)


def prepare_whole(
    measures: dict[str, Measure], roles: Columns, data: Any, options: Options
) -> Scoring:
    """All the rows at once, wherever they are."""
    if data is not None or is_deferred(roles.y_true):
        feed = open_source(roles, data, measures, options)
        roles = feed.whole()
        options = feed.options._replace(where=roles.where or options.where)
    return prepare(measures, roles.y_true, roles.y_pred, roles.weights, options)


def as_asked(asked: object, results: dict[str, Any]) -> Any:
    """A mapping for a collection of measures, and the bare result for one."""
    return results if is_several(asked) else next(iter(results.values()))
