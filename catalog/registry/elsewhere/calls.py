"""Names with arguments, as text."""

import ast
from collections.abc import Mapping
from typing import Any

from lossary.losses.errors import InputError


def split_call(text: str) -> tuple[str, tuple[Any, ...], dict[str, Any]]:
    """The name, and its literal arguments. XGBoost's ``name@1.5`` has the argument "@"."""
    name, bracket, rest = text.partition("(")
    try:
        if not bracket:
            name, at, number = text.partition("@")
            return name.strip(), (), {"@": float(number)} if at else {}
        call = ast.parse(f"f({rest}", mode="eval").body
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
            raise ValueError
        named = {str(word.arg): ast.literal_eval(word.value) for word in call.keywords}
        return name.strip(), tuple(map(ast.literal_eval, call.args)), named
    except (SyntaxError, TypeError, ValueError):
        raise InputError(f"Cannot read {text!r}. Its arguments must be plain values.") from None


def call_text(name: str, arguments: Mapping[str, Any]) -> str:
    listed = ", ".join(f"{key}={value!r}" for key, value in arguments.items())
    return f"{name}({listed})" if listed else name
