"""A fitted model's output, aligned with the classes or the targets."""

from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array, as_array, column_names, numbers
from lossary.adapters.columns.classes import Classes, format_labels, in_order, labels_named
from lossary.adapters.columns.labels import Labels, plain_label
from lossary.adapters.columns.names import match_classes, match_targets
from lossary.adapters.models.estimators import Operation, model_name, tags_of
from lossary.adapters.models.nesting import descends_from, layers
from lossary.losses.errors import InputError, Message, Option, warn

_OWN_SCORES = ("OneVsRestClassifier", "OneVsOneClassifier", "AdaBoostClassifier")
"""Wrappers whose raw scores are not those of the model inside."""


def predicted(
    model: Any,
    operation: Operation,
    X: Any,
    classes: Classes | None = None,
    targets: list[Any] | None = None,
) -> Array:
    """A fitted model's output, with its columns in the order of `classes` or of `targets`.

    A class that the model never saw has probability 0 and the score -inf. The raw scores of two
    classes are one column, that of `classes.pivot`.
    """
    output = getattr(model, operation)(X)
    if classes is not None and detects_outliers(model):
        return _by_outlier_class(np.asarray(output), operation, classes)
    _refuse_reordered(output, X)
    names = column_names(output)
    if operation == "predict" or classes is None:
        values = as_array(output, f"The output of {operation}")
        if names and targets and len(names) == len(targets):
            return values[:, match_targets(targets, names)]
        return values
    values = numbers(output, f"The output of {operation}")
    own = _column_classes(model, names if values.ndim == 2 else None, classes)
    raw = operation == "decision_function"
    if raw and len(own) > 2:
        refuse_pairwise_scores(model)
    if values.ndim == 1 and len(own) == 2:
        if classes.positive == 0 and not hasattr(model, "classes_"):
            raise InputError(
                f"It gave one column, which may be that of {own[0]!r} or of {own[1]!r}. Set "
                "classes_ in the model's fit: the column is then read as that of classes_[1]."
            )
        values = np.column_stack([-values if raw else 1 - values, values])
        if raw and len(classes.labels) == 2:
            return values[:, own.index(classes.labels[classes.pivot])].copy()
    table = values.reshape(len(values), -1)
    if table.shape[1] != len(own):
        raise InputError(
            f"{operation} gave {table.shape[1]} columns for the classes {format_labels(own)}; "
            "it must give one for each."
        )
    if own == list(classes.labels):
        return table
    full = np.full((len(table), len(classes.labels)), -np.inf if raw else 0.0)
    full[:, [classes.labels.index(label) for label in own]] = table
    return full


def raw_prediction(model: Any, X: Any) -> Any:
    """What `predict` gives, with its columns' names."""
    output = model.predict(X)
    _refuse_reordered(output, X)
    return output


def refuse_pairwise_scores(model: Any) -> None:
    """For more than two classes: one-against-one scores would be read as those of the classes."""
    for each in layers(model):
        if descends_from(each, *_OWN_SCORES):
            return
        if getattr(each, "decision_function_shape", None) == "ovo":
            raise InputError(
                f"This {model_name(each)} scores pairs of classes, not classes. "
                'Set its decision_function_shape="ovr".'
            )


def detects_outliers(model: Any) -> bool:
    """Whether it predicts as scikit-learn's detectors do: -1, and a low score, for an outlier."""
    kinds = (getattr(tags_of(each), "estimator_type", None) for each in layers(model))
    return hasattr(model, "score_samples") and "outlier_detector" in kinds


def outlier_class(classes: Classes) -> int:
    """The position of -1 among the labels ±1; otherwise that of the positive class, or else 0."""
    if len(classes.labels) > 2:
        raise InputError(
            f"An outlier detector has two classes, but y has {format_labels(classes.labels)}."
        )
    return classes.labels.index(-1) if -1 in classes.labels else classes.positive or 0


def warn_of_common_outliers(labels: Labels, classes: Classes) -> None:
    outlier = classes.labels[outlier_class(classes)]
    counts = np.bincount(labels.codes[labels.codes >= 0], minlength=len(labels.values))
    if (
        share := dict(zip(labels.values, counts, strict=True)).get(outlier, 0) / counts.sum()
    ) > 0.5:
        warn(
            Message(
                f"The detector's outliers are read as the class {outlier!r}, which {share:.0%} of "
                "the rows have. If they are the other class, ",
                "code y as -1 for an outlier."
                if outlier == -1
                else Message("name it with ", Option("positive"), "."),
            )
        )


def _by_outlier_class(output: Array, operation: Operation, classes: Classes) -> Array:
    outlier = outlier_class(classes)
    if operation == "predict":
        return np.array(classes.labels)[np.where(output < 0, outlier, 1 - outlier)]
    return -output if outlier == classes.pivot else output


def _refuse_reordered(output: Any, X: Any) -> None:
    if not (hasattr(output, "iloc") and hasattr(X, "iloc")) or output.index.equals(X.index):
        return
    fresh = np.array_equal(output.index, np.arange(len(output)))
    if not fresh and output.index.isin(X.index).all():
        raise InputError("Its pandas index shows that the rows came back in another order.")


def _column_classes(model: Any, names: list[Any] | None, classes: Classes) -> list[Any]:
    """The class of each column of a model's probabilities or scores."""
    known = set(classes.labels)
    if names and known.issuperset(named := labels_named(names, classes.labels)):
        return named
    if names and len(names) == len(known) and (spelt := match_classes(names, [*known], [*known])):
        return spelt
    if not hasattr(model, "classes_"):
        if list(classes.labels) != in_order(classes.labels):
            raise InputError(
                f"{model_name(model)} has no classes_, so its columns may follow the declared "
                f"order, {format_labels(classes.labels)}, or the sorted one. Set classes_ in its "
                "fit."
            )
        return list(classes.labels)
    own = [plain_label(label) for label in model.classes_]
    if not known.issuperset(own):
        raise InputError(
            f"The model's classes_ are {format_labels(own)}, but those of y are "
            f"{format_labels(classes.labels)}."
        )
    return own
