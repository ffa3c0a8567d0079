"""Confidence intervals for any measure."""

from typing import Any, Unpack, overload

import numpy as np

from lossary.catalog.kinds.keywords import ScalarOptions, ScoreOptions
from lossary.catalog.registry.specs import MeasureLike
from lossary.catalog.score import Measures, as_asked
from lossary.catalog.scoring.columns import Columns
from lossary.catalog.sources.opening import open_call
from lossary.evaluation.uncertainty.estimation import estimate
from lossary.evaluation.uncertainty.results import Interval, warn_and_unwrap
from lossary.evaluation.uncertainty.spec import Method, interval_spec


@overload
def interval(
    measure: MeasureLike,
    y_true: Any,
    y_pred: Any,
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
) -> Interval: ...
@overload
def interval(
    measure: Measures,
    y_true: Any,
    y_pred: Any,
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
) -> dict[str, Interval]: ...
@overload
def interval(
    measure: Measures,
    y_true: Any,
    y_pred: Any,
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
def interval(
    measure: Measures,
    y_true: Any,
    y_pred: Any,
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
    """An `Interval` wherever `score` gives a number. It takes the options of `score`.

    Weights are sampling weights: a row is one observation, however much it weighs. Rows are taken
    to be independent, unless `clusters` labels those that belong together, such as one patient's.
    `strata` labels the parts of the population that were sampled separately.

    The bootstrap works for every measure. `method="analytic"` draws nothing, costs a few scorings
    and holds with rare classes; it is for auc, and for smooth measures of sums, moments or the
    confusion table. For all but auc it also streams the files and collections of `data`.

    >>> found = interval("mae", [0] * 100, range(100), rng=0)
    >>> found.estimate, round(found.low), round(found.high)
    (49.5, 44, 55)
    >>> round(interval("mae", [0] * 100, range(100), method="analytic").standard_error, 3)
    2.901
    """
    spec = interval_spec(level, resamples, rng, method)
    columns = Columns(y_true, y_pred, weights, clusters=clusters, strata=strata)
    found = estimate(open_call(measure, columns, data, options), spec)
    return as_asked(measure, warn_and_unwrap(found.intervals[()]))
