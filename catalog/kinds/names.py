"""Finding the kinds of prediction, which are the modules of `predictions`."""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from lossary.losses.errors import Argument, InputError


@cache
def kind_names() -> list[str]:
    return sorted(path.stem for path in Path(__file__).parent.glob("predictions/[a-z]*.py"))


@cache
def load_kind(name: str | None) -> Any:
    """The `Kind` of that name. None is that of a bare function."""
    module = "unstated" if name is None else f"predictions.{name}"
    return import_module(f"{__package__}.{module}").KIND


def check_kind_name(name: Any) -> None:
    if name not in kind_names():
        choices = ", ".join(map(repr, kind_names()))
        raise InputError(Argument("prediction"), f" must be one of {choices}, not {name!r}.")
