"""Whether two predictions of the same rows differ by more than chance."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import check_indexes
from lossary.adapters.columns.classes import in_order
from lossary.catalog.measures.measure import Measure
from lossary.catalog.registry.specs import resolve_all
from lossary.catalog.score import Measures, as_asked
from lossary.catalog.scoring.options import Options, split_options
from lossary.catalog.scoring.scoring import NothingLeft, Scoring, prepare
from lossary.catalog.scoring.tally import Outcome
from lossary.evaluation.folds.combine import difference
from lossary.evaluation.uncertainty.bootstrap import (
    Cell,
    Plan,
    cells_of,
    check_size,
    clustered,
    plan_of,
    resampled,
    units_of,
)
from lossary.evaluation.uncertainty.expansion import expansion_of
from lossary.evaluation.uncertainty.interval import Interval, limited, warn_and_unwrap
from lossary.evaluation.uncertainty.scarce_classes import scarce_classes
from lossary.losses.errors import InputError
from lossary.losses.facts import Floats
from lossary.losses.stored import public


@public
@dataclasses.dataclass(frozen=True, kw_only=True, repr=False)
class Comparison(Interval):
    """The difference `a` minus `b` as an interval, and the two-sided `p_value` of no difference."""

    a: float
    b: float
    p_value: float

    def _headline(self) -> str:
        return f"a - b = {super()._headline()}, p = {self.p_value:.2g}"


def compare(
    measure: Measures,
    y_true: Any,
    y_pred_a: Any,
    y_pred_b: Any,
    *,
    weights: Any = None,
    clusters: Any = None,
    level: float = 0.95,
    resamples: int = 1000,
    rng: int | np.random.Generator | None = None,
    **options: Any,
) -> Any:
    """The `Comparison` of a's value minus b's, by a paired bootstrap. Options are as in `interval`.

    The difference is never negated: a is better where it is negative for a loss, and positive for
    a measure such as auc. `missing="drop"` leaves a row out of both if either lacks it.

    >>> y = np.arange(100)
    >>> found = compare("mae", y, y + y % 3, y + y % 5, rng=0)
    >>> round(found.estimate, 2), found.high < 0, found.p_value < 0.01
    (-1.01, True, True)
    """
    chosen, parameters = split_options(options)
    plan = plan_of(level, resamples, rng)
    beside = {"y_true": y_true, "y_pred_a": y_pred_a, "y_pred_b": y_pred_b, "weights": weights}
    check_indexes(**beside)
    pair = paired(
        resolve_all(measure, parameters, chosen), y_true, (y_pred_a, y_pred_b), weights, chosen
    )
    plan = clustered(plan, clusters, pair[0], **beside)
    return as_asked(measure, warn_and_unwrap(comparisons_of(pair, plan)))


def paired(
    measures: dict[str, Measure], y_true: Any, both: Sequence[Any], weights: Any, options: Options
) -> list[Scoring]:
    """The two predictions, prepared with the same classes and the same rows."""
    pair = []
    for name, y_pred in zip("ab", both, strict=True):
        with _naming(name):
            pair.append(prepare(measures, y_true, y_pred, weights, options))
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


def comparisons_of(pair: Sequence[Scoring], plan: Plan) -> dict[Cell, Comparison]:
    """The comparison of each number that the paired rows give."""
    estimates = []
    for name, scoring in zip("ab", pair, strict=True):
        with _naming(name):
            tally = scoring.tally()
        estimates.append(cells_of(tally.outcomes(scoring.options)))
    tally.check()
    if estimates[0].keys() != estimates[1].keys():
        raise InputError("The two predictions name different targets. Name their columns alike.")
    check_size(plan, 2 * len(estimates[0]))
    units = units_of(pair[0], plan)
    differences: dict[Cell, Floats] = {}
    scarce: dict[Cell, str] = {}
    expansion = None
    if len(units.weights) > 1:
        expansion = expansion_of(units.weights)
        scarce = scarce_classes(pair[0], units, estimates[0])
        first, second = resampled(pair, units, plan)
        with np.errstate(invalid="ignore"):
            differences = {cell: first[cell] - second[cell] for cell in first.keys() & second}
    found = {}
    for cell, a in estimates[0].items():
        b, values = estimates[1][cell], differences.get(cell)
        reason = f"{a.reason} (in a)" if a.reason else f"{b.reason} (in b)" if b.reason else ""
        gap = Outcome(difference(a.value, b.value), reason)
        limits = limited(pair[0], cell, gap, values, expansion, plan, scarce.get(cell), paired=True)
        p_value = math.nan
        if expansion is not None and values is not None and not math.isnan(limits.low):
            p_value = expansion.p_value(values)
        found[cell] = Comparison(**vars(limits), a=a.value, b=b.value, p_value=p_value)
    return found


@contextmanager
def _naming(name: str) -> Iterator[None]:
    """Errors about `y_pred` say which of the two they mean."""
    try:
        yield
    except InputError as error:
        error.args = (str(error).replace("y_pred", f"y_pred_{name}"),)
        raise
