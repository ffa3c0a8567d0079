"""A measure of labels at every threshold, from the four cells of the confusion table at each."""

import numpy as np

from lossary.adapters.columns.classes import Classes
from lossary.catalog.kinds.options import IfUndefined
from lossary.catalog.kinds.rows import Reading, Rows
from lossary.catalog.measures.classification.rank_areas import below
from lossary.catalog.measures.define import PerClass
from lossary.catalog.measures.measure import Measure
from lossary.catalog.scoring.tally import filled, finished, mean_over_classes
from lossary.catalog.summaries.base import Recipe, Sum
from lossary.catalog.summaries.confusion import Confusion, TwoClassTables
from lossary.catalog.summaries.ranking import Steps
from lossary.losses.errors import InputError, Option
from lossary.losses.facts import Floats
from lossary.losses.threads import BLOCK


def sweep(measure: Measure, classes: Classes, steps: Steps, undefined: IfUndefined) -> Floats:
    """The measure with no row called positive, and then down to each step in turn."""
    if measure._grouping:
        raise InputError(
            f"{measure.name} compares groups, which a curve over thresholds does not keep apart. "
            "Score it at each threshold that you consider, with ",
            Option("threshold"),
            ".",
        )
    positives, negatives = np.append(0, steps.positives), np.append(0, steps.negatives)
    cells = np.array([below(negatives), negatives.cumsum(), below(positives), positives.cumsum()])
    if classes.positive_index() == 0:
        cells = cells[::-1]
    recipes = measure._recipes()
    with np.errstate(all="ignore"):
        if recipes == (Recipe(Confusion),):
            blocks = (cells[:, start : start + BLOCK] for start in range(0, len(positives), BLOCK))
            values = np.concatenate(
                [_of_tables(measure, TwoClassTables(classes, block), undefined) for block in blocks]
            )
        elif [recipe.kind for recipe in recipes] == [Sum]:
            values = _of_terms(measure, _four_rows(classes, None), cells)
        else:
            values = np.array([_of_rows(measure, _four_rows(classes, each)) for each in cells.T])
    return filled(values, undefined)


def _of_tables(measure: Measure, tables: TwoClassTables, undefined: IfUndefined) -> Floats:
    result = measure._finish(tables, **measure.params)
    if not isinstance(result, PerClass):
        return result  # type: ignore[no-any-return]
    if result.shares is None:
        raise InputError(
            "A curve needs one number at each threshold, not ", Option("average", "per_class"), "."
        )
    return mean_over_classes(result, undefined)


def _four_rows(classes: Classes, weights: Floats | None) -> Rows:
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


def _of_rows(measure: Measure, rows: Rows) -> float:
    summaries = [kind.of(rows, *args) for kind, args in measure._recipes()]
    return float(finished(measure, summaries).value)
