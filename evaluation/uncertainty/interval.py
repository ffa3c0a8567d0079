"""Confidence intervals for any measure."""

import dataclasses
import math
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

from lossary.adapters.display.tables import cell_text, plain
from lossary.catalog.registry.specs import resolve_all
from lossary.catalog.score import Measures, as_asked
from lossary.catalog.scoring.options import split_options
from lossary.catalog.scoring.scoring import Scoring, prepare
from lossary.catalog.scoring.tally import Outcome, category_of
from lossary.evaluation.folds.combine import error_bound
from lossary.evaluation.uncertainty.bootstrap import (
    Cell,
    Plan,
    cell_name,
    cells_of,
    check_size,
    clustered,
    plan_of,
    resampled,
    units_of,
)
from lossary.evaluation.uncertainty.expansion import Expansion, expansion_of
from lossary.evaluation.uncertainty.scarce_classes import scarce_classes
from lossary.losses.errors import warn
from lossary.losses.facts import Floats
from lossary.losses.stored import public

_ROUNDING = 1e-9


@public
@dataclasses.dataclass(frozen=True, kw_only=True, repr=False)
class Interval:
    """A measure's `estimate`, between the confidence limits `low` and `high`."""

    measure: str
    estimate: float
    low: float
    high: float
    level: float
    method: str
    resamples: int
    undefined_resamples: int = 0
    """The resamples in which the measure had no value. The limits come from the others."""
    reason: str = ""
    """Why a number is not finite or the limits cannot be taken at face value; else empty."""

    def _headline(self) -> str:
        low, high = cell_text(self.low), cell_text(self.high)
        return f"{cell_text(self.estimate)}, {100 * self.level:g}% interval {low} to {high}"

    def __repr__(self) -> str:
        caveat = f"; it {self.reason}" if self.reason else ""
        return plain(f"{self.measure}: {self._headline()} ({self.method}{caveat})")


Result = TypeVar("Result", bound=Interval)


def interval(
    measure: Measures,
    y_true: Any,
    y_pred: Any,
    *,
    weights: Any = None,
    clusters: Any = None,
    level: float = 0.95,
    resamples: int = 1000,
    rng: int | np.random.Generator | None = None,
    **options: Any,
) -> Any:
    """A bootstrap `Interval` wherever `score` gives a number. It takes the options of `score`.

    Weights are sampling weights: a row is one observation, however much it weighs. Rows are taken
    to be independent, unless `clusters` labels those that belong together, such as one patient's.

    >>> found = interval("mae", [0] * 100, range(100), rng=0)
    >>> found.estimate, round(found.low), round(found.high)
    (49.5, 44, 55)
    """
    chosen, parameters = split_options(options)
    plan = plan_of(level, resamples, rng)
    scoring = prepare(resolve_all(measure, parameters, chosen), y_true, y_pred, weights, chosen)
    plan = clustered(plan, clusters, scoring, y_true=y_true, y_pred=y_pred, weights=weights)
    tally = scoring.tally()
    tally.check()
    found = intervals_of(scoring, cells_of(tally.outcomes(chosen)), plan)
    return as_asked(measure, warn_and_unwrap(found))


def intervals_of(
    scoring: Scoring, estimates: Mapping[Cell, Outcome], plan: Plan
) -> dict[Cell, Interval]:
    """The interval of each estimate, from rows that have been tallied. Nothing warns here."""
    check_size(plan, len(estimates))
    values: dict[Cell, Floats] = {}
    scarce: dict[Cell, str] = {}
    expansion = None
    if scoring.size and len((units := units_of(scoring, plan)).weights) > 1:
        (values,), expansion = resampled([scoring], units, plan), expansion_of(units.weights)
        scarce = scarce_classes(scoring, units, estimates)
    return {
        cell: limited(scoring, cell, estimate, values.get(cell), expansion, plan, scarce.get(cell))
        for cell, estimate in estimates.items()
    }


def limited(
    scoring: Scoring,
    cell: Cell,
    estimate: Outcome,
    values: Floats | None,
    expansion: Expansion | None,
    plan: Plan,
    scarce: str | None,
    paired: bool = False,
) -> Interval:
    """The interval from a cell's resampled `values`, which are None if it was never defined.

    `scarce` names a class of which it has too few rows.
    """
    ordered = np.empty(0) if values is None else np.sort(values[~np.isnan(values)])
    gaps = 0 if expansion is None else plan.resamples - len(ordered)
    low = high = math.nan
    if math.isnan(estimate.value):
        reason = estimate.reason
    elif expansion is None:
        reason = f"has no interval, because only one {_unit(plan)} has weight"
    elif not len(ordered):
        reason = "has no interval, because it is undefined in every resample"
    else:
        rank = expansion.rank(plan.level, len(ordered))
        low, high = float(ordered[max(rank, 1) - 1]), float(ordered[-max(rank, 1)])
        largest = scoring.measures[cell[0]].aggregation == "max"
        alike = paired and low == high == 0  # two predictions may well score exactly the same
        flat = math.isclose(low, high, rel_tol=1e-13) and not alike
        reason = estimate.reason or "; it ".join(_caveats(gaps, largest, not rank, flat, plan))
        if scarce and not reason and not alike:
            reason = f"rests on few {_unit(plan)}s of {scarce}, so its interval may be too narrow"
        reason = reason or binning_caveat(error_bound(estimate.value), low, high)
    return Interval(
        measure=cell_name(cell),
        estimate=estimate.value,
        low=low,
        high=high,
        level=plan.level,
        method=f"{'paired ' * paired}expanded percentile bootstrap of {_unit(plan)}s",
        resamples=plan.resamples,
        undefined_resamples=gaps,
        reason=reason,
    )


def _caveats(gaps: int, largest: bool, cut_short: bool, flat: bool, plan: Plan) -> Iterator[str]:
    if gaps:
        yield (
            f"is undefined in {gaps:,} of {plan.resamples:,} resamples, "
            "and its interval comes from the others"
        )
    if largest:
        yield "is a maximum, which no resample can exceed, so its interval is unreliable"
    elif cut_short:
        yield f"has too few {_unit(plan)}s or resamples, so its interval is too narrow"
    elif flat:
        yield "is the same in nearly every resample, so its interval hides the uncertainty"


def binning_caveat(bound: float, low: float, high: float) -> str:
    """An interval leaves out the error of binning, which matters from a tenth of its width."""
    if bound <= max((high - low) / 10, _ROUNDING):
        return ""
    return "has too few bins: their error is large beside its interval, which leaves that out"


def _unit(plan: Plan) -> str:
    return "row" if plan.clusters is None else "cluster"


def warn_and_unwrap(found: Mapping[Cell, Result]) -> dict[str, Any]:
    """The results in the shape of `score`'s, with at most one warning for each measure."""
    results: dict[str, Any] = {}
    doubtful: dict[str, list[Result]] = {}
    for (key, label), each in found.items():
        if label is None:
            results[key] = each
        else:
            results.setdefault(key, {})[label] = each
        if each.reason:
            doubtful.setdefault(key, []).append(each)
    for first, *others in doubtful.values():
        more = f" See also the .reason of {len(others):,} more." if others else ""
        warn(f"{first.measure} {first.reason}.{more}", category_of(first.reason))
    return results
