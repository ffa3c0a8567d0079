"""Converting the objects of release 30e8286 whose fields have since changed."""

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import Any

from lossary.catalog.measures.builtin import builtin_measure


def _with_fields(fields: dict[str, Any], new: type, **added: Any) -> type:
    """A stand-in for the class `new` that renames `fields`, or drops those renamed to None."""

    def set_state(self: object, state: Any) -> None:
        object.__setattr__(self, "__class__", new)
        for name, value in {**added, **(state[1] if isinstance(state, tuple) else state)}.items():
            if own := fields.get(name, name):
                object.__setattr__(self, own, value)

    return type(new.__name__, (new,), {"__slots__": (), "__setstate__": set_state})


def _with_means(sums: dict[str, str], new: type) -> type:
    """A stand-in for a summary that now holds the weighted means of what were `sums`."""

    def set_state(self: object, state: Any) -> None:
        object.__setattr__(self, "__class__", new)
        old = state[1]
        fields = old | {mean: old[name] / old["weight"] for name, mean in sums.items()}
        for name in vars(new)["__slots__"]:
            setattr(self, name, fields[name])

    return type(new.__name__, (new,), {"__slots__": (), "__setstate__": set_state})


def _without_keys(new: type) -> type:
    """An accumulator's stream held its tallies under the key of its one group."""

    def set_state(self: object, state: dict[str, Any]) -> None:
        object.__setattr__(self, "__class__", new)
        vars(self).update(state, _waiting=state.pop("_tallies").get((), []))

    return type(new.__name__, (new,), {"__setstate__": set_state})


def _without_last_field(new: type) -> type:
    return type(new.__name__, (), {"__new__": lambda _, *fields: new(*fields[:-1])})


def _restored(origin: tuple[Any, ...], name: str, key: str, given: dict[str, Any]) -> Any:
    return dataclasses.replace(origin[0](*origin[1:])._with(**given), name=name, _key=key)


CHANGED: dict[str, Callable[[type], type]] = {
    "Evaluation": partial(_with_fields, {"_judge": "_fold_scorer"}),
    "_Scorer": partial(_with_fields, {"_gauge": "_criterion"}),
    "EvalMetric": partial(_with_fields, {"_gauge": "_criterion", "_channel": "_response"}),
    # Stored rows had their class weights applied already.
    "Rows": partial(_with_fields, {"strata": None}, groups=None),
    "Stream": _without_keys,
    "Reading": _without_last_field,
    "Sum": partial(_with_means, {"total": "mean"}),
    "Variation": partial(_with_means, {"total": "variance"}),
    "NullDeviance": partial(_with_means, {"total": "deviance"}),
    "Moments": partial(_with_means, {"squares": "variances", "cross": "covariance"}),
}
"""By an old class's name: from today's class to the one that its pickles are to make."""

FUNCTIONS = {"_restored": _restored, "_imported": lambda module, name: builtin_measure(name)}
