"""Any model with scikit-learn's methods: what it is, fitting it, and aligning its predictions."""

import inspect
from typing import Any, Literal, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array, as_array, column_names, library, numbers
from lossary.adapters.columns.classes import Classes, format_labels, in_order, labels_named
from lossary.adapters.columns.labels import plain_label
from lossary.adapters.models.features import take_rows
from lossary.losses.errors import InputError

Operation = Literal["predict", "predict_proba", "decision_function"]


class Context(NamedTuple):
    """What a fit may need beside X and y: the arguments of a model's `_fit_with_context`."""

    weights: Array | None = None
    """The weights that score, before `class_weights`."""
    fit_weights: Array | None = None
    groups: Any = None
    class_weights: Any = None
    positive: Any = None
    classes: Classes | None = None

    def take(self, rows: Array) -> "Context":
        return self._replace(
            weights=take_rows(self.weights, rows),
            fit_weights=take_rows(self.fit_weights, rows),
            groups=take_rows(self.groups, rows),
        )


def check_model(model: Any) -> None:
    if isinstance(model, type):
        raise InputError(f"The model must be an instance: pass {model.__name__}(), with brackets.")
    if not hasattr(model, "fit"):
        raise InputError(
            f"The model comes first and needs fit and predict, but a {type(model).__name__} has "
            "no fit."
        )


def _is_pipeline(model: Any) -> bool:
    return hasattr(model, "steps") and hasattr(model, "named_steps")


def last_step(model: Any) -> Any:
    return last_step(model.steps[-1][1]) if _is_pipeline(model) else model


def model_name(model: Any) -> str:
    return type(last_step(model)).__name__


def _tags(model: Any) -> Any:
    try:
        return model.__sklearn_tags__()
    except AttributeError:
        return None


def model_kind(model: Any) -> str | None:
    """Whether it is a "classifier" or a "regressor"; None if it does not say."""
    step = last_step(model)
    kind = getattr(_tags(step), "estimator_type", None) or getattr(step, "_estimator_type", None)
    return kind if kind in ("classifier", "regressor") else None


def is_pairwise(model: Any) -> bool:
    """Whether its X is a kernel or distances, with a column for each training row."""
    tags = _tags(model)
    return tags is not None and bool(tags.input_tags.pairwise)


def check_kernel(model: Any, X: Any, size: int) -> None:
    if is_pairwise(model) and getattr(X, "shape", None) != (size, size):
        raise InputError(f"{model_name(model)} reads X as a kernel, which must be a square array.")


def takes_missing(model: Any) -> bool:
    tags = _tags(model)
    return tags is not None and bool(tags.input_tags.allow_nan)


def model_rows(model: Any, X: Any, rows: Array, train: Array) -> Any:
    """Some rows of `X`, as a model that is trained on the rows `train` reads them."""
    taken = take_rows(X, rows)
    return getattr(taken, "iloc", taken)[:, train] if is_pairwise(model) else taken


def check_takes_weights(model: Any) -> None:
    step = last_step(model)
    if hasattr(step, "_fit_with_context"):
        return
    arguments = inspect.signature(step.fit).parameters
    # scikit-learn's wrappers pass keywords on or refuse them; others might swallow them.
    forwards = library(step) == "sklearn" and any(
        each.kind is each.VAR_KEYWORD for each in arguments.values()
    )
    if "sample_weight" not in arguments and not forwards:
        raise InputError(
            f"{model_name(model)} cannot be trained with weights: its fit has no sample_weight. "
            "Leave out fit_weights=; weights= alone scores any model."
        )


def fitted(model: Any, X: Any, y: Any, context: Context) -> Any:
    """A fitted copy of `model`. The context, or its fit weights, go to a Pipeline's last step."""
    from sklearn.base import clone

    copy = clone(model, safe=False)
    _fit(copy, X, y, context)
    return copy


def _fit(model: Any, X: Any, y: Any, context: Context) -> None:
    if hasattr(model, "_fit_with_context"):
        model._fit_with_context(X, y, **context._asdict())
    elif context.fit_weights is None and not hasattr(last_step(model), "_fit_with_context"):
        model.fit(X, y)
    elif _is_pipeline(model):
        if len(model.steps) > 1:
            head = model[:-1]
            X = head.fit_transform(X, y)
            model.steps = [*head.steps, model.steps[-1]]
        _fit(model.steps[-1][1], X, y, context)
    else:
        model.fit(X, y, sample_weight=context.fit_weights)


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
    _refuse_reordered(output, X)
    names = column_names(output)
    if operation == "predict" or classes is None:
        values = as_array(output, f"The output of {operation}")
        if names and targets and values.ndim == 2 and set(names) == set(targets):
            return values[:, [names.index(name) for name in targets]]
        return values
    values = numbers(output, f"The output of {operation}")
    own = _column_classes(model, names if values.ndim == 2 else None, classes)
    raw = operation == "decision_function"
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
