"""The API page, in Markdown, from the public names and their docstrings."""

import ast
import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from itertools import zip_longest
from typing import Any

from lossary.catalog.measures.measure import Measure
from lossary.catalog.registry.names import _builtin, find, name_of
from lossary.losses.stored import defined_in

# By the start of the name of the module that defines an object; the first match counts.
_SECTIONS = {
    "Scoring": ("catalog.score", "catalog.confusion", "catalog.accum"),
    "Resampling": ("evaluation.resampling",),
    "Curves": ("evaluation.curves",),
    "Uncertainty and reports": ("evaluation.uncertainty", "evaluation.reports"),
    "Tuning": ("evaluation.tuning",),
    "Evaluating a model": ("evaluation",),
    "Lookup": ("catalog.lookup", "catalog.registry.elsewhere"),
    "Your own measures and losses": ("catalog", "losses.base", "losses.facts", "losses.traits"),
    "Other libraries": ("integrations",),
    "Conversions and settings": ("adapters", "reference"),
    "Errors and warnings": ("",),
}
_SESSION = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)
_WIDTH = 80


def api_markdown() -> str:
    sections: dict[str, list[str]] = {title: [] for title in _SECTIONS}
    listed = []
    for name, item in _public():
        if isinstance(item, Measure) or (isinstance(item, type) and item in _builtin()):
            target = name_of(find(name) or item)
            listed.append(f"[`{name}`](measures/{target}/index.md)")
            continue
        module = defined_in(item).removeprefix("lossary.")
        title = next(title for title, starts in _SECTIONS.items() if module.startswith(starts))
        sections[title] += _described(name, item)
    sections["Measures and losses"] = ["Each has a page of its own.", " · ".join(listed)]
    parts = [part for title, own in sections.items() if own for part in (f"## {title}", *own)]
    return "\n\n" + "\n\n".join(parts)


def _public() -> Iterator[tuple[str, Any]]:
    for prefix in ("", "adapters.", "reference."):
        module = import_module(f"lossary.{prefix}".rstrip("."))
        for name in sorted(module.__all__, key=lambda name: (name[0].isupper(), name)):
            if not inspect.ismodule(item := getattr(module, name)):
                yield prefix + name, item


def _described(name: str, item: Any) -> Iterator[str]:
    yield f"### `{name}`"
    if not (isinstance(item, type) and issubclass(item, BaseException)):
        yield f"```python\n{_call(f'lo.{name}', item)}\n```"
    yield _SESSION.sub(lambda match: f"```pycon\n{match[0]}\n```", inspect.getdoc(item) or "")
    if isinstance(item, type) and (members := [*_members(item)]):
        yield "\n".join(members)


def _members(cls: type) -> Iterator[str]:
    ours = [base for base in cls.__mro__ if defined_in(base).startswith("lossary.")]
    fields = {name: text for base in ours[::-1] for name, text in _fields(base)}
    if plain := [f"`.{name}`" for name, text in fields.items() if not text]:
        yield f"- {', '.join(plain)}"
    yield from (f"- `.{name}` {text}" for name, text in fields.items() if text)
    for name in dict.fromkeys(name for base in ours for name in vars(base) if name[0] != "_"):
        member = inspect.getattr_static(cls, name)
        if inspect.isfunction(member):
            shown = f".{name}({', '.join(_parameters(member)[1:])})"
        elif isinstance(member, property | cached_property):
            shown = f".{name}"
        else:
            continue
        summary = " ".join((inspect.getdoc(member) or "").split("\n\n")[0].split())
        yield f"- `{shown}` {summary}"


def _fields(cls: type) -> Iterator[tuple[str, str]]:
    """The public fields that the class declares, each with the docstring that follows it."""
    module = ast.parse(inspect.getsource(import_module(defined_in(cls))))
    (body,) = (
        n.body for n in module.body if isinstance(n, ast.ClassDef) and n.name == cls.__name__
    )
    for node, after in zip_longest(body, body[1:]):
        if isinstance(node, ast.AnnAssign) and (name := ast.unparse(node.target))[0] != "_":
            text = ast.literal_eval(after.value) if isinstance(after, ast.Expr) else ""
            yield name, " ".join(text.split())


def _call(name: str, item: Any) -> str:
    parameters = _parameters(item)
    if len(line := f"{name}({', '.join(parameters)})") <= _WIDTH:
        return line
    lines = [f"{name}(", "   "]
    for each in parameters:
        if len(lines[-1]) + len(each) + 2 > _WIDTH:
            lines.append("   ")
        lines[-1] += f" {each},"
    return "\n".join([*lines, ")"])


def _parameters(item: Any) -> list[str]:
    """The public parameters as they are written, without their types."""
    shown: list[str] = []
    for each in inspect.signature(item).parameters.values():
        if each.name[0] == "_":
            continue
        if each.kind is each.KEYWORD_ONLY and not any(text[0] == "*" for text in shown):
            shown.append("*")
        shown.append(re.sub(r"=<.*>$", "=...", str(each.replace(annotation=each.empty))))
    return shown
