"""Copying a model without what it has learnt, and telling where that cannot be done."""

import copy
import inspect
from collections.abc import Sized
from typing import Any

from lossary.adapters.models.nesting import descends_from, is_model, parameters_of


def unfitted_copy(model: Any) -> Any:
    """scikit-learn's `clone`, also for CatBoost, whose `get_params` gives copies of its lists."""
    from sklearn.base import clone

    try:
        return clone(model, safe=False)
    except RuntimeError:
        if not _holds_catboost(model):
            raise
    if isinstance(model, dict):
        return {name: unfitted_copy(each) for name, each in model.items()}
    return type(model)(map(unfitted_copy, model)) if not is_model(model) else rebuilt(model)


def rebuilt(model: Any) -> Any:
    """A new model from copies of its parameters, with the settings that `clone` carries over."""
    made = type(model)(**{name: unfitted_copy(v) for name, v in parameters_of(model).items()})
    for name in ("_metadata_request", "_sklearn_output_config"):
        if name in vars(model):
            setattr(made, name, unfitted_copy(vars(model)[name]))
    return made


def _holds_catboost(value: Any) -> bool:
    if isinstance(value, list | tuple | dict):
        return any(map(_holds_catboost, value.values() if isinstance(value, dict) else value))
    if not (is_model(value) and hasattr(value, "get_params")):
        return False
    return descends_from(value, "CatBoost") or _holds_catboost(parameters_of(value))


def learnt_attributes(model: Any) -> list[str]:
    """What a copy of a model without `get_params` inherits that a new instance would not hold."""
    state = _attributes(model)
    try:
        names = inspect.signature(type(model)).parameters
        given = {name: copy.copy(state[name]) for name in names if name in state}
        new = _attributes(type(model)(**given))
    except Exception:  # Without a new instance to compare with, only the names can tell.
        return [name for name in state if name.endswith("_") and not _is_blank(state[name])]

    def is_learnt(name: str, value: Any) -> bool:
        if name in given or _is_blank(value):
            return False
        if name in new:
            return _is_blank(new[name])
        return name.endswith("_") or not isinstance(value, str | int | float)

    return [name for name, value in state.items() if is_learnt(name, value)]


def _attributes(model: Any) -> dict[str, Any]:
    state = object.__getstate__(model) or {}
    parts: Any = state if isinstance(state, tuple) else [state]  # a pair, where there are slots
    return {name: value for part in parts for name, value in (part or {}).items()}


def _is_blank(value: Any) -> bool:
    if isinstance(value, int | float):
        return not value
    if hasattr(value, "shape") and hasattr(value, "size"):
        return not value.size
    return value is None or (isinstance(value, Sized) and not len(value))
