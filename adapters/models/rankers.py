"""Giving a ranker its queries, in the form that its `fit` takes them."""

import inspect
from typing import Any

import numpy as np

from lossary.adapters.columns.labels import encode
from lossary.adapters.models.context import Context, FitParams
from lossary.adapters.models.features import take_rows
from lossary.adapters.models.nesting import descends_from, layers
from lossary.adapters.models.recipients import WEIGHTS
from lossary.losses.errors import InputError, Option

_SIZES = "group"
"""LightGBM's argument: the number of rows in each query. The others have an id for each row."""
_WEIGHT_OF_QUERY = {"qid": WEIGHTS, "group_id": "group_weight"}
"""Where XGBoost and CatBoost take weights, which they have only for whole queries."""
_ARGUMENTS = ("query", *_WEIGHT_OF_QUERY, _SIZES)


def check_has_queries(model: Any, context: Context) -> None:
    """XGBoost's ranker is left to itself, since it may find them in a column of X."""
    named = {name.rpartition("__")[2] for name in context.params}.intersection(_ARGUMENTS)
    for each in () if named or context.query is not None else layers(model):
        if descends_from(each, "LGBMRanker", "CatBoostRanker"):
            raise InputError(
                f"{type(each).__name__} learns to rank the items of each query. Name each row's "
                "query with ",
                Option("query"),
                ".",
            )


def with_queries(
    model: Any, X: Any, y: Any, arguments: dict[str, Any], query: Any
) -> tuple[Any, Any, dict[str, Any]]:
    """X, y and the arguments of `fit`, for a ranker with each query's rows together.

    They stay as they are for any other model, and where the caller names the queries to it.
    """
    known = () if query is None else inspect.signature(model.fit).parameters
    name = next((each for each in _ARGUMENTS if each in known), None)
    if name is None or arguments.keys() & _ARGUMENTS:
        return X, y, arguments
    codes = encode(query, "query", limit=None).codes
    if (codes[1:] < codes[:-1]).any():
        order = np.argsort(codes, kind="stable")
        arguments = FitParams.of(arguments, X).take(order).values
        X, y, codes = take_rows(X, order), take_rows(y, order), codes[order]
    _, starts, ids, sizes = np.unique(
        codes, return_index=True, return_inverse=True, return_counts=True
    )
    arguments = arguments | {name: sizes if name == _SIZES else ids}
    if name in _WEIGHT_OF_QUERY and arguments.get(WEIGHTS) is not None:
        weights = np.asarray(arguments.pop(WEIGHTS))
        if (weights[starts][ids] != weights).any():
            raise InputError(
                f"{type(model).__name__} has one weight for each query, but ",
                Option("fit_weights"),
                " differs within one.",
            )
        arguments[_WEIGHT_OF_QUERY[name]] = weights[starts] if name == "qid" else weights
    return X, y, arguments
