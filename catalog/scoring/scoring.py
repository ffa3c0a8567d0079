"""One call's data, converted once, for all its measures and any subset of its rows."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array, check_indexes
from lossary.adapters.columns.labels import Labels
from lossary.adapters.columns.missing import missing_rows
from lossary.adapters.columns.weights import check_weights, weight_column
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.measure import Measure
from lossary.catalog.registry.from_function import NoRowValues
from lossary.catalog.scoring.options import Options
from lossary.catalog.scoring.read import Column, converted, length, rows_of
from lossary.catalog.scoring.tally import Tally, TargetTally
from lossary.catalog.scoring.views import View, views_of
from lossary.catalog.summaries.base import Sum, Summary
from lossary.losses.errors import InputError
from lossary.losses.facts import Floats
from lossary.losses.threads import BLOCK, map_blocks


class TargetRows(NamedTuple):
    """The rows of one target, as one group of measures reads them."""

    view: View
    target: Any
    rows: Rows


class Scoring(NamedTuple):
    """Make one with `prepare`. The values of its rows are checked as they are tallied."""

    measures: dict[str, Measure]
    options: Options
    parts: list[TargetRows]
    size: int
    kept: Array | None = None
    """Where missing values were dropped, the original positions of the rows that remain."""
    dropped: int = 0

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

    def tally(self) -> Tally:
        """Check the rows and summarise them."""
        pieces = [_summarised(part, self.where) for part in self.parts]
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
                            mean = 1 if measure.aggregation == "sum" else rows.total / len(rows)
                            terms *= rows.weights / mean
                        terms[rows.weights == 0] = 0
                values[target] = terms
        return values


def prepare(
    measures: dict[str, Measure], y_true: Any, y_pred: Any, weights: Any, options: Options
) -> Scoring:
    """Convert the columns, fix the classes, and drop missing rows if that was asked for."""
    if type(y_true) is not np.ndarray or type(y_pred) is not np.ndarray:
        check_indexes(y_true=y_true, y_pred=y_pred, weights=weights)
    views = views_of(measures, options, y_true, y_pred)
    columns = [converted(view, y_true, y_pred, options) for view in views]
    size, kept, dropped = length(columns[0][0]), None, 0
    if not size:
        raise NothingLeft("y_true has no rows, so there is nothing to score.")
    if weights is not None:
        weights = weight_column(weights, size)
    if options.missing == "drop":
        gaps = np.logical_or.reduce([missing_rows(each) for pair in columns for each in pair])
        if dropped := int(gaps.sum()):
            kept, size = np.flatnonzero(~gaps), size - dropped
            if not size:
                raise NothingLeft("Every row has a missing value, so there is nothing to score.")
            columns = [(_take(y, kept), _take(pred, kept)) for y, pred in columns]
            if weights is not None:
                check_weights(weights, where=options.where)
                weights = weights[kept]
    parts = [
        TargetRows(view, target, rows)
        for view, (y, pred) in zip(views, columns, strict=True)
        for target, rows in rows_of(view, y, pred, weights, (y_true, y_pred), options)
    ]
    return Scoring(measures, options, parts, size, kept, dropped)


class NothingLeft(InputError):
    """There is no row, or none without a missing value. One batch of a stream may be like that."""


def _take(column: Column, rows: Array) -> Column:
    return column.take(rows) if isinstance(column, Labels) else column[rows]


def _summarised(part: TargetRows, where: Callable[[int], str]) -> TargetTally:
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
    # Rows that need no converting or screening make few temporaries, so more of them fit a block.
    light = not view.screen and given.y.dtype == given.pred.dtype == np.float64
    block = max(2 * BLOCK // max(width, 1 if light else 2), 256)
    if len(given.y) <= block:
        weight, summaries = summarise(None) if len(given.y) else (0.0, [])
    else:
        try:
            blocks = map_blocks(summarise, len(given.y), block)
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
