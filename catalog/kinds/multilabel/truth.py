"""A truth of any number of labels in each row."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.labels import Column
from lossary.adapters.columns.missing import missing_rows
from lossary.adapters.columns.sparse import Sparse, is_sparse, rows_of_cells
from lossary.catalog.kinds.multilabel.tables import Side, convert_labels, labels_of
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.truths import JointTruth
from lossary.losses.errors import Y_TRUE, InputError


class _Labels(JointTruth):
    task, has_classes = "multilabel", True

    def convert(self, column: Any, options: Options, name: str = Y_TRUE) -> Column:
        return convert_labels(column, name)

    def level(self, values: Array) -> Array:
        return values.sum(axis=1)  # type: ignore[no-any-return]

    def read(self, y: Any, options: Options) -> tuple[Sparse, list[Any]]:
        side = Side.of(convert_labels(y, "y"), y, "y")
        if not (labels := labels_of([side], options)):
            raise InputError("No row of y has a label.")
        return side.table(labels), list(labels)

    def for_model(self, y: Any, values: Sparse) -> Any:
        """Dense unless it came sparse, since few of scikit-learn's models take a sparse y."""
        table = (values == 1).astype(np.int64)
        if is_sparse(y):
            return table
        table = table.toarray()
        return table[:, 0] if table.shape[1] == 1 else table

    def strata(self, values: Sparse) -> Column:
        """Each row's rarest label, as its place from the rarest to the commonest."""
        width = values.shape[1]
        places = np.bincount(values.indices, minlength=width).argsort(kind="stable").argsort()
        rarest = np.full(values.shape[0], float(width))
        np.minimum.at(rarest, rows_of_cells(values), places[values.indices].astype(np.float64))
        return np.where(missing_rows(values), np.nan, rarest)

    def listed(self, values: Sparse, names: Sequence[Any] | None) -> list[Any]:
        assert names is not None
        return [[names[at] for at in row] for row in np.split(values.indices, values.indptr[1:-1])]

    def constant_model(self) -> Any:
        from sklearn.dummy import DummyClassifier

        return DummyClassifier(strategy="prior")


LABELS = _Labels()
