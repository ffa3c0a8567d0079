"""Between the library's keywords and the command line's flags."""

import re
import shlex
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from lossary.adapters.files.read_options import FileOption
from lossary.losses.errors import InputError, Option


def _as_flag(option: Option) -> str:
    if not (isinstance(option, FileOption) or option.name in ("missing", "scheduler")):
        return option
    flag = "--" + option.name.replace("_", "-")
    bare = option.value is ... or option.value is True
    return flag if bare else f"{flag} {shlex.quote(str(option.value))}"


@contextmanager
def advice_as_flags(
    flags: Mapping[str, str], columns: Mapping[str, str] | None = None
) -> Iterator[None]:
    """In errors and warnings, write keywords as their `flags`: positive='a' as --positive 'a'.

    `columns` gives the flag for arguments such as y_true, which messages name without a value.
    """
    keyword = re.compile(rf"(?<!\S)({'|'.join(flags)})=(?=(['\"\w-]?))")

    def reworded(advice: object) -> str:
        if hasattr(advice, "message"):
            advice = advice.message.spelt(_as_flag)
        text = keyword.sub(lambda found: flags[found[1]] + " " * bool(found[2]), str(advice))
        for name, flag in (columns or {}).items():
            text = re.sub(rf"(?<![\w'/]){name}\b(?!'|\.\w)", flag, text)
        return text

    show = warnings.showwarning
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *rest, **more: show(reworded(message), *rest, **more)
        try:
            yield
        except InputError as error:
            raise InputError(reworded(error)) from error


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
