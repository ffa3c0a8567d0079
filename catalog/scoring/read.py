"""From a caller's columns to the rows of one view."""

from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import (
    Array,
    as_array,
    check_length,
    column_names,
    is_deferred,
    numbers,
)
from lossary.adapters.columns.classes import Classes, check_discrete, find_classes, format_labels
from lossary.adapters.columns.labels import Labels, encode
from lossary.adapters.columns.missing import refuse_missing
from lossary.adapters.columns.probabilities import align
from lossary.adapters.columns.weights import class_factors
from lossary.catalog.kinds.rows import Reading, Rows
from lossary.catalog.measures.measure import Measure
from lossary.catalog.scoring.options import Options
from lossary.catalog.scoring.views import View
from lossary.losses.errors import InputError

Column = Array | Labels

_HEAD = 1 << 15
_CONTINUOUS = "For a continuous target, ask for a regression measure; or list its classes=."
_NOT_DECIDED = "For probabilities, pass threshold=0.5; for raw scores, prediction='score' too."


def converted(view: View, y_true: Any, y_pred: Any, options: Options) -> tuple[Column, Column]:
    """The truth and the prediction as labels or numbers, of one length. Some may be missing."""
    y: Column
    pred: Column
    if view.prediction in ("label", "probability", "score"):
        y = class_labels(y_true, "y_true", _CONTINUOUS, options)
        labelled = view.prediction == "label"
        pred = (
            class_labels(y_pred, "y_pred", _NOT_DECIDED, options)
            if labelled
            else numbers(y_pred, "y_pred")
        )
    elif view.prediction is None:
        y, pred = as_array(y_true, "y_true"), as_array(y_pred, "y_pred")
    else:
        y, pred = numbers(y_true, "y_true"), numbers(y_pred, "y_pred")
    check_length(pred.codes if isinstance(pred, Labels) else pred, "y_pred", length(y))
    return y, pred


def length(column: Column) -> int:
    return len(column.codes if isinstance(column, Labels) else column)


def class_labels(column: Any, name: str, advice: str, options: Options) -> Labels:
    """A long column's first rows are tried alone, so that ids or measurements fail at once."""
    if not is_deferred(column) and getattr(column, "shape", ()) > (16 * _HEAD,):
        class_labels(column[:_HEAD], name, advice, options)
    labels = encode(column, name, limit=None)
    if options.classes is None:
        check_discrete(labels, name, advice)
    return encode(labels, name)


def rows_of(
    view: View, y: Column, pred: Column, weights: Array | None, names: Any, options: Options
) -> list[tuple[Any, Rows]]:
    """Each target's name and rows; a lone target is named None. `names` are the inputs."""
    factors = strata = classes = None
    if isinstance(y, Labels) or options.class_weights is not None:
        truth = y if isinstance(y, Labels) else class_labels(y, "y_true", _CONTINUOUS, options)
        refuse_missing(truth, "y_true", options.where)
        if options.class_weights is not None:
            factors, strata = class_factors(options.class_weights, truth), truth.codes
    if isinstance(y, Labels):
        classes, pred = _with_classes(view, y, pred, column_names(names[1]), options)
        y = y.codes_in(classes.labels)
    assert not isinstance(pred, Labels)
    raw = options.prediction == "score"
    reading = Reading(
        view.prediction, classes, options.threshold, options.link, raw, view.limits, factors
    )
    if view.prediction is None:
        refuse_missing(y, "y_true", options.where)
        refuse_missing(pred, "y_pred", options.where)
    elif view.prediction == "point" and (y.ndim == 2 or pred.ndim == 2):
        return [
            (name, Rows(y[:, own], pred[:, other], weights, reading, strata))
            for own, (name, other) in enumerate(_targets(view, y, pred, *map(column_names, names)))
        ]
    elif view.prediction in ("interval", "quantiles"):
        pred = _bounds(view, y, pred)
    return [(None, Rows(y, pred, weights, reading, strata))]


def _with_classes(
    view: View, truth: Labels, pred: Column, names: list[Any] | None, options: Options
) -> tuple[Classes, Array]:
    if isinstance(pred, Labels):
        refuse_missing(pred, "y_pred", options.where)
        predicted = pred.seen()
        classes = find_classes(truth, predicted, classes=options.classes, positive=options.positive)
        if options.classes is None:
            options.check_coding(truth.values, predicted)
        values = pred.codes_in(classes.labels)
    else:
        classes, values = align(truth, pred, names, options.classes, options.positive)
    for key, each in view.measures.items():
        if each._binary and len(classes.labels) > 2:
            raise InputError(
                f"{key} needs two classes, but there are {len(classes.labels)}: "
                f"{format_labels(classes.labels)}."
            )
        if len(classes.labels) > 2 and classes.positive is not None:
            refuse_positive(key, each, classes)
        if each.prediction == "label" and view.prediction != "label":
            _check_decision(key, classes, values, options)
    return classes, values


def refuse_positive(key: str, measure: Measure, classes: Classes) -> None:
    """An average over the classes would pass for the value of the one that was named."""
    if measure.params.get("average", "per_class") != "per_class":
        raise InputError(
            f"positive= picks one of two classes, but there are {len(classes.labels)}: "
            f"{format_labels(classes.labels)}. If only two can occur, list them in classes=. "
            "Otherwise "
            f'leave it out, and give {key} average="per_class", or "macro" for their mean.'
        )


def _check_decision(key: str, classes: Classes, values: Array, options: Options) -> None:
    """A measure of labels is about to turn `values` into labels."""
    if options.threshold is not None:
        if len(classes.labels) > 2:
            raise InputError(
                f"threshold= needs two classes, but there are {format_labels(classes.labels)}."
            )
        classes.positive_index()
    elif options.prediction is None and values.ndim == 1 and values.dtype.kind in "iub":
        positive = classes.labels[classes.pivot]
        if positive in (0, -1) or (classes.labels[1 - classes.pivot] == 1):
            raise InputError(
                f"y_pred holds whole numbers, which {key} alone would read as labels but the other "
                f"measures read as probabilities of the class {positive!r}. Score them apart, or "
                'pass prediction="probability".'
            )


def _targets(
    view: View, y: Array, pred: Array, own: list[Any] | None, other: list[Any] | None
) -> list[tuple[Any, int]]:
    """Each target's name, and the column of `pred` that predicts it."""
    if y.shape != pred.shape:
        raise InputError(
            f"{next(iter(view.measures))} needs one prediction for each true value, but y_true has "
            f"shape {y.shape} and y_pred {pred.shape}."
        )
    names = own or other or list(range(y.shape[1]))
    if len(set(names)) < len(names):
        raise InputError(f"The targets' names repeat: {format_labels(names)}.")
    if not (own and other and set(own) & set(other)):
        return list(zip(names, range(len(names)), strict=True))
    if set(own) != set(other):
        raise InputError(
            f"y_true has the columns {format_labels(own)}, but y_pred has {format_labels(other)}. "
            "Name them alike."
        )
    return [(name, other.index(name)) for name in own]


def _bounds(view: View, y: Array, pred: Array) -> Array:
    pred = pred[:, np.newaxis] if pred.ndim == 1 else pred
    if y.ndim != 1 or (view.prediction == "interval" and pred.shape[1] != 2):
        wanted = (
            "two, the lower and the upper bound"
            if view.prediction == "interval"
            else "one per quantile"
        )
        raise InputError(
            f"{next(iter(view.measures))} needs one column in y_true, and in y_pred {wanted}; "
            f"their shapes are {y.shape} and {pred.shape}."
        )
    return pred
