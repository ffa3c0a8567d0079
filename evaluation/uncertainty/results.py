"""Intervals and comparisons as users get them."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from lossary.adapters.display.tables import cell_text, plain
from lossary.catalog.scoring.tally import Outcome, category_of, status_of
from lossary.losses.errors import Message, warn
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
    """0 where the method draws none."""
    undefined_resamples: int = 0
    """The resamples in which the measure had no value. The limits come from the others."""
    reason: str = ""
    """Why a number is not finite or the limits cannot be taken at face value; else empty."""
    standard_error: float = dataclasses.field(default=math.nan, compare=False)
    """The estimate's standard deviation over samples. The limits need not be symmetric."""
    dof: float = dataclasses.field(default=math.nan, compare=False)
    """The degrees of freedom of the standard error."""

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "reason": str(self.reason)}  # it may be a private Message

    def _headline(self) -> str:
        low, high = cell_text(self.low), cell_text(self.high)
        return f"{cell_text(self.estimate)}, {100 * self.level:g}% interval {low} to {high}"

    def __repr__(self) -> str:
        caveat = f"; it {self.reason}" if self.reason else ""
        return plain(f"{self.measure}: {self._headline()} ({self.method}{caveat})")


@public
@dataclasses.dataclass(frozen=True, kw_only=True, repr=False)
class Comparison(Interval):
    """The difference `a` minus `b` as an interval, and the two-sided `p_value` of no difference."""

    a: float
    b: float
    p_value: float

    def _headline(self) -> str:
        return f"a - b = {super()._headline()}, p = {self.p_value:.2g}"


class Limits(NamedTuple):
    """What a method finds for one number. The p-value is that of the number being 0."""

    low: float = math.nan
    high: float = math.nan
    standard_error: float = math.nan
    dof: float = math.nan
    p_value: float = math.nan
    reason: str = ""
    undefined_resamples: int = 0


def no_limits(estimate: Outcome, unit: str) -> Limits:
    """Where fewer than two rows or clusters have weight."""
    lone = f"has no interval, because only one {unit} has weight"
    return Limits(reason=estimate.reason if math.isnan(estimate.value) else lone)


def binning_caveat(bound: float, low: float, high: float) -> str:
    """An interval leaves out the error of binning, which matters from a tenth of its width."""
    if bound <= max((high - low) / 10, _ROUNDING):
        return ""
    return "has too few bins: their error is large beside its interval, which leaves that out"


Result = TypeVar("Result", bound=Interval)


def warn_and_unwrap(found: Mapping[tuple[str, Any], Result]) -> dict[str, Any]:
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
        warn(
            Message(f"{first.measure} ", first.reason, f".{more}"),
            category_of("undefined" if first.undefined_resamples else status_of([first.estimate])),
        )
    return results
