"""Whether two predictions of the same rows differ by more than chance."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import check_indexes
from lossary.adapters.columns.classes import in_order
from lossary.adapters.columns.missing import NothingLeft
from lossary.catalog.kinds.options import Options, split_options
from lossary.catalog.measures.measure import Measure
from lossary.catalog.registry.specs import resolve_all
from lossary.catalog.score import Measures, as_asked
from lossary.catalog.scoring.columns import Columns
from lossary.catalog.scoring.groups import segments_of
from lossary.catalog.scoring.prepare import prepare
from lossary.catalog.scoring.scoring import Scoring
from lossary.catalog.scoring.tally import Outcome, warn_of_skipped
from lossary.evaluation.folds.combine import difference
from lossary.evaluation.uncertainty.cells import Cell, cells_of
from lossary.evaluation.uncertainty.design import with_design
from lossary.evaluation.uncertainty.methods import fields_of, limits_by
from lossary.evaluation.uncertainty.results import Comparison as Comparison, warn_and_unwrap
from lossary.evaluation.uncertainty.spec import IntervalSpec, Method, interval_spec
from lossary.losses.errors import Y_PRED, Argument, InputError


def compare(
    measure: Measures,
    y_true: Any,
    y_pred_a: Any,
    y_pred_b: Any,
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
    """The `Comparison` of a's value minus b's, on the same rows. Options are as in `interval`.

    The difference is never negated: a is better where it is negative for a loss, and positive for
    a measure such as auc. `missing="drop"` leaves a row out of both if either lacks it.

    >>> y = np.arange(100)
    >>> found = compare("mae", y, y + y % 3, y + y % 5, rng=0)
    >>> round(found.estimate, 2), found.high < 0, found.p_value < 0.01
    (-1.01, True, True)
    """
    chosen, parameters = split_options(options)
    spec = interval_spec(level, resamples, rng, method)
    beside = {"y_true": y_true, "y_pred_a": y_pred_a, "y_pred_b": y_pred_b, "weights": weights}
    check_indexes(**beside)
    pair = paired(
        resolve_all(measure, parameters, chosen), y_true, (y_pred_a, y_pred_b), weights, chosen
    )
    spec = with_design(spec, pair[0], clusters, strata, **beside)
    return as_asked(measure, warn_and_unwrap(comparisons_of(pair, spec)))


def paired(
    measures: dict[str, Measure], y_true: Any, both: Sequence[Any], weights: Any, options: Options
) -> list[Scoring]:
    """The two predictions, prepared with the same classes and the same rows."""
    pair = []
    for name, y_pred in zip("ab", both, strict=True):
        with _naming(name):
            pair.append(prepare(measures, Columns(y_true, y_pred, weights), options))
    found = [part.rows.reading.classes for each in pair for part in each.parts]
    orders = [each.known for each in found if each]
    if options.classes is None and any(order != orders[0] for order in orders):
        labels = list(dict.fromkeys(label for order in orders for label in order))
        labels = in_order(labels) if orders[0] == in_order(orders[0]) else labels
        return paired(measures, y_true, both, weights, options._replace(classes=labels))
    if not any(each.dropped for each in pair):
        return pair
    size = pair[0].size + pair[0].dropped
    own = [np.arange(size) if each.kept is None else each.kept for each in pair]
    common, *places = np.intersect1d(own[0], own[1], assume_unique=True, return_indices=True)
    if not len(common):
        raise NothingLeft("No row has both predictions, so there is nothing to compare.")
    return [
        each.take(rows)._replace(dropped=size - len(common))
        for each, rows in zip(pair, places, strict=True)
    ]


def comparisons_of(pair: Sequence[Scoring], spec: IntervalSpec) -> dict[Cell, Comparison]:
    """The comparison of each number that the paired rows give."""
    tallies = []
    for name, scoring in zip("ab", pair, strict=True):
        with _naming(name):
            tallies.append(scoring.tally())
    tallies[0].check()
    outcomes = [x.outcomes(rows.options) for x, rows in zip(tallies, pair, strict=True)]
    # Where both leave out the same, that is said once.
    warn_of_skipped([outcomes[0]])
    warn_of_skipped([{k: v for k, v in outcomes[1].items() if v.skipped != outcomes[0][k].skipped}])
    a, b = map(cells_of, outcomes)
    if a.keys() != b.keys():
        raise InputError("The two predictions name different targets. Name their columns alike.")
    gaps = {cell: _difference(a[cell], b[cell]) for cell in a}
    whole = segments_of(None, pair[0].size + pair[0].dropped)
    found = limits_by(pair, whole, {(): gaps}, spec, [{(): each} for each in tallies])[()]
    return {
        cell: Comparison(
            **fields_of(cell, gaps[cell], limits, spec, paired=True),
            a=a[cell].value,
            b=b[cell].value,
            p_value=limits.p_value,
        )
        for cell, limits in found.items()
    }


def _difference(a: Outcome, b: Outcome) -> Outcome:
    reason = f"{a.reason} (in a)" if a.reason else f"{b.reason} (in b)" if b.reason else ""
    return Outcome(difference(a.value, b.value), reason)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    """Errors about `y_pred` say which of the two they mean."""
    own = Argument(f"y_pred_{name}")
    try:
        yield
    except InputError as error:
        error.args = (error.message.spelt(lambda each: own if each is Y_PRED else each),)
        raise
