"""Whether two predictions of the same rows differ by more than chance."""

from typing import Any, Unpack, overload

import numpy as np

from lossary.catalog.kinds.keywords import ScalarOptions, ScoreOptions
from lossary.catalog.registry.specs import MeasureLike
from lossary.catalog.score import Measures, as_asked
from lossary.catalog.scoring.columns import Columns
from lossary.catalog.sources.opening import open_call
from lossary.evaluation.uncertainty.estimation import estimate
from lossary.evaluation.uncertainty.results import Comparison, warn_and_unwrap
from lossary.evaluation.uncertainty.spec import Method, interval_spec


@overload
def compare(
    measure: MeasureLike,
    y_true: Any,
    y_pred_a: Any,
    y_pred_b: Any,
    *,
    weights: Any = ...,
    data: Any = ...,
    clusters: Any = ...,
    strata: Any = ...,
    level: float = ...,
    method: Method = ...,
    resamples: int = ...,
    rng: int | np.random.Generator | None = ...,
    **options: Unpack[ScalarOptions],
) -> Comparison: ...
@overload
def compare(
    measure: Measures,
    y_true: Any,
    y_pred_a: Any,
    y_pred_b: Any,
    *,
    weights: Any = ...,
    data: Any = ...,
    clusters: Any = ...,
    strata: Any = ...,
    level: float = ...,
    method: Method = ...,
    resamples: int = ...,
    rng: int | np.random.Generator | None = ...,
    **options: Unpack[ScalarOptions],
) -> dict[str, Comparison]: ...
@overload
def compare(
    measure: Measures,
    y_true: Any,
    y_pred_a: Any,
    y_pred_b: Any,
    *,
    weights: Any = ...,
    data: Any = ...,
    clusters: Any = ...,
    strata: Any = ...,
    level: float = ...,
    method: Method = ...,
    resamples: int = ...,
    rng: int | np.random.Generator | None = ...,
    **options: Unpack[ScoreOptions],
) -> Any: ...
def compare(
    measure: Measures,
    y_true: Any,
    y_pred_a: Any,
    y_pred_b: Any,
    *,
    weights: Any = None,
    data: Any = None,
    clusters: Any = None,
    strata: Any = None,
    level: float = 0.95,
    method: Method = "bootstrap",
    resamples: int = 1000,
    rng: int | np.random.Generator | None = None,
    **options: Unpack[ScoreOptions],
) -> Any:
    """The `Comparison` of a's value minus b's, on the same rows. Options are as in `interval`.

    The difference is never negated: a is better where it is negative for a loss, and positive for
    a measure such as auc. `missing="drop"` leaves a row out of both if either lacks it.

    >>> y = np.arange(100)
    >>> found = compare("mae", y, y + y % 3, y + y % 5, rng=0)
    >>> round(found.estimate, 2), found.high < 0, found.p_value < 0.01
    (-1.01, True, True)
    """
    spec = interval_spec(level, resamples, rng, method)
    columns = Columns(
        y_true, y_pred_a, weights, clusters=clusters, strata=strata, against=(y_pred_b,)
    )
    found = estimate(open_call(measure, columns, data, options), spec)
    return as_asked(measure, warn_and_unwrap(found.intervals[()]))
