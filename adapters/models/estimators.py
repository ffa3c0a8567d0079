"""Any model with scikit-learn's methods: what it is, and what it can be given."""

from typing import Any, Literal

from lossary.adapters.columns.arrays import Array
from lossary.adapters.models.context import Context
from lossary.adapters.models.features import take_rows
from lossary.adapters.models.nesting import last_step, layers
from lossary.adapters.models.recipients import check_takes_weights
from lossary.losses.errors import InputError

__all__ = ["Context", "check_takes_weights", "last_step"]

Operation = Literal[
    "predict", "predict_proba", "decision_function", "predict_std", "predict_survival_function"
]


def check_model(model: Any) -> None:
    if isinstance(model, type):
        raise InputError(f"The model must be an instance: pass {model.__name__}(), with brackets.")
    if not hasattr(model, "fit"):
        raise InputError(
            f"The model comes first and needs fit and predict, but a {type(model).__name__} has "
            "no fit."
        )


def model_name(model: Any) -> str:
    return type(last_step(model)).__name__


def tags_of(model: Any) -> Any:
    try:
        return model.__sklearn_tags__()
    except AttributeError:
        return None


def model_kind(model: Any) -> str | None:
    """Whether it is a "classifier" or a "regressor"; None if it does not say."""
    return kind if (kind := _stated_type(model)) in ("classifier", "regressor") else None


def makes_clusters(model: Any) -> bool:
    return any(_stated_type(each) == "clusterer" for each in layers(model))


def _stated_type(model: Any) -> Any:
    step = last_step(model)
    return getattr(tags_of(step), "estimator_type", None) or getattr(step, "_estimator_type", None)


def is_pairwise(model: Any) -> bool:
    """Whether its X is a kernel or distances, with a column for each training row."""
    tags = tags_of(model)
    return tags is not None and bool(tags.input_tags.pairwise)


def check_kernel(model: Any, X: Any, size: int) -> None:
    if is_pairwise(model) and getattr(X, "shape", None) != (size, size):
        raise InputError(f"{model_name(model)} reads X as a kernel, which must be a square array.")


def takes_missing(model: Any) -> bool:
    tags = tags_of(model)
    return tags is not None and bool(tags.input_tags.allow_nan)


def model_rows(model: Any, X: Any, rows: Array, train: Array) -> Any:
    """Some rows of `X`, as a model that is trained on the rows `train` reads them."""
    taken = take_rows(X, rows)
    return getattr(taken, "iloc", taken)[:, train] if is_pairwise(model) else taken
