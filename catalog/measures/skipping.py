"""A mean over the rows that leaves out those without a value, for `undefined="skip"`."""

import dataclasses
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.define import PerUnit
from lossary.catalog.measures.measure import Measure
from lossary.catalog.summaries.base import Recipe, Sum, Terms
from lossary.losses.stored import record

_LEAST = float(np.finfo(np.float64).tiny)


def skipping(measure: Measure) -> Measure:
    """A mean of terms that may lack a value, without those rows. Other measures stay the same."""
    if measure._from_training or not (measure._undefined or measure._may_give_nan):
        return measure  # a scale from the training rows is wanting in every row or in none
    summed = [recipe.kind for recipe in measure._recipes()] == [Sum]
    return skipping_rows(measure) if summed else measure


@record
def skipping_rows(measure: Measure) -> Measure:
    """`measure`, which is one `Sum`, as sums over the rows that have a value.

    Being sums, they stream, resample and linearise as any others do.
    """

    def recipes(**params: Any) -> tuple[Recipe, ...]:
        ((_, (terms, own)),) = measure._recipes_for(**params)
        valued = partial(_valued, terms, own, bool(measure._undefined))
        return valued_sums(partial(terms, **own), valued)

    def finish(*sums: Sum, **params: Any) -> PerUnit:
        return mean_of_valued(*sums, why=measure._undefined or "its function gives NaN")

    return dataclasses.replace(
        measure,
        _finish=finish,
        _recipes_for=recipes,
        _origin=(skipping_rows, measure),
        _propagates_nan=False,
        _vectorised=False,
    )


def unskipped(measure: Measure) -> Measure:
    """`measure` as it was before `skipping_rows`, if that made it."""
    if measure._origin[0] is not skipping_rows:
        return measure
    given = {name: measure.params[name] for name in measure._given}
    return measure._origin[1]._with(**given)  # type: ignore[no-any-return]


def valued_sums(terms: Terms, has_value: Terms) -> tuple[Recipe, ...]:
    """The sums of a mean over the rows that have a value, which `mean_of_valued` finishes."""
    given = {"terms": terms, "has_value": has_value}
    return tuple(Recipe(Sum, (each, given)) for each in (_total, _weight, _count))


def mean_of_valued(*sums: Sum, why: str) -> PerUnit:
    total, weight, count = sums
    return PerUnit(total.total, weight.total, round(count.total), weight.weight - weight.total, why)


def _valued(terms: Terms, params: Mapping[str, Any], finite_only: bool, rows: Rows) -> Array:
    values = terms(rows, **params)
    return np.isfinite(values) if finite_only else ~np.isnan(values)


def _total(rows: Rows, terms: Terms, has_value: Terms) -> Array:
    return np.where(has_value(rows), terms(rows), 0.0)


def _weight(rows: Rows, terms: Terms, has_value: Terms) -> Array:
    return has_value(rows).astype(np.float64)


def _count(rows: Rows, terms: Terms, has_value: Terms) -> Array:
    """Terms whose weighted sum is the number of rows without a value."""
    return ~has_value(rows) / np.maximum(rows.all_weights(), _LEAST)
