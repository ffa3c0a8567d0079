"""A regressor's means with their standard deviations: the operation "predict_std"."""

import inspect
from itertools import islice
from types import SimpleNamespace
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array, numbers
from lossary.adapters.models.nesting import descends_from, is_pipeline, layers, takes_context
from lossary.losses.errors import InputError


class KeptOutputs(SimpleNamespace):
    """What stands for a model that is gone: an attribute for each operation that it gave."""


def offers(model: Any, operation: str) -> bool:
    """Whether the model has that method or, for "predict_std", takes `return_std` in `predict`."""
    if operation != "predict_std":
        return hasattr(model, operation)
    if isinstance(model, KeptOutputs):
        return operation in vars(model)
    if (inner := _passes_on_to(model)) is not None:
        return offers(inner, operation)
    predict = getattr(model, "predict", None)
    return inspect.ismethod(predict) and "return_std" in inspect.signature(predict).parameters


def means_and_deviations(model: Any, X: Any) -> Array:
    """A fitted model's predictions and their standard deviations, side by side."""
    if (inner := _passes_on_to(model)) is not None:
        transforms = is_pipeline(model) and len(model.steps) > 1
        return means_and_deviations(inner, model[:-1].transform(X) if transforms else X)
    means, deviations = (
        numbers(each, "The output of predict") for each in model.predict(X, return_std=True)
    )
    if means.ndim != 1 or means.shape != deviations.shape:
        raise InputError(
            "predict(X, return_std=True) must give a mean and a standard deviation of one target "
            f"for each row, not shapes {means.shape} and {deviations.shape}."
        )
    return np.column_stack([means, deviations])


def _passes_on_to(model: Any) -> Any:
    """The model inside, if this one gives its predictions unchanged."""
    if is_pipeline(model) or takes_context(model) or descends_from(model, "BaseSearchCV"):
        return next(islice(layers(model), 1, None), None)
    return None
