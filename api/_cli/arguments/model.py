"""The models that a command names, and a file's features in the form that they can read."""

import ast
import contextlib
import inspect
import os
import pkgutil
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from lossary._cli.arguments.flags import settings
from lossary._cli.arguments.inputs import check_not_read
from lossary.adapters.columns.classes import format_labels
from lossary.adapters.models.estimators import model_name, takes_missing
from lossary.evaluation.leaderboards.leaderboard import numbered
from lossary.losses.errors import InputError

_MOST_CATEGORIES = 100
_MODEL = re.compile(r"\s*((?P<name>[^=(]+)=)?(?P<path>[^(]*)(?P<arguments>\(.*)?", re.S)
_WORDS = {"true": True, "false": False, "none": None}


class Prepared(NamedTuple):
    models: dict[str, Any]
    X: Any
    notes: list[str]


def load_models(texts: Sequence[str], params: Sequence[str], *outs: Path | None) -> dict[str, Any]:
    """The model that each text such as ``NAME=PATH(alpha=1)`` stands for, by name.

    `params` go to each that has them and has not set them. No module may be among `outs`.
    """
    shared = {k: _literal(text) for k, text in settings(params, "--param", str.partition).items()}
    names, models, unused = [], [], set(shared)
    for text in texts:
        name, path, own = _parse(text)
        found = _import(path, outs)
        known = _parameter_names(found) if len(texts) > 1 else shared
        taken = {key: value for key, value in shared.items() if key in known and key not in own}
        unused -= taken.keys()
        names.append(name)
        models.append(_instance(found, path, taken | own))
    if unused:
        raise InputError(f"No --model takes --param {min(unused)}, or all set it themselves.")
    return dict(zip(numbered(names), models, strict=True))


def _parse(text: str) -> tuple[str, str, dict[str, Any]]:
    """A model's name, path and parameters. By default it is named as its path ends."""
    parts = _MODEL.fullmatch(text)
    assert parts is not None
    path, arguments = parts["path"].strip(), (parts["arguments"] or "").strip()
    name = (parts["name"] or "").strip() or re.split("[.:]", path)[-1] + arguments.replace("()", "")
    try:
        call = ast.parse("f" + (arguments or "()"), mode="eval").body
        if not isinstance(call, ast.Call) or call.args or not isinstance(call.func, ast.Name):
            raise SyntaxError
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(
            "--model takes a path, with any parameters by name, as in "
            f'"sklearn.linear_model.Ridge(alpha=10)". It got {text!r}.'
        ) from None
    return name, path, {str(each.arg): _literal(ast.unparse(each.value)) for each in call.keywords}


def _import(path: str, outs: Sequence[Path | None]) -> Any:
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        found = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot import --model {path}: {error}. {_advice(path)}") from None
    if not hasattr(found, "fit"):
        raise InputError(f"--model {path} is not an estimator: it has no fit. {_advice(path)}")
    module = sys.modules.get(path.partition(":")[0] if ":" in path else path.rpartition(".")[0])
    for out in outs:
        check_not_read(out, getattr(module, "__file__", None))
    return found


def _parameter_names(found: Any) -> set[str]:
    """Those of a class's signature, and those that an instance lists, which it may inherit."""
    names = set(inspect.signature(found).parameters) if isinstance(found, type) else set()
    with contextlib.suppress(TypeError, AttributeError):
        names.update((found() if isinstance(found, type) else found).get_params())
    return names


def _instance(found: Any, path: str, values: dict[str, Any]) -> Any:
    """An instance of a class, or a copy of an estimator, with these parameters."""
    from sklearn.base import clone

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


def _refuse_infinite(table: pl.DataFrame, where: Callable[[int], str]) -> None:
    for column in table:
        if column.dtype.is_float() and len(rows := column.is_infinite().arg_true()):
            raise InputError(
                f"The feature {column.name!r} has {len(rows):,} infinite "
                f"value{'s' * (len(rows) > 1)}, the first at {where(rows[0])}. Correct the file, "
                "leave the column out with --ignore, or pass --raw-features to a model that takes "
                "infinities."
            )


def _as_frame(table: pl.DataFrame) -> Any:
    import pandas as pd

    return pd.DataFrame({column.name: column.to_numpy() for column in table})


def prepare_features(
    models: Mapping[str, Any], table: pl.DataFrame, where: Callable[[int], str], raw: bool
) -> Prepared:
    """Each model behind steps that learn, from each training fold alone, to encode and to fill."""
    if raw:
        return Prepared(dict(models), _as_frame(table), [])
    _refuse_infinite(table, where)
    text = [column.name for column in table if column.dtype == pl.String]
    numeric = [name for name in table.columns if name not in text]
    nulls = [name for name in numeric if table[name].has_nulls()]
    fills = {name: bool(nulls) and not takes_missing(each) for name, each in models.items()}
    notes = []
    if text:
        blank = "; missing is a category" * any(table[name].has_nulls() for name in text)
        notes.append(f"Text, one-hot encoded inside each fold{blank}: {format_labels(text)}.")
    if many := [name for name in text if table[name].n_unique() > _MOST_CATEGORIES]:
        notes.append(
            f"Only the {_MOST_CATEGORIES - 1} commonest values are kept apart in "
            f"{format_labels(many)}. Leave out an id with --ignore."
        )
    if nulls:
        ways = ["filled with the training fold's median"] * any(fills.values())
        if takers := [model_name(models[name]) for name in fills if not fills[name]]:
            ways.append(f"left to {', '.join(dict.fromkeys(takers))}")
        notes.append(f"Missing numbers, {' or '.join(ways)}: {format_labels(nulls)}.")
    if not (text or any(fills.values())):
        return Prepared(dict(models), table.to_numpy(order="c"), notes)
    frame = _as_frame(pl.DataFrame([c.fill_null("") if c.name in text else c for c in table]))
    piped = {name: _pipeline(each, numeric, text, fills[name]) for name, each in models.items()}
    return Prepared(piped, frame, notes)


def _pipeline(model: Any, numeric: list[str], text: list[str], fill: bool) -> Any:
    from sklearn.compose import ColumnTransformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import OneHotEncoder

    encoder = OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=_MOST_CATEGORIES, sparse_output=False
    )
    filler = SimpleImputer(strategy="median", keep_empty_features=True) if fill else "passthrough"
    # Left open, n_jobs would send each transform out to the cluster again.
    steps = ColumnTransformer([("numbers", filler, numeric), ("text", encoder, text)], n_jobs=1)
    return Pipeline([("features", steps), ("model", model)])
