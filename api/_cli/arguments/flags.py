"""Flags that are given as NAME=VALUE."""

from collections.abc import Callable, Sequence
from typing import Any

from lossary.losses.errors import InputError


def settings(
    texts: Sequence[str], flag: str, split: Callable[[str, str], tuple[str, str, str]]
) -> dict[str, str]:
    """The values of a flag that is given as NAME=VALUE, any number of times.

    `split` is `str.partition` where the value may hold another "=", and `str.rpartition` where
    the name may.
    """
    found: dict[str, str] = {}
    for text in texts:
        name, equals, value = (part.strip() for part in split(text, "="))
        if not (name and equals):
            raise InputError(f"{flag} takes NAME=VALUE, not {text!r}.")
        if name in found:
            raise InputError(f"{flag} sets {name} twice.")
        found[name] = value
    return found


def class_weights_of(
    texts: Sequence[str], label: Callable[[str], Any] = str
) -> dict[Any, float] | None:
    weights = {}
    for name, text in settings(texts, "--class-weight", str.rpartition).items():
        try:
            weights[label(name)] = float(text)
        except ValueError:
            raise InputError(f"--class-weight {name} must be a number, not {text!r}.") from None
    return weights or None
