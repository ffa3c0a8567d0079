"""Finding the kinds of prediction, which are the modules of `predictions`."""

import re
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from lossary.losses.errors import Argument, InputError


@cache
def kind_names() -> list[str]:
    folders = map(Path, import_module(f"{__package__}.predictions").__path__)
    return sorted(path.stem for folder in folders for path in folder.glob("[a-z]*.py"))


@cache
def load_kind(name: str | None) -> Any:
    """The `Kind` of that name, or of a spec such as "quantiles(0.1, 0.9)".

    None is that of a bare function.
    """
    if name is not None and "(" in name:
        own, _, arguments = name.removesuffix(")").partition("(")
        return load_kind(own).with_arguments(tuple(re.findall(r"[^\s,'\"\[\]]+", arguments)))
    module = "unstated" if name is None else f"predictions.{name}"
    return import_module(f"{__package__}.{module}").KIND


def check_kind_name(name: Any) -> None:
    if not isinstance(name, str) or name.partition("(")[0] not in kind_names():
        choices = ", ".join(map(repr, kind_names()))
        raise InputError(Argument("prediction"), f" must be one of {choices}, not {name!r}.")
    load_kind(name)
