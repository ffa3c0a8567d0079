"""A score for each of the labels that a row may have; or a probability, or a logit."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array, numbers
from lossary.adapters.columns.sparse import Sparse, is_sparse, to_sparse
from lossary.adapters.models.estimators import Operation
from lossary.catalog.kinds.base import Example, Kind, Wanted, kind_named
from lossary.catalog.kinds.multilabel.kind import OfLabels, present
from lossary.catalog.kinds.multilabel.tables import Side
from lossary.catalog.kinds.of_classes import ByClass
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.rows import Rows
from lossary.losses.errors import Y_PRED, InputError


class LabelScores(OfLabels):
    name, title, per_row = "label_scores", "Scores of several labels", "a score for each label"
    cell: ByClass
    usual = ("auc", "average_precision", "coverage_error")
    example = Example(
        "Which of three topics four articles have, and their scores, weighted by readers",
        [[1, 0, 0], [1, 1, 0], [0, 1, 1], [0, 0, 1]],
        [[0.9, 0.2, 0.1], [0.7, 0.3, 0.4], [0.1, 0.8, 0.6], [0.5, 0.6, 0.4]],
        [5, 1, 3, 1],
    )

    def __init__(self, cell: Kind) -> None:
        if not isinstance(cell, ByClass):
            raise InputError(f"label_scores cannot be {cell.noun}.")
        self.cell, self.raw, self.methods = cell, cell.raw, cell.methods
        self.noun = f"{cell.noun} of several labels"

    @staticmethod
    @cache
    def of(cell: Kind) -> "LabelScores":
        return LabelScores(cell)

    @property
    def spec(self) -> str | None:
        return self.name if self.cell.name == "score" else f"{self.name}({self.cell.name})"

    def with_arguments(self, arguments: tuple[str, ...]) -> Kind:
        named = (
            kind_named(each) for each in arguments if each in ("probability", "score", "logit")
        )
        if len(arguments) != 1 or (cell := next(named, None)) is None:
            raise InputError("label_scores takes one of probability, score and logit in brackets.")
        return self.of(cell)

    def check_link(self) -> None:
        self.cell.check_link()

    def output(self, model: Any, operation: Operation, X: Any, wanted: Wanted) -> Array:
        output, name, labels = (
            getattr(model, operation)(X),
            f"The output of {operation}",
            wanted.names or (),
        )
        if _is_one_table_a_label(output):
            output = _chances_of_one(output, getattr(model, "classes_", None))
        elif len(labels) == 1 and operation == "predict_proba":
            output = _chances_of_one([np.asarray(output)], [getattr(model, "classes_", (0, 1))])
        return Side.of(_table(output, name), output, name).table(labels)  # type: ignore[no-any-return]

    def convert(self, column: Any, options: Options) -> Array:
        table = _table(_chances_of_one(column) if _is_one_table_a_label(column) else column, Y_PRED)
        if type(self.cell).convert is Kind.convert:
            return table
        by_cell = options._replace(where=_by_cell(options.where, table.shape[1]))
        return np.asarray(self.cell.convert(table.ravel(), by_cell)).reshape(table.shape)

    def check(self, rows: Rows, where: Callable[[int], str]) -> None:
        super().check(rows, where)
        self.cell.check(self.cells(rows), _by_cell(where, rows.pred.shape[1]))

    def dense(self, pred: Any) -> Array:
        return pred  # type: ignore[no-any-return]

    def labels(self, rows: Rows) -> Sparse:
        return to_sparse(self.cells(rows).labels().reshape(rows.pred.shape))

    def arguments(self, rows: Rows) -> tuple[Any, ...]:
        return present(rows.y).astype(bool), rows.pred.copy()

    def sentence(self, columns: Mapping[Any, str]) -> str | None:
        return f"Each column of predictions is the {self.cell.singular} of one label."

    def columns(self, values: Any, width: int) -> Any:
        return self.from_chances(values)

    def placeholder(self, rows: int, targets: tuple[int, ...]) -> Array:
        return np.full((rows, *targets), 0.5)


def _table(column: Any, name: str) -> Array:
    if is_sparse(column):
        raise InputError(
            name,
            " is sparse, but scores are needed for every label. Pass a dense table; or, for a "
            "measure of labels, the sparse 0/1 table of those that are predicted.",
        )
    table = numbers(column, name)
    return table[:, None] if table.ndim == 1 else table


def _is_one_table_a_label(output: Any) -> bool:
    """As the `predict_proba` of scikit-learn's models of several outputs gives."""
    return isinstance(output, list) and bool(output) and getattr(output[0], "ndim", 0) == 2


def _chances_of_one(tables: list[Array], classes: Any = None) -> Array:
    """A model that never saw a label gives it no column, and so the probability 0."""
    columns = []
    for at, table in enumerate(tables):
        own = [0, 1] if classes is None else list(classes[at])
        if table.shape[1:] != (len(own),):
            raise InputError(
                f"The probabilities of label number {at} have the shape {table.shape}, and not a "
                "column each for 0 and 1. Pass one table, of the probability of each label."
            )
        columns.append(table[:, own.index(1)] if 1 in own else np.zeros(len(table)))
    return np.column_stack(columns)


def _by_cell(where: Callable[[int], str], width: int) -> Callable[[int], str]:
    return lambda cell: where(cell // width)


KIND = LabelScores.of(kind_named("score"))
