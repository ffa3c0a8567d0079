"""How LightGBM, XGBoost and CatBoost each stop early on validation rows."""

import inspect
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.models.nesting import descends_from
from lossary.losses.errors import InputError

_DEFAULT_PATIENCE = 20
_PATIENCE_NAMES = (
    *("early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change"),
    *("od_type", "od_wait", "od_pval"),
)
_CATBOOST_COLUMNS = ("cat_features", "text_features", "embedding_features")
_OWN_ARGUMENTS = ("eval_set", "eval_X", "eval_y", "eval_sample_weight", "sample_weight_eval_set")


class Validation(NamedTuple):
    X: Any
    y: Any
    weights: Array | None
    params: dict[str, Any]
    """Its share of the arguments of `fit` that have an entry for each row."""


def check_booster(model: Any) -> None:
    if not descends_from(_trees(model), "LGBMModel", "XGBModel", "CatBoost"):
        raise InputError(
            "EarlyStopped needs an estimator of LightGBM, XGBoost or CatBoost, a Booster, or a "
            f"Pipeline that ends in one, not a {type(model).__name__}."
        )
    if descends_from(_trees(model), "XGBRFRegressor", "XGBRFClassifier"):
        raise InputError("A random forest grows its trees in one round, so it cannot stop early.")
    if descends_from(_trees(model), "LGBMModel") and "dart" in map(
        _trees(model).get_params().get, ("boosting_type", "boosting", "boost")
    ):
        raise InputError("LightGBM's dart keeps changing its earlier trees, and cannot stop early.")


def fit_until_stopped(
    model: Any, X: Any, y: Any, arguments: dict[str, Any], held: Validation, patience: int | None
) -> None:
    """Fit `model`, which must be a copy, until `patience` rounds have not improved on `held`."""
    for name in arguments.keys() & _OWN_ARGUMENTS:
        raise InputError(f"EarlyStopped makes its own validation set. Leave out {name}.")
    _set_patience(_trees(model), arguments, patience)
    with warnings.catch_warnings():
        # LightGBM's successor to it, eval_y, would read the labels as the classes' numbers.
        warnings.filterwarnings("ignore", "The argument 'eval_set' is deprecated")
        model.fit(X, y, **_validating(model, arguments, held) | arguments)


def rounds_kept(model: Any) -> int:
    """The number of boosting rounds that the fitted model predicts with."""
    trees = _trees(model)
    if descends_from(trees, "LGBMModel"):
        return int(trees.best_iteration_ or trees.n_estimators_)
    return int(trees.tree_count_ if descends_from(trees, "CatBoost") else trees.best_iteration + 1)


def _is_ours(model: Any) -> bool:
    return descends_from(model, "Booster") and hasattr(model, "estimator")


def _trees(model: Any) -> Any:
    """The library's own estimator, which a `Booster` holds."""
    return getattr(model, "estimator_", model.estimator) if _is_ours(model) else model


def _set_patience(trees: Any, arguments: dict[str, Any], patience: int | None) -> None:
    given = trees.get_params() | arguments
    callbacks = [type(each).__name__ for each in given.get("callbacks") or ()]
    own = [name for name in _PATIENCE_NAMES if given.get(name)]
    own += ["callbacks"] * any("EarlyStopping" in name for name in callbacks)
    if not own:
        trees.set_params(early_stopping_rounds=patience or _DEFAULT_PATIENCE)
    elif patience is not None:
        raise InputError(f"Pass either patience= or the model's own {own[0]}, not both.")


def _validating(model: Any, arguments: dict[str, Any], held: Validation) -> dict[str, Any]:
    """The arguments of its `fit` that name the validation rows."""
    X, y, weights, params = held
    if descends_from(model, "CatBoost"):
        from catboost import Pool

        given = model.get_params() | arguments
        columns = {name: given[name] for name in _CATBOOST_COLUMNS if name in given}
        return {"eval_set": Pool(X, y, weight=weights, **columns, **params)}
    # LightGBM converts a list of training rows, but not one of validation rows.
    found: dict[str, Any] = {"eval_set": [(np.asarray(X) if isinstance(X, Sequence) else X, y)]}
    names = inspect.signature(model.fit).parameters
    for name, value in ({"sample_weight": weights} | params).items():
        counterpart = next((n for n in (f"eval_{name}", f"{name}_eval_set") if n in names), None)
        if counterpart and value is not None:
            found[counterpart] = [value]
    return found | ({"verbose": False} if descends_from(model, "XGBModel") else {})
