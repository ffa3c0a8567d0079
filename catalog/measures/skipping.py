"""A mean over the rows that leaves out those without a value, for `undefined="skip"`."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.define import PerUnit
from lossary.catalog.measures.measure import Measure
from lossary.catalog.summaries.base import Recipe, Sum, Terms
from lossary.losses.stored import record

_LEAST = float(np.finfo(np.float64).tiny)


@record
def skipping_rows(measure: Measure) -> Measure:
    """`measure`, which is one `Sum`, as sums over the rows that have a value.

    Being sums, they stream, resample and linearise as any others do.
    """
    infinite_too = bool(measure._undefined)

    def recipes(**params: Any) -> tuple[Recipe, ...]:
        ((_, (terms, own)),) = measure._recipes_for(**params)
        given = {"terms": terms, "params": own, "infinite_too": infinite_too}
        return tuple(Recipe(Sum, (each, given)) for each in (_valued, _has_value, _count))

    def finish(total: Sum, weight: Sum, count: Sum, **params: Any) -> PerUnit:
        why = measure._undefined or "its function gives NaN"
        lacking = round(count.total)
        return PerUnit(total.total, weight.total, lacking, weight.weight - weight.total, why)

    return dataclasses.replace(
        measure,
        _finish=finish,
        _recipes_for=recipes,
        _origin=(skipping_rows, measure),
        _propagates_nan=False,
        _vectorised=False,
    )


def _terms(
    rows: Rows, terms: Terms, params: Mapping[str, Any], infinite_too: bool
) -> tuple[Array, Array]:
    """Each row's term, and whether that is no value."""
    values = terms(rows, **params)
    return values, ~np.isfinite(values) if infinite_too else np.isnan(values)


def _valued(rows: Rows, **given: Any) -> Array:
    values, lacks = _terms(rows, **given)
    return np.where(lacks, 0.0, values)


def _has_value(rows: Rows, **given: Any) -> Array:
    return 1.0 - _terms(rows, **given)[1]


def _count(rows: Rows, **given: Any) -> Array:
    """Terms whose weighted sum is the number of rows without a value."""
    return _terms(rows, **given)[1] / np.maximum(rows.all_weights(), _LEAST)
