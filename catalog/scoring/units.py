"""The values of a measure whose unit is a query: each query's, and as terms of the rows."""

import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np

from lossary.catalog.kinds.options import SKIP, stand_in
from lossary.catalog.kinds.rows import Reading, Rows
from lossary.catalog.kinds.units import Units, splits_unit
from lossary.catalog.measures.define import aggregated
from lossary.catalog.measures.measure import Measure
from lossary.catalog.measures.skipping import skipping_rows
from lossary.catalog.scoring.plan import View
from lossary.catalog.scoring.scoring import Scoring, TargetRows
from lossary.catalog.summaries.base import StoredUnits, Sum, Summary, sum_of
from lossary.losses.facts import Floats


def unit_values(scoring: Scoring, key: str) -> Floats:
    """What `row_values` are for rows, in the order in which the units first occur."""
    part = next(each for each in scoring.parts if key in each.view.measures)
    rows, units, found = _evaluated(scoring, part)
    values, weights = found[key], units.weights(rows)
    if weights is not None:
        counted = ~np.isnan(values) | (weights == 0) | (scoring.options.undefined != SKIP)
        summed = scoring.measures[key].aggregation == "sum"
        mean = 1 if summed or not weights[counted].any() else weights[counted].mean()
        values = np.where(weights > 0, values * weights / mean, 0)
    return values[np.argsort(units.first_rows)]


def check_units_apart(groups: Iterable[Summary]) -> None:
    """Refuse groups that share a unit. Batches may have kept that from showing until now."""
    seen: set[Any] = set()
    for stored in groups:
        if not isinstance(stored, StoredUnits) or (units := stored.rows.groups) is None:
            return
        own = [units.values[code] for code in units.codes[stored.units.first_rows]]
        for label in (each for each in own if each in seen):
            raise splits_unit("by", stored.rows.reading.kind.unit_nouns[0], label)
        seen.update(own)


def as_sums(scoring: Scoring) -> Scoring:
    """With each mean over units as one over rows, which share out their unit's weight and value.

    Drawing or linearising whole units of those rows is then the same as for any other sum.
    """
    parts, measures = [], dict(scoring.measures)
    for part in scoring.parts:
        if not part.view.kind.grouping:
            parts.append(part)
            continue
        rows, units, found = _evaluated(scoring, part)
        weights = rows.all_weights() / units.spread(units.sizes)
        for key, values in found.items():
            measure = measures[key] = _of_given_terms(measures[key], scoring.options.undefined)
            recipes = list(measure._recipes())
            needs = {key: list(range(len(recipes)))}
            view = View(Reading(None).kind, {key: measure}, recipes, needs, (), screen=True)
            column = units.spread(values)
            parts.append(TargetRows(view, None, Rows(column, column, weights, Reading(None))))
    return scoring._replace(measures=measures, parts=parts)


def _evaluated(scoring: Scoring, part: TargetRows) -> tuple[Rows, Units, dict[str, Floats]]:
    """The ready rows, their units and each measure's values, with any stand-in filled in."""
    found, summaries = {}, dict[int, Summary]()
    instead = stand_in(scoring.options.undefined)
    with np.errstate(all="ignore"):
        rows = part.rows.ready(scoring.where, keep_weightless=True)
        for key, measure in part.view.measures.items():
            assert measure._per_unit is not None
            (at,) = part.view.needs[key]
            if at not in summaries:
                summaries[at] = part.view.recipes[at].kind.of(rows)
            values = measure._per_unit(summaries[at], **measure.params)
            found[key] = values if instead is None else np.where(np.isnan(values), instead, values)
    return rows, Units.of(rows), found


def _of_given_terms(measure: Measure, undefined: Any) -> Measure:
    def finish(summary: Sum, **params: Any) -> float:
        return aggregated(summary, measure.aggregation)

    summed = dataclasses.replace(
        measure,
        _finish=finish,
        _recipes_for=lambda **params: (sum_of(_given),),
        _terms=None,
        _per_unit=None,
    )
    return skipping_rows(summed) if undefined == SKIP else summed


def _given(rows: Rows) -> Floats:
    return rows.pred
