"""A measure of labels over several labels a row, from the four counts alone."""

from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.catalog.kinds.multilabel.kind import ABSENT_OR_PRESENT
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.classification.tables import at_tables
from lossary.catalog.measures.define import PerUnit, Undefined
from lossary.catalog.measures.measure import Measure
from lossary.catalog.measures.multilabel.averages import over_labels
from lossary.catalog.summaries.base import Recipe
from lossary.catalog.summaries.label_counts import LabelCounts, RowCounts, counts_by_row
from lossary.losses.facts import Floats

_EMPTY = {
    (2, 3): ("it is never true", "no label is true"),
    (1, 3): ("it is never predicted", "no label is predicted"),
    (0, 1): ("it is true in every row", "every label is true"),
    (0, 2): ("it is predicted in every row", "every label is predicted"),
}
"""What it means for a label, and for a row, that two of tn, fp, fn and tp are 0."""
_OTHERWISE = "a count that the measure divides by is 0"


class ByCounts:
    """`binary` is the measure of one label, with all its parameters."""

    def __init__(self, binary: Measure, average: str) -> None:
        self.binary, self.average = binary, average

    def recipes(self) -> tuple[Recipe, ...]:
        return (Recipe(RowCounts if self.average == "samples" else LabelCounts),)

    def terms(self, rows: Rows) -> Floats:
        return self._values(counts_by_row(rows))

    def finish(self, counts: Any) -> Any:
        if not (cells := counts.cells).any():
            raise Undefined("there is no label at all")
        if self.average == "samples":
            values = self._values(cells)
            lacks = np.isnan(values)
            found = PerUnit.of(values, counts.weights, _why(cells[:, lacks], of_rows=True))
            return found._replace(lacking=int(counts.rows[lacks].sum()))
        if self.average == "micro":
            cells = cells.sum(axis=1, keepdims=True)
            if np.isnan(value := self._values(cells)[0]):
                raise Undefined(_why(cells, of_rows=True))
            return value
        values, true = self._values(cells), cells[2] + cells[3]
        counted = np.isnan(values) & ((true > 0) | (self.average != "weighted"))
        why = _why(cells[:, counted], of_rows=False)
        return over_labels(counts.labels, values, true, self.average, why)

    def _values(self, cells: Array) -> Floats:
        return at_tables(self.binary, ABSENT_OR_PRESENT, cells.astype(np.float64), None)


def _why(cells: Array, of_rows: bool) -> str:
    """What all these tables lack."""
    found = [why[of_rows] for empty, why in _EMPTY.items() if not cells[list(empty)].any()]
    return " and ".join(found) if 0 < len(found) < 3 else _OTHERWISE
