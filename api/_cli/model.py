"""The model that a command names, and a file's features in the form that it can read."""

import ast
import os
import pkgutil
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import polars as pl

from lossary._cli.flags import settings
from lossary.adapters.columns.classes import format_labels
from lossary.adapters.models.estimators import model_name, takes_missing
from lossary.losses.errors import InputError

_MOST_CATEGORIES = 100
_WORDS = {"true": True, "false": False, "none": None}


class Prepared(NamedTuple):
    model: Any
    X: Any
    notes: list[str]


def load_model(path: str, params: Sequence[str]) -> Any:
    """An instance of the class at `path`, or a copy of the estimator there, with `params` set."""
    from sklearn.base import clone

    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        found = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot import --model {path}: {error}. {_advice(path)}") from None
    if not hasattr(found, "fit"):
        raise InputError(f"--model {path} is not an estimator: it has no fit. {_advice(path)}")
    given = settings(params, "--param", str.partition)
    values = {name: _literal(text) for name, text in given.items()}
    try:
        if isinstance(found, type):
            return found(**values)
        return clone(found).set_params(**values) if values else found
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot make {path} with these --param values: {error}") from None


def _advice(path: str) -> str:
    from difflib import get_close_matches

    from sklearn.utils import all_estimators

    paths = {
        name.casefold(): f"{each.__module__.partition('._')[0]}.{name}"
        for name, each in all_estimators(["classifier", "regressor"])
    }
    if close := get_close_matches(path.rpartition(".")[2].casefold(), paths, 1, 0.75):
        return f"Did you mean {paths[close[0]]}?"
    return "Give its whole path, such as sklearn.linear_model.Ridge."


def _literal(text: str) -> Any:
    if text.casefold() in _WORDS:
        return _WORDS[text.casefold()]
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def refuse_infinite(table: pl.DataFrame, where: Callable[[int], str]) -> None:
    for column in table:
        if column.dtype.is_float() and len(rows := column.is_infinite().arg_true()):
            raise InputError(
                f"The feature {column.name!r} has {len(rows):,} infinite "
                f"value{'s' * (len(rows) > 1)}, the first at {where(rows[0])}. Correct the file, "
                "leave the column out with --ignore, or pass --raw-features to a model that takes "
                "infinities."
            )


def as_frame(table: pl.DataFrame) -> Any:
    import pandas as pd

    return pd.DataFrame({column.name: column.to_numpy() for column in table})


def prepared(model: Any, table: pl.DataFrame) -> Prepared:
    """The model behind steps that learn, from each training fold alone, to encode and to fill."""
    from sklearn.compose import ColumnTransformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import OneHotEncoder

    text = [column.name for column in table if column.dtype == pl.String]
    numeric = [name for name in table.columns if name not in text]
    gaps = [name for name in numeric if table[name].has_nulls()]
    fill = bool(gaps) and not takes_missing(model)
    notes = []
    if text:
        blank = "; missing is a category" * any(table[name].has_nulls() for name in text)
        notes.append(f"Text, one-hot encoded inside each fold{blank}: {format_labels(text)}.")
    if many := [name for name in text if table[name].n_unique() > _MOST_CATEGORIES]:
        notes.append(
            f"Only the {_MOST_CATEGORIES - 1} commonest values are kept apart in "
            f"{format_labels(many)}. Leave out an id with --ignore."
        )
    if gaps:
        how = "filled with the training fold's median" if fill else f"left to {model_name(model)}"
        notes.append(f"Missing numbers, {how}: {format_labels(gaps)}.")
    if not (text or fill):
        return Prepared(model, table.to_numpy(order="c"), notes)
    encoder = OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=_MOST_CATEGORIES, sparse_output=False
    )
    filler = SimpleImputer(strategy="median", keep_empty_features=True) if fill else "passthrough"
    steps = ColumnTransformer([("numbers", filler, numeric), ("text", encoder, text)])
    frame = as_frame(pl.DataFrame([c.fill_null("") if c.name in text else c for c in table]))
    return Prepared(Pipeline([("features", steps), ("model", model)]), frame, notes)
