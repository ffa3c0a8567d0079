"""A measure's derivative in each row's weight, by differentiating the function that finishes it."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.catalog.kinds.options import IfUndefined
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.classification.areas import auc, gini
from lossary.catalog.measures.define import aggregated, filled
from lossary.catalog.measures.measure import Measure, NoRowValues
from lossary.catalog.registry.from_function import from_function
from lossary.catalog.scoring.tally import finished
from lossary.catalog.summaries.base import Recipe, Sum, Summary
from lossary.catalog.summaries.confusion import Confusion
from lossary.evaluation.uncertainty.analytic.coordinates import (
    COORDINATES,
    CellWeights,
    Coordinates,
)
from lossary.evaluation.uncertainty.analytic.delong import roc_influence
from lossary.losses.errors import InputError, Message, Option
from lossary.losses.facts import Floats

MAX_CELLS = 20_000
"""The limit on the cells of a confusion table that have weight; the work grows as their square."""
MAX_SLOPES = 200_000_000
"""The limit on those cells times the groups times the values per class."""

_STEP = 2.0**-17
_ROUNDING = 2.0**-50
_FEW_CLASSES = 8
_AT_ONCE = 1 << 20
_ROC_AREAS = {auc._origin: 1.0, gini._origin: 2.0}
"""The multiple of the auc by which each moves."""


def is_users(measure: Measure) -> bool:
    """Whether it calls a user's function, which need not be safe on threads."""
    return any(each is from_function for each in measure._origin[:2])


def is_roc_area(measure: Measure) -> bool:
    built_in = measure._origin[0] is auc._origin[0]
    return built_in and measure._origin in _ROC_AREAS and measure.params.get("bins") is None


def has_score_limits(measure: Measure) -> bool:
    """Whether its analytic limits are of the kind that holds with rare classes."""
    return is_roc_area(measure) or measure._recipes() == (Recipe(Confusion),)


def check_smooth(measures: Mapping[str, Measure]) -> None:
    """Refuse the measures that have no analytic interval, before any row is read."""
    for key, each in measures.items():
        if each._from_training and each.has_per_observation and not has_coordinates(each):
            raise _refusal(key, "its value for a row depends on the other rows")
        is_mean = each.has_per_observation or each._per_unit
        if not (has_coordinates(each) or is_mean or is_roc_area(each)):
            why = "it is not a smooth function of sums, moments or the confusion table"
            if each.aggregation == "max":
                why = "it is a maximum"
            elif is_users(each):
                why = "it is not known to be a mean over the rows, as per_row=True would say"
            raise _refusal(key, why)


def _refusal(key: str, why: str) -> InputError:
    advice = Message(". Pass ", Option("method", "bootstrap"), ".")
    return InputError(f"{key} has no analytic interval, because {why}", advice)


def has_coordinates(measure: Measure) -> bool:
    return all(recipe.kind in COORDINATES for recipe in measure._recipes())


def bounds_of(measure: Measure) -> tuple[float, float]:
    """The range in a measure's entry, unless a numeric parameter may have moved it."""
    given = [measure.params[name] for name in measure._given]
    given += measure.loss.params.values() if measure.loss else ()
    known = all(isinstance(value, str | None) for value in given)
    return measure.about.range if known else (-math.inf, math.inf)


class RocArea(NamedTuple):
    measure: Measure
    ranking: Any
    """That of the first group."""

    def influence(
        self, rows: Rows, groups: Array | None, label: Any, any_order: bool = False
    ) -> Floats:
        params = self.measure.params
        position = None if label is None else rows.classes.labels.index(label)
        ovo = params.get("multiclass") == "ovo"
        ranking = self.ranking if any_order else None
        influence = roc_influence(rows, groups, position, params.get("average"), ovo, ranking)
        if (factor := _ROC_AREAS[self.measure._origin]) != 1:
            influence *= factor
        return influence


class Smooth:
    """A measure of one target in each group, with its slopes in the summaries' coordinates."""

    def __init__(
        self,
        measure: Measure,
        finish: Callable[[Sequence[Summary]], Any],
        coordinates: Sequence[Coordinates],
        labels: Sequence[Any],
    ) -> None:
        """`labels` are the classes of which `finish` gives a value each, or else only None."""
        self.measure, self._finish, self.coordinates = measure, finish, coordinates
        self.labels = {label: at for at, label in enumerate(labels)}
        groups = np.arange(len(coordinates[0].point))
        self.values = self.values_at(0, groups, coordinates[0].point)
        """Groups by labels."""
        self.slopes = [self._slopes(which) for which in range(len(coordinates))]
        """For each summary: labels by groups by coordinates."""

    def influence(
        self, rows: Rows, groups: Array | None, label: Any, any_order: bool = False
    ) -> Floats:
        """Each row's weight, times the derivative of its group's value in that weight."""
        total, *others = (
            each.derivatives(rows, groups, slopes[self.labels[label]])
            for each, slopes in zip(self.coordinates, self.slopes, strict=True)
        )
        for other in others:
            total += other
        if rows.weights is not None:
            total *= rows.weights
        return total

    def values_at(self, which: int, groups: Array, points: Floats) -> Floats:
        """The values of these groups, each with one summary moved to its row of `points`."""
        found = np.full((len(groups), len(self.labels)), math.nan)
        for values, group, point in zip(found, groups.tolist(), points, strict=True):
            summaries = [
                each.summary(group, point if at == which else each.point[group])
                for at, each in enumerate(self.coordinates)
            ]
            try:
                value = self._finish(summaries)
            except (ValueError, ArithmeticError):  # a step has left the measure's domain
                continue
            own = isinstance(value, dict)
            values[:] = [value.get(label, math.nan) for label in self.labels] if own else value
        return found

    def changes(self, which: int, groups: Array, places: Array, steps: Floats) -> Floats:
        """How the values change as one coordinate of one group at a time takes a step."""
        point = self.coordinates[which].point
        found = np.empty((len(groups), len(self.labels)))
        for start in range(0, len(groups), size := max(_AT_ONCE // point.shape[1], 1)):
            part = slice(start, start + size)
            moved = point[groups[part]]
            moved[np.arange(len(moved)), places[part]] += steps[part]
            found[part] = self.values_at(which, groups[part], moved)
        before = self.values[groups]
        found -= before
        low, high = bounds_of(self.measure)
        size_of_value = np.abs(before) if math.isinf(high - low) else high - low
        found[np.abs(found) <= _ROUNDING * size_of_value] = 0
        return found

    def _slopes(self, which: int) -> Floats:
        """Central differences; but one-sided ones where a bound stops the value on one side."""
        scales = self.coordinates[which].scales
        groups, places = scales.nonzero()
        steps = _STEP * scales[groups, places]
        up, down = (self.changes(which, groups, places, side * steps) for side in (1, -1))
        slopes = (up - down) / 2
        uneven = ~(np.abs(up + down) <= 1e-3 * np.abs(up - down)) & np.isfinite(self.values[groups])
        for side, near, other in ((1, up, down), (-1, down, up)):
            chosen = uneven & ~np.isnan(near) & ~(np.abs(other) > np.abs(near))
            if len(at := np.flatnonzero(chosen.any(axis=1))):
                far = self.changes(which, groups[at], places[at], 2 * side * steps[at])
                slopes[at] = np.where(chosen[at], side * (2 * near[at] - far / 2), slopes[at])
        found = np.zeros((len(self.labels), *scales.shape))
        found[:, groups, places] = slopes.T / steps
        return found


def linearise(
    key: str,
    measure: Measure,
    summaries: Sequence[Sequence[Summary]],
    weights: Floats,
    labels: Sequence[Any],
    undefined: IfUndefined,
) -> Smooth | RocArea:
    """From the measure's `summaries` in each group, and the groups' `weights`."""
    if is_roc_area(measure):
        return RocArea(measure, summaries[0][0])
    finish = partial(_value, measure, undefined)
    first = summaries[0][0]
    many = isinstance(first, Confusion) and len(first.classes.labels) > _FEW_CLASSES
    if not has_coordinates(measure) or (many and _is_mean_of_rows(measure)):
        if is_users(measure):
            _check_row_by_row(key, measure, max(summaries, key=_rows_in)[0].rows)  # type: ignore[attr-defined]
        totals = np.array([finish(each) for each in summaries])
        totals *= 1 if measure.aggregation == "sum" else weights
        sums = [*map(Sum, totals.tolist(), weights.tolist())]
        as_sum = COORDINATES[Sum](sums, (partial(_filled, measure, undefined), {}))
        return Smooth(measure, partial(_aggregated, measure), [as_sum], labels)
    columns = list(zip(*summaries, strict=True))
    if many:
        _check_cells(key, len(CellWeights.cells_of(columns[0])), len(summaries) * len(labels))
    coordinates = [
        COORDINATES[recipe.kind](column, recipe.args)
        for recipe, column in zip(measure._recipes(), columns, strict=True)
    ]
    return Smooth(measure, finish, coordinates, labels)


def _value(measure: Measure, undefined: IfUndefined, summaries: Sequence[Summary]) -> Any:
    return finished(measure, summaries, undefined).value


def _filled(measure: Measure, undefined: IfUndefined, rows: Rows) -> Array:
    assert measure._terms is not None
    return filled(measure._terms(rows, **measure.params), undefined)


def _aggregated(measure: Measure, summaries: Sequence[Any]) -> float:
    return aggregated(summaries[0], measure.aggregation)


def _is_mean_of_rows(measure: Measure) -> bool:
    return measure.has_per_observation and measure.params.get("average") is None


def _rows_in(summaries: Sequence[Any]) -> int:
    return len(summaries[0].rows)


def _check_row_by_row(key: str, measure: Measure, rows: Rows) -> None:
    """A function may give one number, or values that also depend on the other rows."""
    assert measure._terms is not None
    try:
        whole = measure._terms(rows, **measure.params)
    except NoRowValues:
        raise _refusal(key, "it gives one number, and no value for each row") from None
    for half in (slice(len(rows) // 2, None), slice(0, (len(rows) + 1) // 2)):
        part = rows.take(half)
        own = measure._terms(part.reweighted(part.weights), **measure.params)
        if not np.allclose(own, whole[half], rtol=1e-9, atol=0, equal_nan=True):
            raise _refusal(key, "its value for a row depends on the other rows")


def _check_cells(key: str, cells: int, results: int) -> None:
    if cells > MAX_CELLS:
        why = f"its confusion table has {cells:,} cells in use, and the limit is {MAX_CELLS:,}"
        raise _refusal(key, why)
    if cells * results > MAX_SLOPES:
        why = f"{results:,} results of {cells:,} cells each are over the limit of {MAX_SLOPES:,}"
        raise _refusal(key, why)
