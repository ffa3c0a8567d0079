"""The target and its weights, converted and checked once for all folds."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array, as_array, check_length, column_names, numbers
from lossary.adapters.columns.classes import Classes, check_discrete, find_classes
from lossary.adapters.columns.labels import Column, Labels, encode, encode_together, length, take
from lossary.adapters.columns.missing import (
    complete_rows,
    missing_rows,
    refuse_missing,
    warn_of_dropped,
)
from lossary.adapters.columns.weights import checked_weights
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.truths import JointTruth, one_label_a_row
from lossary.catalog.measures.measure import Measure
from lossary.catalog.scoring.columns import GROUPINGS
from lossary.catalog.scoring.groups import named_columns, segments_of
from lossary.losses.errors import Argument, InputError, Option
from lossary.losses.stored import record

SERIES = "series"
"""The argument that names each row's series, and its key among the groupings."""


@record
class Target(NamedTuple):
    """Every array has an entry for each row of the data, and none is the caller's own."""

    values: Array | None
    """As numbers, as a joint truth reads it, or as it came for a bare function. None where only
    `labels` are read."""
    labels: Labels | None
    classes: Classes | None
    names: list[Any] | None
    """The columns of a table of several targets, or of a joint truth."""
    weights: Array | None
    """The weights that score, with the class weights in them."""
    index: Any
    """The pandas index of the data, if it has one."""
    groupings: Mapping[str, Labels] | None = None
    """The columns, such as `query`, that some measures work within."""
    periods: Array | None = None
    """Each row's rank in time, where that is known."""

    @property
    def size(self) -> int:
        column = self.values if self.labels is None else self.labels
        assert column is not None
        return length(column)


def joint_truth(measures: Mapping[str, Measure]) -> JointTruth | None:
    """The truth of several columns that the measures read, if they do. None may read another."""
    truths = {key: each._kind.truth for key, each in measures.items()}
    for key, truth in truths.items():
        if isinstance(truth, JointTruth):
            for other in (other for other, own in truths.items() if own is not truth):
                raise InputError(
                    f"{key} reads a {truth.task} truth, and {other} does not. Leave one out, or "
                    "say what a function reads with lossary.measure."
                )
            return truth
    return None


def holds_labels(y: Any) -> bool:
    """Whether `y` can only be classes: text, booleans or a categorical."""
    if any(word in str(getattr(y, "dtype", "")).lower() for word in ("categor", "enum")):
        return True
    head = as_array(y[:100] if isinstance(y, list | tuple) else y, "y")[:100]
    return head.dtype.kind in "bUST" or any(isinstance(each, str | bool) for each in head.flat)


def read_labels(y: Any, options: Options) -> tuple[Labels, Classes]:
    with one_label_a_row(y, "y"):
        labels = encode(y, "y", limit=None)
    if options.classes is None:
        check_discrete(labels, "y", "A continuous target needs a regressor and its measures.")
    labels = encode(labels, "y")
    if not labels.values:
        raise InputError("Every value of y is missing.")
    classes = find_classes(labels, classes=options.classes, positive=options.positive)
    return labels._replace(codes=labels.codes.copy()), classes


def pop_groupings(keywords: dict[str, Any]) -> dict[str, Any]:
    """The columns among a call's keywords, which are taken out of them."""
    given = {name: keywords.pop(name, None) for name in (*GROUPINGS, SERIES)}
    return {name: column for name, column in given.items() if column is not None}


def read_groupings(given: Mapping[str, Any], size: int) -> dict[str, Labels]:
    return {
        name: _read_series(column, size) if name == SERIES else _read_grouping(column, name, size)
        for name, column in given.items()
    }


def _read_grouping(column: Any, name: str, size: int) -> Labels:
    labels = encode_together(column, Argument(name))
    check_length(labels.codes, Argument(name), size, "X")
    return labels._replace(codes=labels.codes.copy())


def _read_series(series: Any, size: int) -> Labels:
    """One column's labels; or for several, such as shop and item, each row's tuple of them."""
    if isinstance(series, str):
        raise InputError(
            Option(SERIES), f" must hold each row's series, as frame[{series!r}] does, not a name."
        )
    columns = [_read_grouping(each, SERIES, size) for _, each in named_columns(series)]
    for each in columns:
        refuse_missing(each, Argument(SERIES), advice="Every row needs a series.")
    if len(columns) == 1:
        return columns[0]
    combined = segments_of(dict(enumerate(columns)), size)
    return Labels(combined.codes, list(combined.keys))


def read_numbers(y: Any) -> Array:
    return numbers(y, "y").astype(np.float64)


def target_names(y: Any) -> list[Any] | None:
    names = column_names(y)
    return names if names and len(names) > 1 else None


def for_model(y: Any, labels: Labels | None) -> Any:
    """`y` as a model gets it: pandas and tables as they are, any other column as an array."""
    if (
        labels is not None and labels.has_missing
    ):  # missing ones would have turned whole numbers into objects
        return np.array(labels.values)[labels.codes]
    if hasattr(y, "iloc"):
        return y.iloc[:, 0] if y.shape[1:] == (1,) else y
    return y if target_names(y) and hasattr(y, "shape") else as_array(y, "y")


def rows_with_target(column: Column, rows: Array, options: Options, name: str = "y") -> Array:
    """`rows`, less those whose target is missing if the caller asked to drop them."""
    if not missing_rows(column).any():
        return rows
    if options.missing != "drop":
        refuse_missing(take(column, rows), name, lambda row: options.where(int(rows[row])))
    kept = complete_rows([take(column, rows)])
    if kept is None:
        return rows
    warn_of_dropped(len(rows) - len(kept), len(kept))
    return rows[kept]


def read_weights(weights: Any, size: int, name: str, options: Options) -> Array | None:
    if weights is None:
        return None
    return checked_weights(weights, size, name, "X", options.where).copy()
