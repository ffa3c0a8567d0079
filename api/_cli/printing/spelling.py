"""The options that a message names, written as a command's flags."""

import shlex
from collections.abc import Collection, Mapping
from typing import Any

from lossary.losses.errors import Message, Option

_OTHER_NAMES = {
    "y_true": "target",
    "y_pred": "pred",
    "y_pred_a": "pred",
    "y_pred_b": "against",
    "class_weights": "class_weight",
}
_QUOTE, _ESCAPED = "'", r"'\''"


def as_flags(message: Message, flags: Collection[str]) -> str:
    """An option for which the command has no flag stays as Python writes it."""

    def spell(option: Option) -> str:
        flag = "--" + _OTHER_NAMES.get(option.name, option.name).replace("_", "-")
        if flag not in flags:
            return option
        if option.value is ... or option.value is True:
            return flag
        # A class keeps its quotes, which show where it ends.
        if isinstance(option.value, str) and option.endswith(repr(option.value)):
            return f"{flag} '{option.value.replace(_QUOTE, _ESCAPED)}'"
        return " ".join(f"{flag} {shlex.quote(each)}" for each in _values(option.value))

    return message.spelt(spell)


def _values(value: Any) -> list[str]:
    """A flag is repeated for each of several values."""
    if isinstance(value, Mapping):
        return [f"{key}={each}" for key, each in value.items()]
    return [*map(str, value)] if isinstance(value, list | tuple) else [str(value)]
