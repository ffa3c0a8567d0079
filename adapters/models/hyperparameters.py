"""A model's hyperparameters by their names: those of `get_params`, or else its attributes."""

import difflib
import inspect
from collections.abc import Mapping
from typing import Any

from lossary.adapters.columns.classes import format_labels
from lossary.losses.errors import InputError


def _parameters(model: Any) -> dict[str, Any]:
    if hasattr(model, "get_params"):
        return dict(model.get_params())
    return {name: each for name, each in getattr(model, "__dict__", {}).items() if name[0] != "_"}


def holds_floats(model: Any, name: str) -> bool:
    """Whether the parameter's value in this model, or its default, is a float."""
    known = _parameters(model)
    path, _, leaf = name.rpartition("__")
    declared = inspect.signature(type(known.get(path, model)).__init__).parameters.get(leaf)
    return isinstance(known.get(name), float) or isinstance(declared and declared.default, float)


def with_parameters(model: Any, parameters: Mapping[str, Any]) -> Any:
    """An unfitted copy with these values. A step is replaced before its own parameters are set."""
    from sklearn.base import clone

    copy = clone(model, safe=False)
    for name in sorted(parameters, key=lambda name: name.count("__")):
        if name not in (known := _parameters(copy)):
            raise _unknown(copy, name, list(known))
        value = clone(parameters[name], safe=False)
        if hasattr(copy, "set_params"):
            copy.set_params(**{name: value})
        else:
            setattr(copy, name, value)
    return copy


def _unknown(model: Any, name: str, known: list[str]) -> InputError:
    leaves = {each: each.rpartition("__")[2].lower() for each in known}
    leaf = name.replace(".", "__").rpartition("__")[2].lower()
    alike = difflib.get_close_matches(leaf, set(leaves.values()), n=2)
    alike = [leaf] if leaf in alike else alike
    close = [each for word in alike for each in known if leaves[each] == word][:3]
    advice = f"It has {format_labels(known, 30) or 'none'}."
    if close:
        advice = f"Did you mean {' or '.join(map(repr, close))}?"
    if inspect.getfullargspec(type(model).__init__).varkw and known:
        advice += " To vary one of its further keywords, first give it a value in the constructor."
    return InputError(f"{type(model).__name__} has no parameter {name!r}. {advice}")
