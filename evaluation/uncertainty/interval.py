"""Confidence intervals for any measure."""

from typing import Any

import numpy as np

from lossary.catalog.kinds.options import split_options
from lossary.catalog.registry.specs import resolve_all
from lossary.catalog.score import Measures, as_asked
from lossary.catalog.scoring.columns import Columns
from lossary.catalog.scoring.groups import segments_of
from lossary.catalog.scoring.prepare import prepare
from lossary.catalog.scoring.tally import warn_of_skipped
from lossary.evaluation.uncertainty.cells import cells_of
from lossary.evaluation.uncertainty.design import with_design
from lossary.evaluation.uncertainty.methods import intervals_by
from lossary.evaluation.uncertainty.results import Interval as Interval, warn_and_unwrap
from lossary.evaluation.uncertainty.spec import Method, interval_spec


def interval(
    measure: Measures,
    y_true: Any,
    y_pred: Any,
    *,
    weights: Any = None,
    clusters: Any = None,
    strata: Any = None,
    level: float = 0.95,
    method: Method = "bootstrap",
    resamples: int = 1000,
    rng: int | np.random.Generator | None = None,
    **options: Any,
) -> Any:
    """An `Interval` wherever `score` gives a number. It takes the options of `score`.

    Weights are sampling weights: a row is one observation, however much it weighs. Rows are taken
    to be independent, unless `clusters` labels those that belong together, such as one patient's.
    `strata` labels the parts of the population that were sampled separately.

    The bootstrap works for every measure. `method="analytic"` draws nothing, costs a few scorings
    and holds with rare classes; it is for auc, and for smooth measures of sums, moments or the
    confusion table.

    >>> found = interval("mae", [0] * 100, range(100), rng=0)
    >>> found.estimate, round(found.low), round(found.high)
    (49.5, 44, 55)
    >>> round(interval("mae", [0] * 100, range(100), method="analytic").standard_error, 3)
    2.901
    """
    chosen, parameters = split_options(options)
    spec = interval_spec(level, resamples, rng, method)
    scoring = prepare(
        resolve_all(measure, parameters, chosen), Columns(y_true, y_pred, weights), chosen
    )
    spec = with_design(
        spec, scoring, clusters, strata, y_true=y_true, y_pred=y_pred, weights=weights
    )
    tally = scoring.tally()
    tally.check()
    warn_of_skipped([outcomes := tally.outcomes(chosen)])
    estimates = cells_of(outcomes)
    whole = segments_of(None, scoring.size + scoring.dropped)
    found = intervals_by(scoring, whole, {(): estimates}, spec, {(): tally})
    return as_asked(measure, warn_and_unwrap(found[()]))
