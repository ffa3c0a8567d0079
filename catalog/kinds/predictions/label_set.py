"""The labels that each row is predicted to have."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.labels import Column
from lossary.adapters.columns.sparse import Sparse, of_cells
from lossary.adapters.models.estimators import Operation
from lossary.catalog.kinds.base import Example, Wanted
from lossary.catalog.kinds.multilabel.kind import OfLabels, present
from lossary.catalog.kinds.multilabel.tables import Side, check_cells, convert_labels
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.predictions import label
from lossary.catalog.kinds.rows import Rows
from lossary.losses.errors import Y_PRED


class LabelSet(OfLabels):
    name, title, noun, per_row = "label_set", "Sets of labels", "sets of labels", "a set of labels"
    cell, takes_threshold = label.KIND, True
    usual = ("hamming_loss", "subset_accuracy")
    example = Example(
        "The topics of four articles, and those predicted, weighted by readers",
        [["art"], ["art", "law"], ["law", "tax"], ["tax"]],
        [["art"], ["art"], ["law", "tax"], ["law", "tax"]],
        [5, 1, 3, 1],
    )

    def output(self, model: Any, operation: Operation, X: Any, wanted: Wanted) -> Sparse:
        output, name = getattr(model, operation)(X), f"The output of {operation}"
        return Side.of(convert_labels(output, name), output, name).table(wanted.names or ())

    def convert(self, column: Any, options: Options) -> Column:
        return convert_labels(column, Y_PRED)

    def check(self, rows: Rows, where: Callable[[int], str]) -> None:
        super().check(rows, where)
        check_cells(rows.pred, Y_PRED, where, label.NOT_DECIDED)

    def dense(self, pred: Any) -> Array:
        return present(pred)

    def labels(self, rows: Rows) -> Sparse:
        return rows.pred

    def arguments(self, rows: Rows) -> tuple[Any, ...]:
        return present(rows.y).astype(bool), present(rows.labels()).astype(bool)

    def placeholder(self, rows: int, targets: tuple[int, ...]) -> Sparse:
        return of_cells(np.ones(0), np.zeros(0, np.intp), np.zeros(rows + 1, np.intp), targets[0])


KIND = LabelSet()
