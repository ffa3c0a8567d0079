"""What the kinds that predict several labels a row share."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import Classes
from lossary.adapters.columns.missing import refuse_missing
from lossary.adapters.columns.sparse import Sparse, is_sparse
from lossary.adapters.models.estimators import Operation, model_kind
from lossary.catalog.kinds.base import Description, Given, Kind, Matched, kind_named
from lossary.catalog.kinds.multilabel.tables import (
    AS_SETS,
    Side,
    beside_sets,
    check_cells,
    is_sets,
    labels_of,
)
from lossary.catalog.kinds.multilabel.truth import LABELS
from lossary.catalog.kinds.of_classes import OfClasses
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.rows import Rows
from lossary.losses.errors import Y_PRED, Y_TRUE
from lossary.losses.facts import Floats

ABSENT_OR_PRESENT = Classes((0, 1), positive=1)
"""The two classes of one label."""


def per_label(cell: Kind) -> Kind:
    """The kind that has a prediction of the kind `cell` for each label."""
    return kind_named("label_scores").of(cell) if cell.by_class else kind_named("label_set")  # type: ignore[attr-defined]


class OfLabels(Kind):
    """A prediction for each label, which is read as that of two classes would be."""

    truth = LABELS
    widths = (5,)
    cell: OfClasses
    """What each cell of the table holds."""

    def implied(
        self,
        beside: Collection[Kind],
        columns: Description,
        options: Options,
        parameters: Mapping[str, Any],
    ) -> Kind:
        cells = {each.cell for each in beside if isinstance(each, OfLabels)}
        return per_label(self.cell.implied(cells, Description(), options, parameters))

    def reading(self, held: Kind, read: Callable[[Kind, Kind], Kind | None]) -> Kind | None:
        cell = read(held.cell if isinstance(held, OfLabels) else held, self.cell)
        return per_label(cell) if isinstance(cell, OfClasses) else None

    def check_threshold(self, threshold: float) -> None:
        self.cell.check_threshold(threshold)

    def given_by(self, model: Any, operation: Operation) -> str | None:
        return "label" if operation == "predict" and model_kind(model) == "classifier" else None

    def match(self, given: Given, options: Options) -> list[Matched]:
        sides = [*map(Side.of, given[:2], given.inputs, (Y_TRUE, Y_PRED))]
        sides = [*map(beside_sets, sides, given.inputs, sides[::-1])]
        for side in sides:
            if is_sets(side.values):
                refuse_missing(side.values, side.argument, options.where)
        labels = labels_of(sides, options)
        y, pred = (side.table(labels) for side in sides)
        more = options.classes is None and all(is_sets(side.values) for side in sides)
        if more:
            options.check_coding(*(side.seen() for side in sides))
        return [Matched(y, pred, columns=labels, open_ended=more)]

    def check(self, rows: Rows, where: Callable[[int], str]) -> None:
        check_cells(rows.y, Y_TRUE, where, AS_SETS)

    def dense(self, pred: Any) -> Array:
        """A prediction, or some of its columns, as the values that `cell` reads."""
        raise NotImplementedError

    def labels(self, rows: Rows) -> Sparse:
        """The labels that are predicted."""
        raise NotImplementedError

    def as_two_classes(self, rows: Rows, y: Array, pred: Array, weights: Floats | None) -> Rows:
        """Some cells of `rows`, as ready rows that have or lack one label."""
        reading = rows.reading._replace(
            prediction=self.cell.name, classes=ABSENT_OR_PRESENT, columns=None, open_ended=False
        )
        return Rows(y, pred, None, reading).reweighted(weights)

    def cells(self, rows: Rows) -> Rows:
        """Every cell as an unweighted row of its own, row by row."""
        return self.as_two_classes(
            rows, present(rows.y).ravel(), self.dense(rows.pred).ravel(), None
        )

    def each_label(self, rows: Rows) -> Iterator[Rows]:
        """The rows of one label after another, so that only one is ever dense."""
        tables: list[Any] = [rows.y, rows.pred]
        y, pred = (each.tocsc() if is_sparse(each) else each for each in tables)
        for at in range(y.shape[1]):
            own = present(y[:, at : at + 1]).ravel(), self.dense(pred[:, at : at + 1]).ravel()
            yield self.as_two_classes(rows, *own, rows.weights)

    def columns(self, values: Floats, width: int) -> Floats:
        return values.astype(np.float64)

    def from_chances(self, chances: Floats) -> Array:
        """The prediction that says what this probability for each label says."""
        both = np.column_stack([1 - chances.ravel(), chances.ravel()])
        return self.cell.from_probabilities(both).reshape(chances.shape)

    def samples(
        self, rng: "np.random.Generator", rows: int, width: int, allowed: Callable[[Floats], Floats]
    ) -> Iterator[tuple[Array, Array]]:
        """Every row has and lacks a label, and is predicted to."""
        for tied in (False, True):
            y, said = (np.eye(width)[rng.integers(width, size=rows)] for _ in range(2))
            y[(rng.random(y.shape) < 0.3) & (np.roll(y, 1, axis=1) == 0)] = 1
            chances = 0.3 * y + rng.uniform(0.05, 0.65, y.shape)
            chances = np.where(said, 0.8, np.where(np.roll(said, 1, axis=1), 0.2, chances))
            yield y, self.from_chances(chances.round(1) if tied else chances)

    def extremes(self, width: int) -> Iterator[tuple[Array, Array]]:
        for y in (np.zeros((2, 2)), np.eye(2), np.eye(60), 1 - np.eye(60)):
            for chances in (y, 1 - y, np.full(y.shape, 0.5)):
                yield y, self.from_chances(chances)


def present(table: Sparse) -> Array:
    """A sparse 0/1 table as a dense one of bytes."""
    return table.astype(np.int8).toarray()  # type: ignore[no-any-return]
