"""The chance G of staying uncensored, by which the rows that were observed are weighted up."""

from typing import Any

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.weights import checked_weights
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.kinds.survival.kaplan_meier import StepCurve
from lossary.catalog.kinds.survival.truth import checked
from lossary.losses.facts import Floats


def censoring_of(given: Any) -> StepCurve:
    """What `censoring=` takes: a truth, or a pair of a truth and its weights."""
    if isinstance(given, StepCurve):
        return given
    truth, weights = given if isinstance(given, tuple) and len(given) == 2 else (given, None)
    y = checked(truth, "censoring")
    if not len(y):
        raise ValueError("it has no rows.")
    if weights is not None:
        weights = checked_weights(weights, len(y), "its weights", "its truth")
    return _reverse_kaplan_meier(y, weights)


def from_training(y: Array, weights: Floats | None) -> dict[str, Any]:
    return {"censoring": _reverse_kaplan_meier(y, weights)}


def uncensored(rows: Rows, censoring: StepCurve | None) -> StepCurve:
    """G as it was given, or else that of the rows themselves."""
    return _reverse_kaplan_meier(rows.y, rows.weights) if censoring is None else censoring


def _reverse_kaplan_meier(y: Array, weights: Floats | None) -> StepCurve:
    return StepCurve.of(y[:, 0], y[:, 1], weights, reverse=True)
