"""A model's hyperparameters by their names: those of `get_params`, or else its attributes."""

import difflib
import inspect
import re
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

from lossary.adapters.columns.classes import format_labels
from lossary.adapters.models.copies import unfitted_copy
from lossary.adapters.models.nesting import descends_from
from lossary.losses.errors import InputError

_BOOSTERS = ("LGBMModel", "XGBModel", "CatBoost")
_BOOSTERS_FLOATS = re.compile(
    "fraction|sample(?!s|_for|_freq|_cnt|_per)|(?:^|_)rate|lambda(?!rank)|alpha|^eta$|rsm|l[12]|"
    "_reg$|gamma|split_loss|gain|hessian|smooth|penalty|strength|temperature|weight|power|"
    "slope|delta|skip_drop|base_score|pval|multiplier|coefficient"
)
"""The boosting libraries' parameters that take fractions. Many declare no type and no default."""


def _parameters(model: Any) -> dict[str, Any]:
    if not hasattr(model, "get_params"):
        return {k: each for k, each in getattr(model, "__dict__", {}).items() if k[0] != "_"}
    known = dict(model.get_params())
    for prefix, each in [("", model), *((f"{name}__", each) for name, each in known.items())]:
        if descends_from(each, "CatBoost"):  # It lists only the parameters that were set.
            for name in inspect.signature(type(each)).parameters:
                known.setdefault(prefix + name, None)
    return known


def _owner(model: Any, name: str) -> tuple[Any, str]:
    """The nested model that has the parameter, and its name there."""
    path, _, leaf = name.rpartition("__")
    return _parameters(model).get(path, model), leaf


def holds_floats(model: Any, name: str) -> bool:
    """Whether the parameter's value or its default is a float, or would be in a booster."""
    known, (owner, leaf) = _parameters(model), _owner(model, name)
    declared = inspect.signature(type(owner).__init__).parameters.get(leaf)
    if isinstance(known.get(name), float) or isinstance(declared and declared.default, float):
        return True
    return descends_from(owner, *_BOOSTERS) and bool(_BOOSTERS_FLOATS.search(leaf))


def is_declared_float(model: Any, name: str) -> bool:
    """Whether its type, by scikit-learn's constraints or an annotation, is float and not int."""
    owner, leaf = _owner(model, name)
    constraints = getattr(owner, "_parameter_constraints", {}).get(leaf, ())
    if types := {getattr(each, "type", None) for each in constraints} & {Real, Integral}:
        return types == {Real}
    signatures = (
        inspect.signature(vars(c)["__init__"])
        for c in type(owner).__mro__[:-1]
        if "__init__" in vars(c)
    )
    annotation = next(
        (str(s.parameters[leaf].annotation) for s in signatures if leaf in s.parameters), ""
    )
    return set(re.findall(r"\b(?:int|float)\b", annotation)) == {"float"}


def with_parameters(model: Any, parameters: Mapping[str, Any]) -> Any:
    """An unfitted copy with these values. A step is replaced before its own parameters are set."""
    copy = unfitted_copy(model)
    for name in sorted(parameters, key=lambda name: name.count("__")):
        if name not in (known := _parameters(copy)):
            raise _unknown(copy, name, list(known))
        value = unfitted_copy(parameters[name])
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
