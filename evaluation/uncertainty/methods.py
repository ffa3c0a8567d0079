"""The limits of each group's numbers, by either method, for rows in memory."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lossary.adapters.display.tables import progress
from lossary.catalog.scoring.grouped.tallies import tallies_by
from lossary.catalog.scoring.groups import Key, Segments, split
from lossary.catalog.scoring.scoring import Scoring
from lossary.catalog.scoring.tally import Outcome, Tally
from lossary.catalog.scoring.units import as_sums
from lossary.evaluation.uncertainty.analytic.estimate import analytic_limits
from lossary.evaluation.uncertainty.analytic.influence import Linearisation
from lossary.evaluation.uncertainty.analytic.linearise import check_smooth
from lossary.evaluation.uncertainty.bootstrap import resampled
from lossary.evaluation.uncertainty.cells import Cell, Estimates, cell_name
from lossary.evaluation.uncertainty.design import with_units
from lossary.evaluation.uncertainty.draws import units_of
from lossary.evaluation.uncertainty.expansion import expansion_of, percentile_limits
from lossary.evaluation.uncertainty.results import Interval, Limits, no_limits
from lossary.evaluation.uncertainty.scarce_classes import scarce_classes
from lossary.evaluation.uncertainty.spec import IntervalSpec, check_size


def intervals_by(
    scoring: Scoring,
    segments: Segments,
    estimates: Estimates,
    spec: IntervalSpec,
    tallies: Mapping[Key, Tally] | None = None,
) -> dict[Key, dict[Cell, Interval]]:
    """The interval of each estimate, from rows that have been checked. Nothing warns here."""
    spec = with_units(spec, scoring)
    found = limits_by([scoring], segments, estimates, spec, None if tallies is None else [tallies])
    return {
        key: {
            cell: Interval(**fields_of(cell, estimates[key][cell], limits, spec))
            for cell, limits in own.items()
        }
        for key, own in found.items()
    }


def fields_of(
    cell: Cell, estimate: Outcome, limits: Limits, spec: IntervalSpec, paired: bool = False
) -> dict[str, Any]:
    """Those of an `Interval`."""
    fields = limits._asdict()
    del fields["p_value"]
    name = (
        "analytic linearisation" if spec.method == "analytic" else "expanded percentile bootstrap"
    )
    within = " within strata" * spec.stratified
    return fields | {
        "measure": cell_name(cell),
        "estimate": estimate.value,
        "level": spec.level,
        "method": f"{'paired ' * paired}{name} of {spec.units}{within}",
        "resamples": spec.resamples,
    }


def limits_by(
    scorings: Sequence[Scoring],
    segments: Segments,
    estimates: Estimates,
    spec: IntervalSpec,
    tallies: Sequence[Mapping[Key, Tally]] | None = None,
) -> dict[Key, dict[Cell, Limits]]:
    """Of one prediction's numbers, or of the differences of two. `tallies` saves making them."""
    if any(part.view.kind.grouping for part in scorings[0].parts):
        scorings, tallies = [as_sums(each) for each in scorings], None
    if spec.method == "analytic":
        check_smooth(scorings[0].measures)
        tallies = tallies or [tallies_by(each, segments) for each in scorings]
        return _analytic(scorings, segments, estimates, spec, tallies)
    check_size(spec, len(scorings) * sum(map(len, estimates.values())))
    groups = zip(*(split(each, segments) for each in scorings), strict=True)
    if segments.names:
        groups = progress(groups, total=len(estimates), description="Resampling")  # type: ignore[assignment]
    return {
        sides[0][0]: _bootstrap([rows for _, rows in sides], estimates[sides[0][0]], spec)
        for sides in groups
    }


def _bootstrap(
    scorings: Sequence[Scoring], estimates: Mapping[Cell, Outcome], spec: IntervalSpec
) -> dict[Cell, Limits]:
    first = scorings[0]
    if not first.size or len((units := units_of(first, spec)).weights) < 2:
        return {cell: no_limits(each, spec.unit) for cell, each in estimates.items()}
    values, *other = resampled(scorings, units, spec)
    if other:
        with np.errstate(invalid="ignore"):
            values = {cell: values[cell] - other[0][cell] for cell in values.keys() & other[0]}
    expansion, scarce = expansion_of(units), scarce_classes(first, units, estimates)
    return {
        cell: percentile_limits(
            first.measures[cell[0]],
            each,
            values.get(cell),
            expansion,
            spec,
            scarce.get(cell),
            paired=bool(other),
        )
        for cell, each in estimates.items()
    }


def _analytic(
    scorings: Sequence[Scoring],
    segments: Segments,
    estimates: Estimates,
    spec: IntervalSpec,
    tallies: Sequence[Mapping[Key, Tally]],
) -> dict[Key, dict[Cell, Limits]]:
    linear = Linearisation(tallies, estimates, scorings[0].options)
    totals = None
    if linear.keys:
        kept, groups = scorings[0].kept, None
        if len(linear.keys) > 1:
            groups = linear.positions(segments.keys)[segments.codes]
        design = groups, None if spec.strata is None else spec.strata.codes, spec.clusters
        totals = linear.totals(
            scorings, *(x if x is None or kept is None else x[kept] for x in design)
        )
    return analytic_limits(linear, totals, estimates, spec)
