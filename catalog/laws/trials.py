"""Seeded rows on which to try a measure, fitted to what it reads."""

import itertools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.catalog.kinds.base import Kind, kind_named
from lossary.catalog.kinds.of_classes import OfClasses
from lossary.catalog.measures.measure import Measure
from lossary.catalog.score import score
from lossary.losses.facts import Domain, Floats

_ROWS = 40
_AVERAGES = ("macro", "micro", "weighted", "per_class")


class Broken(Exception):
    """A law does not hold. The text is the evidence."""


class Case(NamedTuple):
    y: Array
    pred: Array
    weights: Floats | None = None
    groups: Array | None = None
    """For a measure that compares groups. Without them, two groups have these same rows."""

    def take(self, rows: Array | slice) -> "Case":
        weights, groups = (None if each is None else each[rows].copy() for each in self[2:])
        return Case(self.y[rows].copy(), self.pred[rows].copy(), weights, groups)


class LawTrial(NamedTuple):
    """A measure with all its parameters set, and the shape of the data to try it on."""

    measure: Measure
    width: int
    """The number of classes or, for a numeric target, of predicted columns."""

    def __str__(self) -> str:
        if self.classifies:
            return f"{self.measure!r} on {self.width} classes"
        return f"{self.measure!r} on {self.kind.name} predictions"

    @property
    def kind(self) -> Kind:
        """A bare function is tried on numbers."""
        return kind_named(self.measure.prediction or "point").for_parameters(self.measure.params)

    @property
    def classifies(self) -> bool:
        return isinstance(self.kind, OfClasses)

    @property
    def options(self) -> dict[str, Any]:
        return {"classes": list(range(self.width))} if self.classifies else self.kind.trial_options

    def keywords(self, case: Case) -> dict[str, Any]:
        """The columns beside the truth and the prediction."""
        grouping = self.measure._grouping
        return {"weights": case.weights} | ({grouping: case.groups} if grouping else {})

    def value(self, case: Case, **options: Any) -> Any:
        if self.measure._grouping and case.groups is None:
            sides, rows = np.divmod(np.arange(2 * len(case.y)), len(case.y))
            case = case.take(rows)._replace(groups=sides)
        case = case.take(slice(None))
        options |= self.keywords(case) | self.options
        return score(self.measure, case.y, case.pred, **options)

    def number(self, case: Case, **options: Any) -> float:
        """The value, or the mean of several; NaN where the measure refuses these rows."""
        try:
            return float(numbers_in(self.value(case, **options)).mean())
        except ValueError:
            return math.nan

    def stated(self, table: Floats) -> Array:
        """A probability for each class, as the kind of prediction that the measure reads."""
        assert isinstance(self.kind, OfClasses)
        return self.kind.from_probabilities(table)

    def levels(self, case: Case) -> Array:
        return self.kind.truth.level(case.y)

    def perfect(self, y: Array) -> Array:
        return self.stated(np.eye(self.width)[y]) if self.classifies else self.columns(y)

    def columns(self, values: Floats) -> Floats:
        """One number for each row, repeated in every column of the prediction."""
        return self.kind.columns(values, self.width)

    def allowed(self, positive: Floats) -> Floats:
        """Positive numbers, moved in order to where both truth and prediction may lie."""
        domains = self.measure._domains()
        low = max((each or Domain()).low for each in domains)
        high = min((each or Domain()).high for each in domains)
        if high == math.inf:
            return max(low, 0) + positive
        return high - (high - low if low > -math.inf else 10) / (1 + positive)

    def cases(self) -> list[Case]:
        """Ordinary rows with whole weights, tied and untied. Those it refuses are left out."""
        rng = np.random.default_rng(0)
        drawn = self.kind.samples(rng, _ROWS, self.width, self.allowed)
        cases = [Case(y, pred, rng.integers(1, 5, _ROWS).astype(float)) for y, pred in drawn]
        if self.measure._grouping:
            cases = [case._replace(groups=rng.integers(3, size=_ROWS)) for case in cases]
        usable, refusals = [], []
        for case in cases:
            try:
                value = self.value(case._replace(weights=None))
            except ValueError as error:
                refusals.append(error)
            else:
                usable += [case] if np.isfinite(numbers_in(value)).any() else []
        if not usable:
            raise refusals[0] if refusals else ValueError("It has no finite value on any of them.")
        return usable


def numbers_in(value: Any) -> Floats:
    """A result, which may be a mapping per class, as an array."""
    return np.array([*value.values()] if isinstance(value, Mapping) else [value], np.float64)


def variants(measure: Measure) -> list[Measure]:
    """The measure with each combination of the choices, such as `average`, that it leaves open."""
    choices = {"average": _AVERAGES} if "average" in measure.params else {}
    choices |= {name: rule for name, rule in measure._accepts.items() if isinstance(rule, tuple)}
    # What a loss says of itself is for two classes.
    names = [name for name in choices if name not in measure._given and not measure.loss]
    found = [measure]
    for values in itertools.product(*(choices[name] for name in names)):
        pairs = zip(names, values, strict=True)
        if changed := {name: value for name, value in pairs if value != measure.params[name]}:
            found.append(measure._with(**changed))
    return found


def trials_of(measures: list[Measure]) -> tuple[list[tuple[LawTrial, list[Case]]], dict[str, str]]:
    """The trials that the measures accept, with their rows; and why they refuse the others."""
    accepted = []
    refused: dict[str, str] = {}
    for measure in measures:
        for width in _widths(measure):
            trial = LawTrial(measure, width)
            try:
                accepted.append((trial, trial.cases()))
            except Exception as error:  # a function for two classes can fail in any way on three
                refused.setdefault(str(trial), f"{type(error).__name__}: {error}")
            else:
                if not trial.classifies:
                    refused.pop(str(trial), None)
                    break
    return accepted, refused


def _widths(measure: Measure) -> tuple[int, ...]:
    return (2,) if measure._needs_two_classes else measure._kind.widths
