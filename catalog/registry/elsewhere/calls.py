"""Names with arguments, as text."""

import ast
import re
from collections.abc import Mapping
from typing import Any

from lossary.losses.errors import InputError

_DATA = ("y_true", "y_pred", "y_score", "y_proba", "sample_weight", "input", "target")
_AROUND = re.compile(r"""(?:["']?\w+["']? *(?:=|: ) *)?(["']?)(.*?)\1,?""", re.DOTALL)


def unwrapped(text: str) -> str:
    """A name as it was pasted from code, without its keyword, quotes or import.

    >>> unwrapped('scoring="f1_macro",'), unwrapped("from torch.nn import L1Loss")
    ('f1_macro', 'torch.nn.L1Loss')
    """
    text = re.sub(r"^from +([\w.]+) +import +", r"\1.", text.strip())
    match = _AROUND.fullmatch(text)
    return re.sub(r"^(?:lo|lossary)\.", "", match[2] if match else text)


def split_call(text: str) -> tuple[str, tuple[Any, ...], dict[str, Any]]:
    """The name, and its literal arguments. XGBoost's ``name@1.5`` has the argument "@".

    >>> split_call("Quantile:alpha=0.9") == split_call("Quantile(alpha=0.9)")
    True
    """
    colon = re.fullmatch(r"([\w.]+):(\w+=.*)", text)
    name, bracket, rest = (
        f"{colon[1]}({colon[2].replace(';', ',')})" if colon else text
    ).partition("(")
    try:
        if not bracket:
            name, at, number = text.partition("@")
            return name.strip(), (), {"@": float(number)} if at else {}
        call = ast.parse(f"f({rest}", mode="eval").body
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
            raise ValueError
        if name[name.rfind(".") + 1 :][:1].islower():  # A function's first two are its data.
            call.args[:2] = [each for each in call.args[:2] if isinstance(each, ast.Constant)]
            call.keywords = [each for each in call.keywords if each.arg not in _DATA]
        named = {str(word.arg): ast.literal_eval(word.value) for word in call.keywords}
        return name.strip(), tuple(map(ast.literal_eval, call.args)), named
    except (SyntaxError, TypeError, ValueError):
        raise InputError(f"Cannot read {text!r}. Its arguments must be plain values.") from None


def call_text(name: str, arguments: Mapping[str, Any]) -> str:
    listed = ", ".join(f"{key}={value!r}" for key, value in arguments.items())
    return f"{name}({listed})" if listed else name
