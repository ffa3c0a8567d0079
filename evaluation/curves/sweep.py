"""A measure of labels at every threshold, from the four cells of the confusion table at each."""

import numpy as np

from lossary.adapters.columns.classes import Classes
from lossary.catalog.kinds.options import IfUndefined
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.classification.rank_areas import below
from lossary.catalog.measures.classification.tables import (
    at_tables,
    four_rows,
    reads_only_counts,
)
from lossary.catalog.measures.define import filled
from lossary.catalog.measures.measure import Measure
from lossary.catalog.scoring.tally import finished
from lossary.catalog.summaries.ranking import Steps
from lossary.losses.errors import InputError, Option
from lossary.losses.facts import Floats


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
    if reads_only_counts(measure):
        return filled(at_tables(measure, classes, cells, undefined), undefined)
    with np.errstate(all="ignore"):
        values = np.array([_of_rows(measure, four_rows(classes, each)) for each in cells.T])
    return filled(values, undefined)


def _of_rows(measure: Measure, rows: Rows) -> float:
    summaries = [kind.of(rows, *args) for kind, args in measure._recipes()]
    return float(finished(measure, summaries).value)
