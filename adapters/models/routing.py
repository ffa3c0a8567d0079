"""Getting arguments through scikit-learn's wrappers, by setting the requests of its routing.

Everything here changes the models, so it must get copies, and it needs routing to be on.
"""

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

from lossary.adapters.columns.containers import library
from lossary.adapters.models.nesting import last_step, nested_models, takes_context
from lossary.adapters.models.recipients import WEIGHTS, Recipient, names_weights, own_request
from lossary.losses.errors import warn

CONTEXT, ROWS = "_context_of", "_rows"
"""The arguments that carry a `Context` to one of our models: a function of rows, and the rows."""


def can_route(tree: Recipient) -> bool:
    """Not past AdaBoost, which refuses to, nor to a model that is no scikit-learn estimator."""
    from sklearn.utils.metadata_routing import get_routing_for_object

    try:
        get_routing_for_object(tree.model)
    except NotImplementedError:
        return False
    return all(hasattr(each.model, "_get_metadata_request") for each in tree.walk() if each.sources)


def splits_by_groups(model: Any) -> bool:
    """Whether its `cv` is a splitter that may read groups."""
    splitter = getattr(model, "__dict__", {}).get("cv")
    if isinstance(splitter, str) or not hasattr(splitter, "split"):
        return False
    return library(splitter) != "sklearn" or bool(_consumed(splitter, "split", ["groups"]))


def routed(tree: Recipient, offered: Mapping[str, Any]) -> dict[str, Any]:
    """Set the requests of every model in `tree`, and return what its outermost `fit` must get."""
    weighted = WEIGHTS in offered
    for each in tree.walk():
        own = {CONTEXT: CONTEXT, ROWS: ROWS} if takes_context(each.model) else {}
        _request(each.model, "fit", offered, each.sources | own)
        if weighted and each.predicts:
            _request(each.model, "score", offered, {WEIGHTS: WEIGHTS})
            _weigh_scoring(each.model)
            if not each.inner and not takes_context(each.model) and WEIGHTS in each.sources:
                for model in nested_models(each.model):  # as the trees of a bagging model
                    if names_weights(model.fit):
                        _request(model, "fit", (), {WEIGHTS: WEIGHTS})
    return {name: offered[name] for name in _consumed(tree.model, "fit", offered)}


def _consumed(model: Any, method: str, names: Collection[str]) -> set[str]:
    from sklearn.utils.metadata_routing import get_routing_for_object

    return set(get_routing_for_object(model).consumes(method, list(names)))


def _request(model: Any, method: str, offered: Collection[str], sources: dict[str, str]) -> None:
    """Request `sources` and decline the rest. `set_fit_request` knows only named arguments."""
    if (requests := own_request(model)) is None:
        return
    own = getattr(requests, method)
    if method == "score" and own.requests.get(WEIGHTS, False) is not None:
        return
    for name in [name for name, asked in own.requests.items() if asked is None and name in offered]:
        own.add_request(param=name, alias=False)
    for name, source in sources.items():
        own.add_request(param=name, alias=source == name or source)
    model._metadata_request = requests


def _weigh_scoring(model: Any) -> None:
    """Have a search score its candidates with the weights, as it does without routing."""
    from sklearn.base import ClassifierMixin, RegressorMixin
    from sklearn.utils.metadata_routing import MetadataRouter

    if "scoring" not in vars(model) or not isinstance(model.get_metadata_routing(), MetadataRouter):
        return
    scoring = model.scoring
    if scoring is None and hasattr(model, "estimator"):
        # Most wrappers' own `score` cannot be routed to.
        usual = {ClassifierMixin.score: "accuracy", RegressorMixin.score: "r2"}
        scoring = usual.get(getattr(type(last_step(model.estimator)), "score", None))
    if isinstance(scoring, list | tuple | set):
        scoring = {name: name for name in scoring}
    if isinstance(scoring, dict):
        model.scoring = {name: _weighted(each) for name, each in scoring.items()}
    elif scoring is not None:
        model.scoring = _weighted(scoring)


def _weighted(scoring: Any) -> Any:
    from sklearn.metrics import get_scorer

    scorer = get_scorer(scoring)
    if hasattr(scorer, "get_metadata_routing"):
        asked = scorer.get_metadata_routing().score.requests.get(WEIGHTS)
        if names_weights(getattr(scorer, "_score_func", scorer)):
            return scorer.set_score_request(sample_weight=True) if asked is None else scorer
    elif names_weights(scorer):
        requesting: Any = partial(scorer)
        requesting.get_metadata_routing = _weighted("r2").get_metadata_routing
        return requesting
    warn(f"The search's scoring, {scoring!r}, takes no sample_weight, so it chooses unweighted.")
    return scorer
