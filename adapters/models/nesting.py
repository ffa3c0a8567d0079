"""The models inside a Pipeline, a search or another wrapper."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

_PREDICTING = (
    *("best_estimator_", "best_model_", "model_", "regressor_", "final_estimator_", "estimator_"),
    *("final_estimator", "estimator", "model", "regressor"),
)
"""Where wrappers keep the model that predicts for them: the fitted one first."""


class NestedModel(NamedTuple):
    model: Any
    predicts: bool
    """False for a transformer, and for all that is inside one."""
    prefix: str
    """The steps that lead to it, as in "features__scaler__"."""


def descends_from(model: Any, *names: str) -> bool:
    """`isinstance` by the names of classes, whose libraries need not be imported or installed."""
    return any(base.__name__ in names for base in type(model).__mro__)


def is_model(value: Any) -> bool:
    return hasattr(value, "fit") and not isinstance(value, type)


def is_pipeline(model: Any) -> bool:
    return hasattr(model, "steps") and hasattr(model, "named_steps")


def takes_context(model: Any) -> bool:
    """Whether it is one of our own models that split their rows, such as a `TunedModel`."""
    return hasattr(type(model), "_fit_with_context")


def last_step(model: Any) -> Any:
    return last_step(model.steps[-1][1]) if is_pipeline(model) else model


def layers(model: Any) -> Iterator[Any]:
    """The model, then the one that predicts for it, and so on."""
    yield model
    attributes = getattr(model, "__dict__", {})
    inner = [model.steps[-1][1]] if is_pipeline(model) else map(attributes.get, _PREDICTING)
    if (found := next(filter(is_model, inner), None)) is not None:
        yield from layers(found)


def has_method(model: Any, name: str) -> bool:
    """Whether it will have the method once fitted. Stacking hides those of its default model."""
    if hasattr(model, name):
        return True
    for each in layers(model):
        if descends_from(each, "_BaseStacking") and each.final_estimator is None:
            return name == "predict" or descends_from(each, "ClassifierMixin")
    return False


def children(outer: NestedModel) -> Iterator[NestedModel]:
    """The models among its parameters, with the candidates of a search's grid."""
    model, predicts, prefix = outer
    if is_pipeline(model):
        for at, (name, step) in enumerate(model.steps, 1):
            if is_model(step):
                yield NestedModel(step, predicts and at == len(model.steps), f"{prefix}{name}__")
    elif hasattr(model, "get_params"):
        for path, each in _models_in(list(parameters_of(model).values())):
            yield NestedModel(each, predicts and _predicts(each), prefix + path)


def nested_models(model: Any) -> Iterator[Any]:
    """The model and every model inside it."""
    yield model
    for each in children(NestedModel(model, True, "")):
        yield from nested_models(each.model)


def parameters_of(model: Any) -> dict[str, Any]:
    try:
        return dict(model.get_params(deep=False))
    except TypeError:  # A hand-written get_params may take no argument.
        return dict(model.get_params())


def _models_in(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if is_model(value):
        yield path, value
    elif isinstance(value, list | tuple | Mapping):
        named = isinstance(value, tuple) and len(value) > 1 and isinstance(value[0], str)
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _models_in(each, f"{value[0]}__" if named else path)


def _predicts(model: Any) -> bool:
    if descends_from(model, "ClusterMixin") and hasattr(model, "transform"):
        return False
    return any(has_method(model, n) for n in ("predict", "predict_proba", "decision_function"))
