"""Which of the models nested in a model get the weights, the groups and other arguments of fit.

Every model that predicts gets the weights, unless it declines them with `set_fit_request`. The
other arguments go to the innermost ones, or with a prefix such as "scaler__" to that step. A
transformer gets what it requests.
"""

import inspect
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from lossary.adapters.columns.containers import library
from lossary.adapters.models.nesting import (
    NestedModel,
    children,
    descends_from,
    is_pipeline,
    takes_context,
)
from lossary.losses.errors import InputError, Option

WEIGHTS = "sample_weight"


class Recipient(NamedTuple):
    model: Any
    predicts: bool
    sources: dict[str, str]
    """For each argument that its own `fit` gets, the name under which that is on offer."""
    inner: list["Recipient"]
    """The models that it hands arguments on to."""

    def walk(self) -> Iterator["Recipient"]:
        yield self
        for each in self.inner:
            yield from each.walk()


def requests_of(model: Any) -> dict[str, Any]:
    """The model's own requests for `fit`: True, False, another name, or None if unset."""
    request = own_request(model)
    return {} if request is None else dict(request.fit.requests)


def own_request(model: Any) -> Any:
    """A copy of its `MetadataRequest`. None for a model that cannot have one, as RFECV cannot."""
    try:
        return model._get_metadata_request()
    except (AttributeError, ValueError):
        return None


def names_weights(function: Any) -> bool:
    return WEIGHTS in inspect.signature(function).parameters


def hands_on(model: Any) -> bool:
    """Whether it passes the arguments of its `fit` to the models in it, rather than use them."""
    if is_pipeline(model):
        return True
    usual = library(model) == "sklearn" or descends_from(model, "BaseSearchCV")
    return usual and not descends_from(model, "BaseEnsemble", "FrozenEstimator")


def recipients(model: Any, params: Collection[str], weighted: bool, grouped: bool) -> Recipient:
    """The tree of recipients. What would be lost on the way, or reach nothing, is refused."""
    tree = _tree(NestedModel(model, True, ""), params, weighted, grouped, _claimed(model))
    reached = {source for each in tree.walk() for source in each.sources.values()}
    if unknown := [name for name in params if name not in reached]:
        raise InputError(Option("fit_params"), f" holds {unknown[0]!r}, but no step has that name.")
    if weighted:
        _settle_weights(tree, WEIGHTS in reached)
    return tree


def check_takes_weights(model: Any) -> None:
    recipients(model, (), True, False)


def _asked(model: Any) -> dict[str, str]:
    requests = requests_of(model)
    return {name: name if asked is True else asked for name, asked in requests.items() if asked}


def _inner(outer: NestedModel) -> list[NestedModel]:
    return list(children(outer)) if hands_on(outer.model) else []


def _claimed(model: Any) -> set[str]:
    """The names that some model inside requests."""
    inner = (_claimed(each.model) for each in _inner(NestedModel(model, True, "")))
    return set(_asked(model).values()).union(*inner)


def _tree(
    outer: NestedModel, params: Collection[str], weighted: bool, grouped: bool, claimed: set[str]
) -> Recipient:
    model, predicts, prefix = outer
    inner = [_tree(each, params, weighted, grouped, claimed) for each in _inner(outer)]
    sources = {}
    for name in () if inner else params:
        if prefix and name.startswith(prefix):
            sources[name.removeprefix(prefix)] = name
        elif predicts and name not in claimed and (not prefix or "__" not in name):
            sources[name] = name
    asked = _asked(model)
    sources |= {
        n: source
        for n, source in asked.items()
        if source in params or (grouped and source == "groups")
    }
    wants = weighted and (WEIGHTS in asked or (predicts and _takes_weights(model, bool(inner))))
    if wants and requests_of(model).get(WEIGHTS) is not False:
        sources.setdefault(WEIGHTS, WEIGHTS)
    return Recipient(model, predicts, sources, inner)


def _takes_weights(model: Any, wraps: bool) -> bool:
    if takes_context(model) or names_weights(model.fit):
        return True
    # scikit-learn's estimators pass keywords on or refuse them; others might swallow them.
    kinds = [each.kind for each in inspect.signature(model.fit).parameters.values()]
    return not wraps and library(model) == "sklearn" and inspect.Parameter.VAR_KEYWORD in kinds


def _settle_weights(tree: Recipient, reached: bool) -> None:
    """Refuse a model that cannot take the weights, unless some step has asked for them itself."""
    innermost = [each for each in tree.walk() if each.predicts and not each.inner]
    if any(WEIGHTS in _asked(each.model) for each in tree.walk()):
        return
    for each in innermost:
        if not _takes_weights(each.model, False):
            raise InputError(
                f"{type(each.model).__name__} cannot be trained with weights: its fit has no "
                "sample_weight. Leave out ",
                Option("fit_weights"),
                "; ",
                Option("weights"),
                " alone scores any model.",
            )
        if not reached and not any(map(_searches, tree.walk())):
            each.sources[WEIGHTS] = WEIGHTS  # It declines, but they were given for nothing else.


def _searches(each: Recipient) -> bool:
    return hasattr(each.model, "scoring") and bool(each.inner)
