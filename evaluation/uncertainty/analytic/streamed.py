"""Analytic limits in flat memory: a pass for the summaries, and one for the rows' influence."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.missing import NothingLeft, position
from lossary.catalog.kinds.options import Options
from lossary.catalog.measures.measure import Measure
from lossary.catalog.scoring.columns import GROUPINGS, Columns
from lossary.catalog.scoring.grouped.tallies import GroupTallies
from lossary.catalog.scoring.groups import Key, segments_of
from lossary.catalog.scoring.merge import conformed
from lossary.catalog.scoring.scoring import Scoring
from lossary.catalog.scoring.stream import Stream
from lossary.catalog.scoring.tally import Tally
from lossary.catalog.sources.base import DataSource
from lossary.evaluation.uncertainty.analytic.estimate import analytic_limits
from lossary.evaluation.uncertainty.analytic.influence import Linearisation, Totals, pool_totals
from lossary.evaluation.uncertainty.analytic.linearise import has_coordinates
from lossary.evaluation.uncertainty.analytic.sums import CLUSTER, STRATUM, stratum_sizes
from lossary.evaluation.uncertainty.cells import Cell, Estimates
from lossary.evaluation.uncertainty.design import check_strata, design_labels
from lossary.evaluation.uncertainty.pairing import (
    beside,
    naming,
    on_common_rows,
    with_common_classes,
)
from lossary.evaluation.uncertainty.results import Limits
from lossary.evaluation.uncertainty.spec import IntervalSpec
from lossary.losses.errors import InputError, LossaryWarning

_DESIGN = {"strata": STRATUM, "clusters": CLUSTER}
_UNPOOLED = 8


def can_stream(source: DataSource) -> bool:
    grouped = any(getattr(source.columns, name) is not None for name in GROUPINGS)
    return not (source.in_memory or grouped) and all(map(has_coordinates, source.measures.values()))


def first_pass(source: DataSource) -> tuple[list[GroupTallies], Options]:
    """Each prediction's tallies, and the options for them."""
    count = 1 + len(source.columns.against)
    streams = source.streamed(lambda measures, options: _Sides(measures, options, count)).streams
    tallies = [each.tallies() for each in streams]
    pieces = (piece for own in tallies for piece in own.whole.pieces)
    if shared := with_common_classes(source.options, (x.reading.classes for x in pieces)):
        with warnings.catch_warnings(action="ignore", category=LossaryWarning):  # given already
            streams = source.streamed(lambda measures, _: _Sides(measures, shared, count)).streams
            tallies = [each.tallies() for each in streams]
    return tallies, streams[0].options


def second_pass(
    source: DataSource,
    tallies: Sequence[GroupTallies],
    options: Options,
    spec: IntervalSpec,
    estimates: Estimates,
    sides: slice,
) -> dict[Key, dict[Cell, Limits]]:
    """`sides` are the predictions that `estimates` are of: one, or the two of a difference."""
    tallies = tallies[sides]
    linear = Linearisation(tallies, estimates, options)
    layouts = [next(iter(own.values())) for own in tallies]
    with warnings.catch_warnings(action="ignore", category=LossaryWarning):  # given already
        sink = source.streamed(lambda *_: _Influence(linear, layouts, options, sides))
    if sink.rows != (rows := tallies[0].whole.rows):
        raise InputError(
            f"The data had {rows:,} rows when first read, and then {sink.rows:,}. An analytic "
            "interval reads them twice: save them to a file, or collect them, first."
        )
    totals = sink.pooled()
    if spec.stratified:
        sizes = stratum_sizes(totals.influence, spec.unit == "cluster")
        check_strata(sizes, list(sink.codes["strata"]), spec.unit)
    return analytic_limits(linear, totals, estimates, spec)


class _Side(Stream):
    """The stream of one of two predictions."""

    side = 0

    def _prepare(self, batch: Columns, options: Options) -> Scoring:
        if options.missing == "drop":
            return on_common_rows(self.measures, batch, options, self._plans)[self.side]
        return super()._prepare(batch.each_prediction()[self.side], options)


class _Sides:
    def __init__(self, measures: dict[str, Measure], options: Options, count: int) -> None:
        self.streams = [_Side(measures, options) for _ in range(count)]
        for side, stream in enumerate(self.streams):
            stream.side = side

    def update(self, batch: Columns) -> None:
        for stream in self.streams:
            with naming(stream.side, len(self.streams)):
                stream.update(batch)

    def absorb(self, other: Self) -> None:
        for own, theirs in zip(self.streams, other.streams, strict=True):
            own.absorb(theirs)


class _Influence:
    """The totals of the rows' influence. `layouts` has a finished tally of each prediction."""

    def __init__(
        self, linear: Linearisation, layouts: Sequence[Tally], options: Options, sides: slice
    ) -> None:
        self.linear, self.layouts, self.options, self.sides = linear, layouts, options, sides
        self.rows = 0
        self.codes: dict[str, dict[Any, int]] = {name: {} for name in _DESIGN}
        self._parts: list[Totals] = []

    def update(self, batch: Columns) -> None:
        options = self.options._replace(where=batch.where or position)
        try:
            scorings = on_common_rows(self.layouts[0].measures, batch, options, plans={})
        except NothingLeft:
            return
        first = (scorings := scorings[self.sides])[0]
        size, kept = first.size + first.dropped, slice(None) if first.kept is None else first.kept
        design: dict[str, Array | None] = dict.fromkeys(["groups", *_DESIGN])
        if len(self.linear.keys) > 1:
            segments = segments_of(batch.by, size)
            design["groups"] = self.linear.positions(segments.keys)[segments.codes[kept]]
        for name in _DESIGN:
            if (column := getattr(batch, name)) is not None:
                labels = design_labels(name, column, size, first.kept, first.where, beside(batch))
                design[name] = self._numbered(name, labels.values)[labels.codes[kept]]
        self.rows += first.size
        self._add(self.linear.totals([*map(conformed, scorings, self.layouts)], **design))

    def absorb(self, other: Self) -> None:
        self.rows += other.rows
        moves = {_DESIGN[name]: self._numbered(name, [*own]) for name, own in other.codes.items()}
        for part in other._parts:
            self._add(part.renumbered({at: new for at, new in moves.items() if len(new)}))

    def pooled(self) -> Totals:
        with np.errstate(all="ignore"):
            self._parts = [pool_totals(self._parts)]
        return self._parts[0]

    def _numbered(self, name: str, labels: Sequence[Any]) -> Array:
        codes = self.codes[name]
        return np.array([codes.setdefault(label, len(codes)) for label in labels], np.intp)

    def _add(self, totals: Totals | None) -> None:
        self._parts += [totals] if totals else []
        sizes = [len(each.influence.counts) for each in self._parts]
        # Pooling copies every cluster so far, so it waits until the new ones are as many.
        if len(sizes) > _UNPOOLED and sum(sizes[1:]) >= sizes[0]:
            self.pooled()
