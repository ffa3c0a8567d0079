"""One call's data, converted once, for all its measures and any subset of its rows."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.labels import Labels
from lossary.catalog.kinds.options import SKIP, Options
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.define import filled
from lossary.catalog.measures.measure import Measure, NoRowValues
from lossary.catalog.scoring.plan import View
from lossary.catalog.scoring.suspects import Suspects
from lossary.catalog.scoring.tally import Tally, TargetTally
from lossary.catalog.summaries.base import Sum, Summary
from lossary.losses.errors import InputError
from lossary.losses.facts import Floats
from lossary.losses.threads import BLOCK, map_blocks

_LEAST_BLOCK = 256


class TargetRows(NamedTuple):
    """The rows of one target, as one group of measures reads them."""

    view: View
    target: Any
    rows: Rows


class Scoring(NamedTuple):
    """Make one with `prepare.prepare`. The values of its rows are checked as they are tallied."""

    measures: dict[str, Measure]
    options: Options
    parts: list[TargetRows]
    size: int
    kept: Array | None = None
    """Where missing values were dropped, the original positions of the rows that remain."""
    dropped: int = 0
    suspects: Suspects = ()

    def take(self, rows: Array | slice) -> "Scoring":
        """Some of the rows, with the same classes."""
        parts = [TargetRows(view, target, each.take(rows)) for view, target, each in self.parts]
        if not isinstance(rows, slice):
            kept = rows if self.kept is None else self.kept[rows]
        else:
            kept = np.arange(*rows.indices(self.size)) if self.kept is None else self.kept[rows]
        return Scoring(self.measures, self.options, parts, len(parts[0].rows), kept)

    def where(self, row: int) -> str:
        return self.options.where(row if self.kept is None else int(self.kept[row]))

    @property
    def units(self) -> Labels | None:
        """What a resample or a fold must keep whole, where that is more than a row: a query."""
        return next((part.rows.groups for part in self.parts if part.view.kind.grouping), None)

    @property
    def unit_nouns(self) -> tuple[str, str] | None:
        kinds = (part.view.kind for part in self.parts)
        return next((kind.unit_nouns for kind in kinds if kind.grouping), None)

    def tally(self) -> Tally:
        """Check the rows and summarise them."""
        pieces = [_summarise(part, self.where) for part in self.parts]
        return Tally(self.measures, pieces, self.size, self.dropped)

    def row_values(self, key: str, weighted: bool = True) -> dict[Any, Floats]:
        """For each target, the per-observation values of one measure; 0 where the weight is."""
        measure = self.measures[key]
        if measure._terms is None:
            raise NoRowValues(
                f"{key} has no per-observation values: it is not a mean or a sum over the rows."
            )
        values = {}
        for view, target, given in self.parts:
            if key in view.measures:
                with np.errstate(all="ignore"):
                    rows = given.ready(self.where, keep_weightless=True)
                    terms = measure._terms(rows, **measure.params).astype(np.float64)
                    if measure._undefined:
                        terms[np.isinf(terms)] = np.nan
                    if rows.weights is not None:
                        if weighted:
                            terms = filled(terms, self.options.undefined)
                            mean = 1 if measure.aggregation == "sum" else rows.total / len(rows)
                            if self.options.undefined == SKIP and measure.aggregation != "sum":
                                mean = rows.weights[~np.isnan(terms) | (rows.weights == 0)].mean()
                            terms *= rows.weights / mean
                        terms[rows.weights == 0] = 0
                values[target] = terms
        return values


def block_for(groups: int, least: int = BLOCK) -> int:
    """The rows in a block whose summaries may have an entry for every group."""
    return max(least, 4 * groups)


def _block_of(part: TargetRows, width: int) -> int:
    view, _, given = part
    # Rows that need no converting or screening make few temporaries, so more of them fit a block.
    light = not view.screen and given.y.dtype == given.pred.dtype == np.float64
    # A sparse row has fewer cells than columns, and a block's summary may have one for each.
    cells = -(-given.pred.size // len(given))
    block = max(max(2 * BLOCK, width) // max(cells, 1 if light else 2), _LEAST_BLOCK)
    return block_for(len(given.groups.values), block) if given.groups else block


def _summarise(part: TargetRows, where: Callable[[int], str]) -> TargetTally:
    view, target, given = part

    def summarise(block: slice | None) -> tuple[float, list[Summary]]:
        with np.errstate(all="ignore"):
            rows = (given if block is None else given.take(block)).ready(where, screen=view.screen)
            if not rows.total:
                return 0.0, []
            summaries = [kind.of(rows, *args) for kind, args in view.recipes]
        if not view.screen:
            for each in summaries:
                if isinstance(each, Sum) and not math.isfinite(each.total):
                    rows.check(where)
        return rows.total, summaries

    width = 1 if given.pred.ndim == 1 else given.pred.shape[1]
    size = len(given)
    block = _LEAST_BLOCK if size <= _LEAST_BLOCK else _block_of(part, width)
    if size <= block:
        weight, summaries = summarise(None) if size else (0.0, [])
    else:
        try:
            blocks = map_blocks(summarise, len(given), block)
        except InputError as error:
            raise _among_all(given, where) or error from None
        weight = sum(total for total, _ in blocks)
        columns = zip(*(each for total, each in blocks if total), strict=True)
        summaries = [type(column[0]).merged(column) for column in columns]
    by_key = {key: [summaries[at] for at in needs] for key, needs in view.needs.items() if weight}
    return TargetTally(tuple(view.measures), target, given.reading, width, weight, by_key)


def _among_all(rows: Rows, where: Callable[[int], str]) -> InputError | None:
    """The error that a block met, with its count and position among all the rows."""
    try:
        with np.errstate(all="ignore"):
            rows.ready(where)
    except InputError as error:
        return error
    return None
