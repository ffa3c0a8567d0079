"""A measure of labels on many confusion tables of two classes at once."""

import numpy as np

from lossary.adapters.columns.classes import Classes
from lossary.catalog.kinds.options import IfUndefined
from lossary.catalog.kinds.rows import Reading, Rows
from lossary.catalog.measures.define import PerClass, mean_over_classes
from lossary.catalog.measures.measure import Measure
from lossary.catalog.summaries.base import Sum
from lossary.catalog.summaries.confusion import Confusion, TwoClassTables
from lossary.losses.errors import InputError, Option
from lossary.losses.facts import Floats
from lossary.losses.threads import BLOCK


def reads_only_counts(measure: Measure) -> bool:
    """Whether `at_tables` can give its values."""
    kinds = [recipe.kind for recipe in measure._recipes()]
    return measure._kind.takes_threshold and kinds in ([Confusion], [Sum])


def at_tables(measure: Measure, classes: Classes, cells: Floats, undefined: IfUndefined) -> Floats:
    """The value on each column of `cells`, whose rows are 2 · true class + predicted class.

    `undefined` is for the classes within an average. A table without a value gives NaN.
    """
    with np.errstate(all="ignore"):
        if measure._recipes()[0].kind is Sum:
            return _of_terms(measure, four_rows(classes, None), cells)
        blocks = (cells[:, start : start + BLOCK] for start in range(0, cells.shape[1], BLOCK))
        return np.concatenate(
            [_of_tables(measure, TwoClassTables(classes, block), undefined) for block in blocks]
        )


def _of_tables(measure: Measure, tables: TwoClassTables, undefined: IfUndefined) -> Floats:
    result = measure._finish(tables, **measure.params)
    if not isinstance(result, PerClass):
        return result  # type: ignore[no-any-return]
    if result.shares is None:
        raise InputError(
            "A curve needs one number at each threshold, not ", Option("average", "per_class"), "."
        )
    return mean_over_classes(result, undefined)


def four_rows(classes: Classes, weights: Floats | None) -> Rows:
    """A row for each cell that has weight, which stands for all the rows in that cell."""
    true, predicted = np.divmod(np.arange(4), 2)
    return Rows(true, predicted, weights, Reading("label", classes)).ready()


def _of_terms(measure: Measure, rows: Rows, cells: Floats) -> Floats:
    terms, params = measure._recipes()[0].args
    totals: Floats = np.where(cells > 0, cells * terms(rows, **params)[:, None], 0).sum(axis=0)
    if measure.aggregation == "sum":
        return totals
    totals /= cells.sum(axis=0)
    return np.sqrt(totals) if measure.aggregation == "rms" else totals
