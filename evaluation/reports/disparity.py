"""Each group of a report against one of them, as a difference and as a ratio."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from lossary.adapters.columns.classes import format_labels
from lossary.catalog.measures.measure import PARTS
from lossary.catalog.scoring.groups import Key
from lossary.evaluation.reports.group_table import GroupTable
from lossary.evaluation.tables.table import as_columns
from lossary.losses.errors import InputError, Option, warn
from lossary.losses.stored import public

if TYPE_CHECKING:
    from lossary.evaluation.reports.report_table import Report

_OWN_COLUMNS = ("reference", "difference", "ratio", "ratio_low", "ratio_high")
_SHARED_CLUSTERS = (
    "Some clusters may have rows in several groups. These intervals take the groups to be "
    "independent, so they are too wide if a cluster's groups move together, and else too narrow."
)


@public
class Disparity(GroupTable):
    """The lines of a `Report`, each beside that of the group `reference`.

    `difference` is `value` minus `reference`, between `low` and `high`. `ratio` is their quotient,
    between `ratio_low` and `ratio_high`; it is NaN for negative values or a reference of 0.
    """

    def __init__(
        self, columns: dict[str, list[Any]], by: tuple[str, ...], reference: Any, notes: list[str]
    ) -> None:
        self._columns, self.by, self.reference, self._own_notes = columns, by, reference, notes

    def _about(self) -> dict[str, Any]:
        return {"reference": self.reference, "notes": self._own_notes}

    def _notes(self) -> list[str]:
        return list(self._own_notes)

    def _header(self) -> list[str]:
        return [name for name in self._columns if name not in ("reference", "reason")]


class _Estimate(NamedTuple):
    value: float
    below: float
    """How far its interval reaches down."""
    above: float

    @classmethod
    def of(cls, line: Mapping[str, Any]) -> "_Estimate":
        value, low, high = line["value"], line.get("low", math.nan), line.get("high", math.nan)
        return cls(value, max(value - low, 0), max(high - value, 0))  # max keeps a leading NaN


def disparity_of(report: "Report", reference: Any) -> Disparity:
    if not report.by:
        raise InputError("A disparity compares groups. Make the report with ", Option("by"), ".")
    lines = list(report)
    groups = [tuple(line[name] for name in report.by) for line in lines]
    chosen = _reference(reference, report.by, dict(zip(groups, report["weight"], strict=True)))
    cell = ["measure", *(name for name in PARTS if name in report.columns)]
    bases = {
        tuple(line[name] for name in cell): line
        for group, line in zip(groups, lines, strict=True)
        if group == chosen
    }
    by = tuple(f"by_{name}" if name in _OWN_COLUMNS else name for name in report.by)
    compared = [
        dict(zip(by, group, strict=True))
        | {name: line[name] for name in (*cell, "rows", "value")}
        | _against(line, bases[tuple(line[name] for name in cell)])
        for group, line in zip(groups, lines, strict=True)
    ]
    label = chosen if len(chosen) > 1 else chosen[0]
    notes = [f"Against {label!r}."]
    if report.level is None:
        notes.append("For intervals, make the report with ci=0.95.")
    else:
        notes.append(f"{100 * report.level:g}% intervals, from each group's by {report.method}.")
        if report._shares_clusters:
            warn(_SHARED_CLUSTERS)
            notes.append(_SHARED_CLUSTERS)
    return Disparity(as_columns(compared), by, label, [*notes, *report._caveats()])


def _reference(given: Any, by: tuple[str, ...], weights: Mapping[Key, float]) -> Key:
    if given is None:
        return max(weights, key=weights.__getitem__)
    if isinstance(given, Mapping):
        wanted = [tuple(given[name] for name in by)] if given.keys() == set(by) else []
    else:
        wanted = [(given,), tuple(given) if isinstance(given, list | tuple) else ()]
    for key in (key for key in weights if key in wanted):
        return key
    known = format_labels(key if len(key) > 1 else key[0] for key in weights)
    raise InputError(Option("reference", given, repr(given)), f" is not among the groups {known}.")


def _against(line: Mapping[str, Any], base: Mapping[str, Any]) -> dict[str, Any]:
    """The limits recover each side's variances from its own interval, which may be lopsided."""
    a, b = _Estimate.of(line), _Estimate.of(base)
    if line is base:  # it equals itself in every sample
        a = b = _Estimate(a.value, 0, 0)
    gap, has_ratio = a.value - b.value, a.value >= 0 and 0 < b.value < math.inf
    found = {"reference": b.value, "difference": gap}
    if "low" in line:
        found["low"] = gap - math.hypot(a.below, b.above)
        found["high"] = gap + math.hypot(a.above, b.below)
    found["ratio"] = ratio = a.value / b.value if has_ratio else math.nan
    if "low" in line:
        own, other = (_Estimate(*(x / b.value for x in e)) if has_ratio else e for e in (a, b))
        limits = _limits_of_ratio(own, other) if has_ratio else (ratio, ratio)
        found["ratio_low"], found["ratio_high"] = limits
    theirs = base["reason"] and f"in the reference, {base['reason']}"
    return found | {"reason": line["reason"] or theirs}


def _limits_of_ratio(a: _Estimate, b: _Estimate) -> tuple[float, float]:
    """The ratios r at which the interval of a - r·b just reaches 0, in units where b is 1."""

    def root(of_a: float, of_b: float) -> float:
        """Of the quadratic (a - r)² = of_a² + r²·of_b², the square root of its discriminant."""
        return math.sqrt(max((a.value * of_b) ** 2 + of_a**2 * (1 - of_b**2), 0))

    if not all(map(math.isfinite, (*a, *b))):
        return math.nan, math.nan
    low = 0.0 if a.below <= a.value * (1 + 1e-12) else math.nan
    if a.below < a.value:
        low = (a.value**2 - a.below**2) / (a.value + root(a.below, b.above))
    return low, (a.value + root(a.above, b.below)) / (1 - b.below**2) if b.below < 1 else math.inf
