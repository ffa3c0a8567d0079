"""Defining a built-in measure: by its values for rows or for queries, or by what finishes it."""

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, NotRequired, Self, TypedDict, TypeVar, Unpack

import numpy as np

from lossary.adapters.columns.weights import total_weight, weighted_sum
from lossary.catalog.kinds.options import SKIP, IfUndefined, stand_in
from lossary.catalog.measures.builtin import builtin_measure
from lossary.catalog.measures.measure import REQUIRED, Accepts, Aggregation, Direction, Measure
from lossary.catalog.summaries.base import Maximum, Recipe, StoredUnits, Sum, Summary, Terms, sum_of
from lossary.losses.facts import About, Domain, Floats
from lossary.losses.stored import public

Number = TypeVar("Number", float, Floats)
"""Of one summary, or of many groups. There, NaN takes the place of raising `Undefined`."""


class Undefined(Exception):
    """Raised in finishing a measure that has no value. Its text completes "... because"."""


class PerClass(NamedTuple):
    """A value for each class, NaN where it is undefined, and how to average them."""

    labels: Sequence[Any]
    values: Floats
    shares: Floats | None
    """The weight of each class in the average; None asks for a mapping instead."""
    why: str
    """Why a value may be undefined, completing "... for the class 'c' because"."""
    errors: Floats | None = None
    """Where the values are approximate, the error bound of each."""
    nouns: tuple[str, str] = ("class", "classes")


def filled(values: Floats, undefined: IfUndefined) -> Floats:
    """The values of many thresholds or groups, with any stand-in for those that are undefined."""
    instead = stand_in(undefined)
    return values if instead is None else np.where(np.isnan(values), instead, values)


def mean_over_classes(parts: PerClass, undefined: IfUndefined) -> Floats:
    """The average of values and shares that have a last axis of thresholds or groups."""
    assert parts.shares is not None
    values = filled(parts.values, undefined)
    shares = np.where(np.isnan(values), 0, parts.shares) if undefined == SKIP else parts.shares
    means: Floats = np.where(shares > 0, values * shares, 0).sum(axis=0) / shares.sum(axis=0)
    return filled(means, undefined)


class PerUnit(NamedTuple):
    """A weighted mean over rows or queries, of which some may have no value."""

    total: float
    """Σ weight · value, over those that have a value."""
    weight: float
    """Their weight."""
    lacking: int
    """How many have no value."""
    lacking_weight: float
    why: str
    """Completing "... for 3 rows because"."""
    nouns: tuple[str, str] = ("row", "rows")

    @classmethod
    def of(
        cls,
        values: Floats,
        weights: Floats | None,
        why: str,
        nouns: tuple[str, str] = ("row", "rows"),
    ) -> Self:
        """From each one's value, NaN where it has none, and its positive weight."""
        lacks = np.isnan(values)
        weights = np.ones(len(values)) if weights is None else weights
        own = weights[~lacks]
        total, weight = weighted_sum(values[~lacks], own), total_weight(own)
        return cls(total, weight, int(lacks.sum()), float(weights[lacks].sum()), why, nouns)


class Incomplete(NamedTuple):
    """A comparison of groups, of which some have no value."""

    rest: float
    """Its value among the others; NaN if they are too few."""
    lacking: Sequence[Any]
    why: str
    """Completing "... for the group 'g' because"."""
    nouns: tuple[str, str] = ("group", "groups")


@public
class Bounded(float):
    """An approximate result. The exact one is no further from it than `error_bound`."""

    __slots__ = ("error_bound",)
    error_bound: float

    def __new__(cls, value: float, error_bound: float) -> Self:
        made = super().__new__(cls, value)
        made.error_bound = float(error_bound)
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (float(self), self.error_bound)

    def __repr__(self) -> str:
        rounded_up = self.error_bound * 1.005
        return f"{float(self)!r} ± {rounded_up:.3g}"

    def __str__(self) -> str:
        return repr(float(self))


def ratio(numerator: Number, denominator: Number, why: str) -> Number:
    if isinstance(denominator, np.ndarray):
        return numerator / np.where(denominator == 0, math.nan, denominator)
    if denominator == 0:
        raise Undefined(why)
    return float(numerator / denominator)


def aggregated(summary: Sum, aggregation: Aggregation) -> float:
    if aggregation == "sum":
        return summary.total
    return np.sqrt(summary.mean) if aggregation == "rms" else summary.mean


class Facts(TypedDict):
    """What a definition states beside its function, whose keyword-only arguments are parameters.

    `Measure` describes each of these.
    """

    about: About
    prediction: str
    direction: Direction
    accepts: NotRequired[Mapping[str, Accepts]]
    binary: NotRequired[bool]
    takes_scores: NotRequired[bool]
    also_reads: NotRequired[tuple[str, ...]]
    per: NotRequired[str]
    grouping: NotRequired[str]
    whole_weights: NotRequired[bool]
    bias: NotRequired[str]
    truth: NotRequired[Domain | Callable[..., Domain | None]]
    predicted: NotRequired[Domain | Callable[..., Domain | None]]
    propagates_nan: NotRequired[bool]
    sharded: NotRequired[bool]
    vectorised: NotRequired[bool | Callable[..., bool]]
    undefined: NotRequired[str]
    from_training: NotRequired[Callable[..., dict[str, Any]]]
    stepwise: NotRequired[bool]


def from_terms(
    aggregation: Aggregation = "mean", **facts: Unpack[Facts]
) -> Callable[[Terms], Measure]:
    """Define a measure as the mean, root mean, sum or maximum of `terms(rows, **params)`."""
    undefined = facts.get("undefined")

    def finish(summary: Sum | Maximum, **params: Any) -> float:
        if isinstance(summary, Maximum):
            return summary.value
        if undefined and not np.ndim(summary.mean) and not math.isfinite(summary.mean):
            raise Undefined(undefined)
        return aggregated(summary, aggregation)

    def define(terms: Terms) -> Measure:
        def recipes(**params: Any) -> tuple[Recipe, ...]:
            if aggregation == "max":
                return (Recipe(Maximum, (terms, params)),)
            return (sum_of(terms, **params),)

        per_row = terms if aggregation in ("mean", "sum") else None
        return _measure(terms, finish, recipes, per_row, aggregation, {"vectorised": True, **facts})

    return define


def from_summary(
    *summaries: type[Summary] | Recipe | Callable[..., Recipe | list[Recipe]],
    aggregation: Aggregation = "mean",
    per_row: Terms | None = None,
    **facts: Unpack[Facts],
) -> Callable[[Callable[..., Any]], Measure]:
    """Define a measure as `finish(*summaries, **params)`, a float, `PerClass` or `PerUnit`.

    A summary that depends on the parameters is given as a function from them to its recipe, or
    to a list of recipes.
    """

    def recipes(**params: Any) -> tuple[Recipe, ...]:
        found: list[Recipe] = []
        for each in summaries:
            own = (
                Recipe(each)
                if isinstance(each, type)
                else each(**params)
                if callable(each)
                else each
            )
            found += own if isinstance(own, list) else [own]
        return tuple(found)

    return lambda finish: _measure(finish, finish, recipes, per_row, aggregation, facts)


def from_units(
    summary: type[StoredUnits], **facts: Unpack[Facts]
) -> Callable[[Callable[..., Floats]], Measure]:
    """Define a measure as the weighted mean of `values(summary, **params)`, one for each unit.

    A unit without a value has NaN, for the reason `undefined`.
    """

    def define(values: Callable[..., Floats]) -> Measure:
        finish = over_units(values, facts.get("undefined", ""))
        made = _measure(values, finish, lambda **params: (Recipe(summary),), None, "mean", facts)
        return dataclasses.replace(made, _per_unit=values)

    return define


def over_units(values: Callable[..., Floats], why: str) -> Callable[..., PerUnit]:
    """What finishes a mean over units."""

    def finish(summary: StoredUnits, **params: Any) -> PerUnit:
        rows = summary.rows
        weights, nouns = summary.units.weights(rows), rows.reading.kind.unit_nouns
        return PerUnit.of(values(summary, **params), weights, why, nouns)

    return finish


def _measure(
    function: Callable[..., Any],
    finish: Callable[..., Any],
    recipes: Callable[..., tuple[Recipe, ...]],
    terms: Terms | None,
    aggregation: Aggregation,
    facts: Facts,
) -> Measure:
    code, defaults = function.__code__, function.__kwdefaults__ or {}
    names = code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]
    public = ("about", "prediction", "direction")
    fields: dict[str, Any] = {
        name if name in public else f"_{name}": value for name, value in facts.items()
    }
    return Measure(
        name=function.__name__,
        aggregation=aggregation,
        params={name: defaults.get(name, REQUIRED) for name in names},
        _finish=finish,
        _recipes_for=recipes,
        _terms=terms,
        _origin=(builtin_measure, function.__name__),
        **fields,
    )
