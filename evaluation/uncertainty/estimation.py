"""The intervals of one prediction, or the comparisons of two, in each group of any source."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from lossary.catalog.kinds.options import Options
from lossary.catalog.scoring.grouped.tallies import GroupTallies, tallies_by
from lossary.catalog.scoring.groups import Key, Segments, segments_of
from lossary.catalog.scoring.scoring import Scoring
from lossary.catalog.scoring.tally import Outcome
from lossary.catalog.sources.base import DataSource
from lossary.evaluation.folds.combine import difference
from lossary.evaluation.uncertainty.analytic.linearise import check_smooth
from lossary.evaluation.uncertainty.analytic.streamed import can_stream, first_pass, second_pass
from lossary.evaluation.uncertainty.cells import Cell, Estimates, estimates_of
from lossary.evaluation.uncertainty.design import shares_clusters, with_design, with_units
from lossary.evaluation.uncertainty.methods import fields_of, limits_by
from lossary.evaluation.uncertainty.pairing import beside, naming, prepare_each
from lossary.evaluation.uncertainty.results import Comparison, Interval, Limits
from lossary.evaluation.uncertainty.spec import IntervalSpec, check_size
from lossary.losses.errors import InputError

ROUNDING = 1e-12
"""Values that differ by no more than this share of their size are equal."""
_SLOPE_ROUNDING = 1e-10  # that of a numerical derivative, and so of a standard error


class Estimation(NamedTuple):
    tallies: GroupTallies
    """Of the first prediction, as `estimates` are."""
    estimates: Estimates
    intervals: dict[Key, dict[Cell, Interval]]
    """Each is a `Comparison` where there are two predictions."""
    of_side: Callable[[int], dict[Key, dict[Cell, Interval]]] | None = None
    """Works out the intervals of one of two predictions by itself."""
    shares_clusters: bool = False
    """Whether a cluster may have rows in several groups."""


def estimate(source: DataSource, spec: IntervalSpec) -> Estimation:
    """The rows are read twice where that keeps memory flat, and else are held in memory."""
    if spec.method == "analytic":
        check_smooth(source.measures)
        if can_stream(source):
            spec = spec._replace(
                streamed=frozenset(source.columns.given()) & {"clusters", "strata"}
            )
            tallies, options = first_pass(source)
            limits = partial(second_pass, source, tallies, options, spec)
            found = _estimation(tallies, options, spec, limits)
            return found._replace(shares_clusters="clusters" in spec.streamed)
    columns = source.whole()
    scorings = prepare_each(source.measures, columns, source.options)
    others = beside(columns)
    segments = segments_of(columns.by, scorings[0].size + scorings[0].dropped, **others)
    spec = with_design(spec, scorings[0], columns.clusters, columns.strata, **others)
    return estimate_rows(scorings, segments, spec)


def comparisons_of(pair: Sequence[Scoring], spec: IntervalSpec) -> dict[Cell, Comparison]:
    """The comparison of each number that the paired rows give."""
    whole = segments_of(None, pair[0].size + pair[0].dropped)
    return estimate_rows(pair, whole, spec).intervals[()]  # type: ignore[return-value]


def estimate_rows(
    scorings: Sequence[Scoring], segments: Segments, spec: IntervalSpec
) -> Estimation:
    check_size(spec, len(scorings) * len(segments.keys) * len(scorings[0].measures))
    tallies, spec = [], with_units(spec, scorings[0])
    for side, scoring in enumerate(scorings):
        with naming(side, len(scorings)):
            tallies.append(tallies_by(scoring, segments, singly=spec.method == "bootstrap"))

    def limits(estimates: Estimates, sides: slice) -> dict[Key, dict[Cell, Limits]]:
        return limits_by(scorings[sides], segments, estimates, spec, tallies[sides])

    found = _estimation(tallies, scorings[0].options, spec, limits)
    return found._replace(shares_clusters=shares_clusters(spec, segments))


def _estimation(
    tallies: Sequence[GroupTallies],
    options: Options,
    spec: IntervalSpec,
    find_limits: Callable[[Estimates, slice], dict[Key, dict[Cell, Limits]]],
) -> Estimation:
    tallies[0].whole.check()
    a = estimates_of(tallies[0], options)

    def of_side(side: int) -> dict[Key, dict[Cell, Interval]]:
        values = b if side else a
        limits = find_limits(values, slice(side, side + 1))
        return {
            key: {
                cell: Interval(**fields_of(cell, values[key][cell], each, spec))
                for cell, each in limits.get(key, {}).items()
            }
            for key in values
        }

    if len(tallies) == 1:
        return Estimation(tallies[0], a, of_side(0))
    b = estimates_of(tallies[1], options, beside=a)
    if any(own.keys() != b[key].keys() for key, own in a.items()):
        raise InputError("The two predictions name different targets. Name their columns alike.")
    gaps = {key: {cell: _gap(own[cell], b[key][cell]) for cell in own} for key, own in a.items()}
    found: dict[Key, dict[Cell, Interval]] = {key: {} for key in a}
    for key, own in find_limits(gaps, slice(2)).items():
        for cell, limits in own.items():
            found[key][cell] = _comparison(cell, a[key][cell], b[key][cell], limits, spec)
    return Estimation(tallies[0], a, found, of_side)


def _gap(a: Outcome, b: Outcome) -> Outcome:
    reason = f"{a.reason} (in a)" if a.reason else f"{b.reason} (in b)" if b.reason else ""
    return Outcome(difference(a.value, b.value), reason)


def _comparison(
    cell: Cell, a: Outcome, b: Outcome, limits: Limits, spec: IntervalSpec
) -> Comparison:
    gap, size = _gap(a, b), max(abs(a.value), abs(b.value))
    rounded = abs(gap.value) <= ROUNDING * size < math.inf
    if rounded and limits.standard_error <= _SLOPE_ROUNDING * size:
        gap = Outcome(difference(a.value, a.value))
        reason = limits.reason if limits.undefined_resamples else ""
        limits = limits._replace(low=0.0, high=0.0, standard_error=0.0, p_value=1.0, reason=reason)
    fields = fields_of(cell, gap, limits, spec, paired=True)
    return Comparison(**fields, a=a.value, b=b.value, p_value=limits.p_value)
