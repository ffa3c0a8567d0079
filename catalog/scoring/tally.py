"""The summaries of some rows for several measures, and the values that they finish to."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np

from lossary.adapters.columns.classes import UNSEEN, format_labels
from lossary.adapters.columns.missing import warn_of_dropped
from lossary.catalog.kinds.options import SKIP, IfUndefined, Options, stand_in
from lossary.catalog.kinds.rows import Reading
from lossary.catalog.measures.define import (
    Bounded,
    Incomplete,
    PerClass,
    PerUnit,
    Undefined,
    aggregated,
)
from lossary.catalog.measures.measure import Aggregation, Measure
from lossary.catalog.summaries.base import Sum, Summary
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
_INFINITE = "is infinite, or too large for a float"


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
class Skipped(NamedTuple):
    """What `undefined="skip"` left out of an average."""

    number: int
    nouns: tuple[str, str]
    """For one and for several."""
    why: str

    def counted(self) -> str:
        return f"{self.number:,} {self.nouns[self.number > 1]}"


@record
class Outcome(NamedTuple):
    """A float, or a mapping per class or target; and why it is not finite, if it is not."""

    value: Any
    reason: str = ""
    skipped: Skipped | None = None
    weight: float | None = None
    """The weight behind a mean, where that need not be the weight of all the rows."""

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

    def with_summaries(self, change: Callable[[Any], Summary]) -> "Tally":
        """With each summary changed, once however many measures share it."""
        changed = cache(change)
        pieces = [
            each._replace(summaries={k: [*map(changed, x)] for k, x in each.summaries.items()})
            for each in self.pieces
        ]
        return self._replace(pieces=pieces)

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
            key: each[None] if None in each else _over_targets(each, options)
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
    """The values, with a warning for each that is not finite or leaves something out."""
    values = {}
    for key, outcome in outcomes.items():
        if outcome.skipped:
            warn_of_skipped([{key: outcome}])
        if outcome.reason:
            warn(f"{key} " + outcome.reason + ".", category_of(outcome.status))
        values[key] = outcome.value
    return values


def warn_of_skipped(parts: Iterable[Mapping[str, Outcome]], among: str = "") -> None:
    """Report what was left out of all the parts, which are `among`, such as "the folds"."""
    found: dict[str, list[Skipped]] = {}
    for outcomes in parts:
        for key, outcome in outcomes.items():
            if outcome.skipped:
                found.setdefault(key, []).append(outcome.skipped)
    for key, own in found.items():
        total = own[0]._replace(number=sum(each.number for each in own))
        where = f", counted over {among}," if among else ""
        warn(f"{key} leaves out {total.counted()}{where} without a value, because {total.why}.")


def finished(
    measure: Measure, summaries: Sequence[Summary] | None, undefined: IfUndefined = None
) -> Outcome:
    """One measure's value. Its reason reads on from the measure's name."""
    try:
        if summaries is None:
            raise Undefined("the rows have no weight")
        value = measure._finish(*summaries, **measure.params)
        if type(value) is PerClass:
            return _over_classes(value, undefined)
        if type(value) is PerUnit:
            return _over_units(value, measure.aggregation, undefined)
        if type(value) is Incomplete:
            return _among_the_rest(value, undefined)
        if math.isnan(value):
            raise Undefined("its arithmetic gave NaN on these rows")
    except Undefined as why:
        if (instead := stand_in(undefined)) is not None:
            return Outcome(instead)
        return Outcome(math.nan, f"is undefined because {why}")
    reason = _INFINITE if math.isinf(value) else ""
    return Outcome(float(value) if isinstance(value, np.generic | int) else value, reason)


def _among_the_rest(groups: Incomplete, undefined: IfUndefined) -> Outcome:
    rest, lacking, why, nouns = groups
    if (instead := stand_in(undefined)) is not None:
        return Outcome(instead)
    if undefined == SKIP and not math.isnan(rest):
        return Outcome(rest, skipped=Skipped(len(lacking), nouns, why))
    reason = (
        f"is undefined for the {nouns[len(lacking) > 1]} {format_labels(lacking)} because {why}"
    )
    advice = Message("; ", Option("undefined", SKIP), " compares the others")
    return Outcome(math.nan, reason if math.isnan(rest) else reason + advice)


def _over_units(units: PerUnit, aggregation: Aggregation, undefined: IfUndefined) -> Outcome:
    total, weight, lacking, lacking_weight, why, nouns = units
    skipped = Skipped(lacking, nouns, why) if lacking else None
    if skipped and undefined is None:
        reason = Message(
            f"is undefined for {skipped.counted()} because {why}; ",
            Option("undefined", SKIP),
            f" leaves such {nouns[1]} out, and a number stands in for them",
        )
        return Outcome(math.nan, reason, weight=weight + lacking_weight)
    if skipped and (instead := stand_in(undefined)) is not None:
        total, weight, skipped = total + instead * lacking_weight, weight + lacking_weight, None
    if not weight:
        return Outcome(math.nan, f"is undefined for every {nouns[0]} because {why}", skipped, 0.0)
    value = aggregated(Sum(total, weight), aggregation)
    return Outcome(value, _INFINITE if math.isinf(value) else "", skipped, weight)


def _over_classes(parts: PerClass, undefined: IfUndefined) -> Outcome:
    labels, values, shares, why, errors, _ = parts
    counted = [
        number
        for number, label in enumerate(labels)
        if (label is not UNSEEN if shares is None else shares[number] > 0)
    ]
    skipped = None
    if undefined == SKIP and shares is not None:
        valued = [number for number in counted if not math.isnan(values[number])]
        if len(valued) < len(counted):
            counted, skipped = valued, Skipped(len(counted) - len(valued), parts.nouns, why)
    if not counted:
        raise Undefined(why)
    labels, values, reason = [labels[number] for number in counted], values[counted], ""
    if (lacking := np.isnan(values)).any():
        if (instead := stand_in(undefined)) is None:
            named = format_labels(
                label for label, lacks in zip(labels, lacking, strict=True) if lacks
            )
            which = parts.nouns[int(lacking.sum() > 1)]
            reason = Message(
                f"is undefined for the {which} {named} because {why}; ",
                Option("undefined"),
                " sets a value" + ', or with "skip" averages the rest' * (shares is not None),
            )
        else:
            values = np.where(lacking, instead, values)
    bounds = None if errors is None else np.nan_to_num(errors[counted])
    if shares is None:
        each = values.tolist() if bounds is None else map(Bounded, values, bounds)
        return Outcome(dict(zip(labels, each, strict=True)), reason)
    mean = float(np.average(values, weights=shares[counted]))
    if bounds is not None:
        mean = Bounded(mean, np.average(bounds, weights=shares[counted]))
    return Outcome(mean, reason, skipped)


def _over_targets(outcomes: dict[Any, Outcome], options: Options) -> Outcome:
    reasons = (
        each.reason + f" (target {name!r})" for name, each in outcomes.items() if each.reason
    )
    values = {name: outcome.value for name, outcome in outcomes.items()}
    own = [each.skipped for each in outcomes.values() if each.skipped]
    skipped = own[0]._replace(number=sum(each.number for each in own)) if own else None
    value = values if options.per_target else sum(values.values()) / len(values)
    return Outcome(value, next(reasons, ""), skipped)
