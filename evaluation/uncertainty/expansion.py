"""From resampled values to limits and p-values, allowing for few rows or unequal weights."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lossary.catalog.measures.measure import Measure
from lossary.catalog.scoring.tally import Outcome
from lossary.evaluation.folds.combine import error_bound
from lossary.evaluation.uncertainty.analytic.linearise import has_score_limits
from lossary.evaluation.uncertainty.draws import DrawnUnits
from lossary.evaluation.uncertainty.results import Limits, binning_caveat
from lossary.evaluation.uncertainty.spec import IntervalSpec
from lossary.losses.errors import Message, Option
from lossary.losses.facts import Floats

_ENOUGH_DOF = 5
_OFF_CENTRE = 0.3  # standard errors


class Expansion(NamedTuple):
    """How to widen a percentile interval, as Student's t widens a normal one.

    With n equal weights, `dof` is n - 1 and `stretch` is √(n / (n - 1)).
    """

    dof: float
    stretch: float

    def rank(self, level: float, resamples: int) -> int:
        """Each limit's place among the sorted values, from its end; 0 if it lies beyond them."""
        from scipy.special import ndtr, stdtrit

        tail = ndtr(self.stretch * stdtrit(self.dof, (1 - level) / 2))
        return math.floor(float(tail) * (resamples + 1))

    def p_value(self, values: Floats) -> float:
        """One minus the level at which the interval from these values just reaches 0."""
        from scipy.special import ndtri, stdtr

        beyond = min(np.count_nonzero(values <= 0), np.count_nonzero(values >= 0))
        quantile = float(ndtri((beyond + 1) / (len(values) + 1)))
        if not beyond:  # 0 is further from the middle than any resample, by a known factor
            nearest, middle = np.abs(values).min(), np.median(np.abs(values))
            quantile *= middle / (middle - nearest) if nearest < middle < math.inf else 1
        both_tails = 2 * float(stdtr(self.dof, quantile / self.stretch))
        return min(max(both_tails, 2 / (len(values) + 1)), 1.0)


def expansion_of(units: DrawnUnits) -> Expansion:
    """For these rows or clusters.

    A weighted mean is as precise as a plain one of (Σw)²/Σw² rows. Its variance, a sum weighted by
    w², is known less well than that: to (Σw²)²/Σw⁴ degrees of freedom, by Satterthwaite's rule.
    Draws within strata need no stretch, and each stratum costs a degree of freedom.
    """
    squares = np.square(units.weights / units.weights.sum())
    effective = max(float(1 / squares.sum()), 2)
    of_variance = float(1 / np.square(squares / squares.sum()).sum())
    dof = max(of_variance - 1, min(effective - 1, _ENOUGH_DOF))
    if units.strata is not None:
        return Expansion(min(dof, max(len(squares) - len(units.strata.sizes), 1)), 1.0)
    return Expansion(dof, math.sqrt(effective / (effective - 1)))


def percentile_limits(
    measure: Measure,
    estimate: Outcome,
    values: Floats | None,
    expansion: Expansion,
    spec: IntervalSpec,
    scarce: str | None,
    paired: bool,
) -> Limits:
    """From a number's resampled `values`, which are None if it was never defined.

    `scarce` names a class of which it has too few rows.
    """
    ordered = np.empty(0) if values is None else np.sort(values[~np.isnan(values)])
    undefined = spec.resamples - len(ordered)
    if math.isnan(estimate.value):
        return Limits(reason=estimate.reason, undefined_resamples=undefined)
    if not len(ordered):
        reason = "has no interval, because it is undefined in every resample"
        return Limits(reason=reason, undefined_resamples=undefined)
    rank = expansion.rank(spec.level, len(ordered))
    low, high = float(ordered[max(rank, 1) - 1]), float(ordered[-max(rank, 1)])
    alike = paired and low == high == 0  # two predictions may well score exactly the same
    flat = math.isclose(low, high, rel_tol=1e-13) and not alike
    caveats = _caveats(undefined, measure.aggregation == "max", not rank, flat, spec)
    reason = estimate.reason or "; it ".join(caveats)
    if not reason and _shows_bias(measure, estimate.value, ordered, (low, high), paired):
        reason = measure._bias
    if scarce and not reason and not alike:
        reason = f"rests on few {spec.units} of {scarce}, so its interval may be too narrow"
    if (scarce or flat) and not paired and has_score_limits(measure):
        reason = Message(reason, "; ", Option("method", "analytic"), " allows for that")
    reason = reason or binning_caveat(error_bound(estimate.value), low, high)
    with np.errstate(all="ignore"):
        error = expansion.stretch * float(ordered.std(ddof=1)) if len(ordered) > 1 else math.nan
    p_value = expansion.p_value(ordered) if paired else math.nan
    return Limits(low, high, error, expansion.dof, p_value, reason, undefined)


def _shows_bias(
    measure: Measure, value: float, ordered: Floats, limits: tuple[float, float], paired: bool
) -> bool:
    """Whether the resamples are off centre; or, for a gap between groups, near to no gap."""
    if not measure._bias:
        return False
    if abs(np.median(ordered) - value) > _OFF_CENTRE * ordered.std():
        return True
    if paired or not measure._grouping or (best := measure.about.best) is None:
        return False
    return min(abs(limit - best) for limit in limits) < (limits[1] - limits[0]) / 3


def undefined_in(how_many: str) -> str:
    return f"is undefined in {how_many} resamples, and its interval comes from the others"


def _caveats(
    undefined: int, largest: bool, cut_short: bool, flat: bool, spec: IntervalSpec
) -> Iterator[str]:
    if undefined:
        yield undefined_in(f"{undefined:,} of {spec.resamples:,}")
    if largest:
        yield "is a maximum, which no resample can exceed, so its interval is unreliable"
    elif cut_short:
        yield f"has too few {spec.units} or resamples, so its interval is too narrow"
    elif flat:
        yield "is the same in nearly every resample, so its interval hides the uncertainty"
