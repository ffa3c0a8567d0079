"""The target and its weights, converted and checked once for all folds."""

from typing import Any, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array, as_array, column_names, numbers
from lossary.adapters.columns.classes import Classes, check_discrete, find_classes
from lossary.adapters.columns.labels import Labels, encode
from lossary.adapters.columns.missing import missing_rows
from lossary.adapters.columns.weights import checked_weights, class_factors
from lossary.catalog.scoring.options import Options
from lossary.losses.errors import InputError, warn
from lossary.losses.stored import record


@record
class Target(NamedTuple):
    """Every array has an entry for each row of the data, and none is the caller's own."""

    values: Array | None
    """As numbers, or as it came for a bare function; None where only `labels` are read."""
    labels: Labels | None
    classes: Classes | None
    names: list[Any] | None
    """The columns of a table of several targets."""
    weights: Array | None
    """The weights that score, with the class weights in them."""
    index: Any
    """The pandas index of the data, if it has one."""


def holds_labels(y: Any) -> bool:
    """Whether `y` can only be classes: text, booleans or a categorical."""
    if any(word in str(getattr(y, "dtype", "")).lower() for word in ("categor", "enum")):
        return True
    head = as_array(y[:100] if isinstance(y, list | tuple) else y, "y")[:100]
    return head.dtype.kind in "bUST" or any(isinstance(each, str | bool) for each in head.flat)


def read_labels(y: Any, options: Options) -> tuple[Labels, Classes]:
    labels = encode(y, "y", limit=None)
    if options.classes is None:
        check_discrete(labels, "y", "A continuous target needs a regressor and its measures.")
    labels = encode(labels, "y")
    if not labels.values:
        raise InputError("Every value of y is missing.")
    classes = find_classes(labels, classes=options.classes, positive=options.positive)
    return labels._replace(codes=labels.codes.copy()), classes


def read_numbers(y: Any) -> Array:
    return numbers(y, "y").astype(np.float64)


def target_names(y: Any) -> list[Any] | None:
    names = column_names(y)
    return names if names and len(names) > 1 else None


def for_model(y: Any, labels: Labels | None) -> Any:
    """`y` as a model gets it: pandas and tables as they are, any other column as an array."""
    if labels is not None and labels.gaps:  # gaps would have turned whole numbers into objects
        return np.array(labels.values)[labels.codes]
    if hasattr(y, "iloc"):
        return y.iloc[:, 0] if y.shape[1:] == (1,) else y
    return y if target_names(y) and hasattr(y, "shape") else as_array(y, "y")


def rows_with_target(column: Labels | Array, rows: Array, options: Options) -> Array:
    """`rows`, less those whose target is missing if the caller asked to drop them."""
    gaps: Array = missing_rows(column)[rows]
    if not (count := int(gaps.sum())):
        return rows
    if options.missing != "drop" or count == len(rows):
        raise InputError(
            f"y has {count:,} missing value{'s' * (count > 1)}, the first at "
            f'{options.where(int(rows[gaps.argmax()]))}. Fill them in, or pass missing="drop" to '
            "leave those rows out."
        )
    warn(f"Dropped {count:,} of {len(rows):,} rows whose target is missing.")
    return rows[~gaps]


def read_weights(weights: Any, size: int, name: str, options: Options) -> Array | None:
    if weights is None:
        return None
    return checked_weights(weights, size, name, "X", options.where).copy()


def with_class_weights(weights: Array | None, truth: Labels, class_weights: Any) -> Array:
    factors = np.append(class_factors(class_weights, truth), 0.0)[truth.codes]
    return factors if weights is None else factors * weights
