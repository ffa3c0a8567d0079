"""A report of one prediction against another: both values, and their difference."""

import copy
from collections.abc import Sequence
from typing import Any

from lossary.evaluation.folds.combine import error_bound
from lossary.evaluation.reports.report_table import Report
from lossary.evaluation.tables.table import OWN_LIMITS, as_columns
from lossary.evaluation.uncertainty.estimation import Estimation
from lossary.evaluation.uncertainty.results import Comparison, Interval


def comparison_fields(found: Comparison, sides: Sequence[Interval] = ()) -> dict[str, Any]:
    """What a line says after its value. `sides` are the two values' own intervals, if wanted."""
    bound = error_bound(found.a) + error_bound(found.b)
    limits = [limit for each in sides for limit in (each.low, each.high)]
    return {
        **({"error_bound": bound} if hasattr(found.a, "error_bound") else {}),
        "against": found.b,
        "difference": found.estimate,
        "low": found.low,
        "high": found.high,
        "p_value": found.p_value,
        **dict(zip(OWN_LIMITS, limits, strict=False)),
    }


def with_comparisons(report: Report, parts: Sequence[Estimation], own_limits: bool) -> Report:
    """`report` has a line for each group, and within it for each number of each of `parts`."""
    sides = [[e.of_side(side) for side in (0, 1) if own_limits and e.of_side] for e in parts]
    added = as_columns(
        [
            comparison_fields(each, [side[group][cell] for side in own])
            for group in parts[0].intervals
            for part, own in zip(parts, sides, strict=True)
            for cell, each in part.intervals[group].items()
            if isinstance(each, Comparison)
        ]
    )
    columns = list(report._columns.items())
    at = report.columns.index("value") + 1
    extended = copy.copy(report)
    extended._columns = dict(columns[:at]) | added | {k: v for k, v in columns if k not in added}
    return extended
