"""The second pass over the rows, which adds up their influence by group, stratum and cluster."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.scoring.groups import Key
from lossary.catalog.scoring.scoring import Scoring
from lossary.catalog.scoring.tally import Outcome, Tally
from lossary.evaluation.uncertainty.analytic.coordinates import CellWeights
from lossary.evaluation.uncertainty.analytic.linearise import RocArea, Smooth, is_users, linearise
from lossary.evaluation.uncertainty.analytic.sums import KeyedSums, pool, sums_of, weight_sums
from lossary.evaluation.uncertainty.bins import bins_of
from lossary.evaluation.uncertainty.cells import Cell
from lossary.losses.facts import Floats
from lossary.losses.threads import BLOCK, map_blocks, one_thread


class Term(NamedTuple):
    """One part of a number: a mean has one for each target, a difference for each prediction."""

    factor: float
    side: int
    part: int
    linear: Smooth | RocArea
    label: Any


class Totals(NamedTuple):
    """All that the limits need of the rows. Weights are in units of `Linearisation.scale`."""

    influence: KeyedSums
    """Of each number, by group, stratum and cluster."""
    weights: dict[int, KeyedSums]
    """For some parts: of the weights and their squares, by the same keys and the true class."""
    cell_squares: dict[int, Array]
    """For the parts that have a table: the squared weights in the cells, group after group."""

    def renumbered(self, moves: Mapping[int, Array]) -> "Totals":
        weights = {at: each.renumbered(moves) for at, each in self.weights.items()}
        return self._replace(influence=self.influence.renumbered(moves), weights=weights)


def pool_totals(parts: Sequence[Totals]) -> Totals:
    first = parts[0]
    return Totals(
        pool([each.influence for each in parts]),
        {at: pool([each.weights[at] for each in parts]) for at in first.weights},
        {
            at: np.sum([each.cell_squares[at] for each in parts], axis=0)
            for at in first.cell_squares
        },
    )


class Linearisation:
    """The numbers of one prediction, or the differences of two, as sums of influence values."""

    def __init__(
        self,
        tallies: Sequence[Mapping[Key, Tally]],
        estimates: Mapping[Key, Mapping[Cell, Outcome]],
        options: Options,
    ) -> None:
        """`tallies` has those of the groups for each prediction."""
        self.keys = [key for key, each in tallies[0].items() if each.weight]
        """The groups that have weight. A group's code is its position here."""
        if not self.keys:
            return
        sides = [[each[key] for key in self.keys] for each in tallies]
        cells = list(estimates[self.keys[0]])
        weights = np.array([each.weight for each in sides[0]])
        self.scale = 1.0 if 1e-50 < weights.max() < 1e50 else float(weights.max())
        """The unit of weight, so that squares neither overflow nor vanish."""
        self._codes = {key: at for at, key in enumerate(self.keys)}
        self.classes = [piece.reading.classes for piece in sides[0][0].pieces]
        self.terms: dict[Cell, list[Term]] = {cell: [] for cell in cells}
        for side, groups in enumerate(sides):
            for key, measure in groups[0].measures.items():
                parts = {x.target: at for at, x in enumerate(groups[0].pieces) if key in x.keys}
                for target, at in parts.items():
                    apart = options.per_target and target is not None
                    labels = [None] if apart else [label for own, label in cells if own == key]
                    summaries = [each.pieces[at].summaries[key] for each in groups]
                    with np.errstate(all="ignore"):
                        linear = linearise(
                            key, measure, summaries, weights, labels, options.undefined
                        )
                    factor = (-1 if side else 1) / (1 if apart else len(parts))
                    for label in labels:
                        term = Term(factor, side, at, linear, label)
                        self.terms[key, target if apart else label].append(term)

    def positions(self, keys: Sequence[Key]) -> Array:
        """The codes of these groups. That of a group without weight is never read."""
        return np.array([self._codes.get(key, 0) for key in keys], np.intp)

    def table_of(self, cell: Cell) -> CellWeights | None:
        """The table of a number that is a function of one confusion table alone."""
        first, *others = self.terms[cell]
        if others or isinstance(first.linear, RocArea) or len(first.linear.coordinates) > 1:
            return None
        return table if isinstance(table := first.linear.coordinates[0], CellWeights) else None

    def totals(
        self,
        scorings: Sequence[Scoring],
        groups: Array | None,
        strata: Array | None,
        clusters: Array | None,
    ) -> Totals | None:
        """Of rows that have been checked, with a code each; None if they have no weight."""
        bins = bins_of([groups, strata, clusters])
        tables = {own[0].part: t for cell, own in self.terms.items() if (t := self.table_of(cell))}
        by_class = {
            own[0].part
            for cell, own in self.terms.items()
            if clusters is not None or not self.table_of(cell)
        }

        def add_up(block: slice) -> Totals | None:
            given = [[each.rows.take(block) for each in side.parts] for side in scorings]
            rows = [[each.ready(screen=False) for each in side] for side in given]
            lead = rows[0][0]
            if not lead.total:
                return None
            chosen: Array | slice = block
            if len(lead) < len(given[0][0]):
                every = given[0][0].ready(screen=False, keep_weightless=True).all_weights()
                chosen = block.start + np.flatnonzero(every)
            own, codes = bins.take(chosen), None if groups is None else groups[chosen]
            columns = self._columns(rows, codes, one_bin=bins.codes is None)
            shares = lead.weights if self.scale == 1 else lead.all_weights() / self.scale
            squares = np.square(shares) if tables and shares is not None else None
            return Totals(
                sums_of(own, len(lead), columns, spread=clusters is None),
                {at: weight_sums(own, len(lead), _classes(rows[0][at]), shares) for at in by_class},
                {
                    at: np.bincount(each.flat_places(rows[0][at], codes), squares, each.point.size)
                    for at, each in tables.items()
                },
            )

        def quietly(block: slice) -> Totals | None:
            with np.errstate(all="ignore"):
                return add_up(block)

        linears = [term.linear for own in self.terms.values() for term in own]
        size = scorings[0].size
        block = max(
            2 * BLOCK, 8 * bins.keys.shape[1], *(each.point.size for each in tables.values())
        )
        if any(isinstance(each, RocArea) for each in linears):
            block = size
        with one_thread() if any(is_users(each.measure) for each in linears) else nullcontext():
            found = [each for each in map_blocks(quietly, size, block) if each is not None]
        with np.errstate(all="ignore"):
            return pool_totals(found) if found else None

    def _columns(
        self, rows: Sequence[Sequence[Rows]], groups: Array | None, one_bin: bool
    ) -> Iterator[Floats]:
        for terms in self.terms.values():
            total, any_order = None, one_bin and len(terms) == 1
            for factor, side, part, linear, label in terms:
                column = linear.influence(rows[side][part], groups, label, any_order)
                if factor != 1:
                    column *= factor
                total = column if total is None else np.add(total, column, out=total)
            assert total is not None
            yield total


def _classes(rows: Rows) -> Array | None:
    return None if rows.reading.classes is None else rows.y
