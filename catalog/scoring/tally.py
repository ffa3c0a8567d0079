"""The summaries of some rows for several measures, and the values that they finish to."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from lossary.adapters.columns.classes import UNSEEN, format_labels
from lossary.adapters.columns.missing import warn_of_dropped
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.rows import Reading
from lossary.catalog.measures.define import Bounded, PerClass, Undefined
from lossary.catalog.measures.measure import Measure
from lossary.catalog.summaries.base import Summary
from lossary.losses.errors import (
    InputError,
    LossaryWarning,
    Message,
    Option,
    UndefinedMeasureWarning,
    warn,
)
from lossary.losses.stored import record

Status = Literal["finite", "infinite", "undefined"]

_LEAST_WEIGHT = 1e-300


@record
class TargetTally(NamedTuple):
    """The summaries of one target, for the measures that read it in one way."""

    keys: tuple[str, ...]
    target: Any
    reading: Reading
    width: int
    """The number of columns in the prediction."""
    weight: float
    summaries: dict[str, list[Summary]]
    """Empty where the rows have no weight."""


@record
class Outcome(NamedTuple):
    """A float, or a mapping per class or target; and why it is not finite, if it is not."""

    value: Any
    reason: str = ""

    @property
    def status(self) -> Status:
        """That of its worst number."""
        return status_of([self.value])


def status_of(values: Iterable[Any]) -> Status:
    """The worst status among numbers, and mappings of them."""
    numbers = [
        number
        for value in values
        for number in (value.values() if isinstance(value, Mapping) else [value])
    ]
    if any(map(math.isnan, numbers)):
        return "undefined"
    return "infinite" if any(map(math.isinf, numbers)) else "finite"


def category_of(status: Status) -> type[LossaryWarning]:
    return UndefinedMeasureWarning if status == "undefined" else LossaryWarning


@record
class Tally(NamedTuple):
    measures: dict[str, Measure]
    pieces: list[TargetTally]
    rows: int
    dropped: int = 0

    @property
    def weight(self) -> float:
        return self.pieces[0].weight

    def outcomes(self, options: Options) -> dict[str, Outcome]:
        """Finish every measure. Nothing warns here; see `warn_and_unwrap`."""
        found: dict[str, dict[Any, Outcome]] = {key: {} for key in self.measures}
        for piece in self.pieces:
            for key in piece.keys:
                summaries = piece.summaries.get(key)
                found[key][piece.target] = finished(
                    self.measures[key], summaries, options.undefined
                )
        return {
            key: each[None] if None in each else _over_targets(each, options.per_target)
            for key, each in found.items()
        }

    def results(self, options: Options) -> dict[str, Any]:
        """The values, after the errors and warnings that a caller of `score` gets."""
        self.check()
        return warn_and_unwrap(self.outcomes(options))

    def check(self) -> None:
        """Refuse rows that have no weight, and report those that were dropped."""
        if not self.weight:
            raise InputError("All weights are zero, so no row counts.")
        if self.weight < _LEAST_WEIGHT:
            raise InputError("The weights are too small to keep their digits. Scale them up.")
        warn_of_dropped(self.dropped, self.rows)


def warn_and_unwrap(outcomes: Mapping[str, Outcome]) -> dict[str, Any]:
    """The values, with a warning for each that is not finite."""
    for key, outcome in outcomes.items():
        if outcome.reason:
            warn(f"{key} " + outcome.reason + ".", category_of(outcome.status))
    return {key: outcome.value for key, outcome in outcomes.items()}


def finished(
    measure: Measure, summaries: Sequence[Summary] | None, undefined: float | None = None
) -> Outcome:
    """One measure's value. Its reason reads on from the measure's name."""
    try:
        if summaries is None:
            raise Undefined("the rows have no weight")
        value = measure._finish(*summaries, **measure.params)
        if type(value) is PerClass:
            return _over_classes(value, undefined)
        if math.isnan(value):
            raise Undefined("its arithmetic gave NaN on these rows")
    except Undefined as why:
        if undefined is not None:
            return Outcome(float(undefined))
        return Outcome(math.nan, f"is undefined because {why}")
    reason = "is infinite, or too large for a float" if math.isinf(value) else ""
    return Outcome(float(value) if isinstance(value, np.generic | int) else value, reason)


def _over_classes(parts: PerClass, undefined: float | None) -> Outcome:
    labels, values, shares, why, errors = parts
    counted = [
        number
        for number, label in enumerate(labels)
        if (label is not UNSEEN if shares is None else shares[number] > 0)
    ]
    if not counted:
        raise Undefined(why)
    labels, values, reason = [labels[number] for number in counted], values[counted], ""
    if (lacking := np.isnan(values)).any():
        if undefined is None:
            named = format_labels(
                label for label, lacks in zip(labels, lacking, strict=True) if lacks
            )
            which = "class" if lacking.sum() == 1 else "classes"
            reason = Message(
                f"is undefined for the {which} {named} because {why}; ",
                Option("undefined"),
                " sets a value",
            )
        else:
            values = np.where(lacking, undefined, values)
    bounds = None if errors is None else np.nan_to_num(errors[counted])
    if shares is None:
        each = values.tolist() if bounds is None else map(Bounded, values, bounds)
        return Outcome(dict(zip(labels, each, strict=True)), reason)
    mean = float(np.average(values, weights=shares[counted]))
    if bounds is not None:
        mean = Bounded(mean, np.average(bounds, weights=shares[counted]))
    return Outcome(mean, reason)


def _over_targets(outcomes: dict[Any, Outcome], per_target: bool) -> Outcome:
    reasons = (
        each.reason + f" (target {name!r})" for name, each in outcomes.items() if each.reason
    )
    values = {name: outcome.value for name, outcome in outcomes.items()}
    return Outcome(values if per_target else sum(values.values()) / len(values), next(reasons, ""))
