"""The errors and warnings that every layer raises."""

import sys
import warnings
from collections.abc import Callable
from types import FrameType
from typing import Any, Self

from lossary.losses.stored import VERSION, check_version, pack, public, record, unpack


@record
class Message(str):
    """Text that keeps the options that it names as data, so that the shell can spell them as flags.

    As a string it has Python's spelling. Join it to other text with `+` or `Message(...)`: an
    f-string would leave only that spelling.

    >>> advice = Message("Pass ", Option("missing", "drop"), ".")
    >>> advice, advice.spelt(lambda option: f"--{option.name} {option.value}")
    ('Pass missing="drop".', 'Pass --missing drop.')
    """

    parts: tuple[str, ...]

    def __new__(cls, *parts: str) -> Self:
        made = super().__new__(cls, "".join(parts))
        made.parts = tuple(piece for part in parts for piece in getattr(part, "parts", (part,)))
        return made

    def __add__(self, other: str) -> "Message":
        return Message(self, other)

    def __radd__(self, other: str) -> "Message":
        return Message(other, self)

    def spelt(self, spell: Callable[["Option"], str]) -> "Message":
        """This message with each option replaced by what `spell` makes of it."""
        return Message(*(spell(part) if isinstance(part, Option) else part for part in self.parts))


@record
class Option(Message):
    """An option in a message: `positive=`, or with a value `missing="drop"`."""

    name: str
    value: Any
    """Ellipsis where the message gives none."""
    _shown: str

    def __new__(cls, name: str, value: Any = ..., shown: str | None = None) -> Self:
        """`shown` is the value as Python writes it, where that is not the default spelling."""
        if shown is None:
            word = isinstance(value, str) and value.replace("-", "_").isidentifier()
            shown = "" if value is ... else f'"{value}"' if word else repr(value)
        made = str.__new__(cls, cls._python(name, shown))
        made.name, made.value, made._shown = name, value, shown
        return made

    @staticmethod
    def _python(name: str, shown: str) -> str:
        return f"{name}={shown}"

    @property
    def parts(self) -> tuple[str, ...]:  # type: ignore[override]
        return (self,)

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.name, self.value, self._shown


@record
class Argument(Option):
    """A column in a message, which Python names without an equals sign: `y_pred`."""

    @staticmethod
    def _python(name: str, shown: str) -> str:
        return name


Y_TRUE, Y_PRED = Argument("y_true"), Argument("y_pred")


class _WithMessage(Exception):
    def __init__(self, *parts: Any) -> None:
        text = parts and all(isinstance(part, str) for part in parts)
        super().__init__(*([Message(*parts)] if text else parts))

    @property
    def message(self) -> Message:
        """The text, with the options that it names as data."""
        own = self.args[0] if len(self.args) == 1 else None
        return own if isinstance(own, Message) else Message(str(self))

    def __str__(self) -> str:
        return str.__str__(super().__str__())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (), (VERSION, pack(self.args), vars(self))

    def __setstate__(self, state: Any) -> None:
        if isinstance(state, tuple):
            check_version(state[0])
            self.args, state = unpack(state[1]), state[2]
        super().__setstate__(state)


@public
class InputError(_WithMessage, ValueError):
    """The input cannot give a trustworthy number. The message says what to pass instead."""


@public
class LossaryWarning(_WithMessage, UserWarning):
    """Something about the input or the result that the reader of the number should know."""


@public
class UndefinedMeasureWarning(LossaryWarning):
    """A measure has no value on these rows, so the result is NaN."""


def warn(message: str, category: type[Warning] = LossaryWarning) -> None:
    """Warn at the first caller outside this package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals.get("__name__", "").split(".")[0] == "lossary":
        level, frame = level + 1, frame.f_back
    warnings.warn(category(message), stacklevel=level)
