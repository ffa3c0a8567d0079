"""The API page, in Markdown, from the public names and their docstrings."""

import ast
import doctest
import inspect
import re
from collections.abc import Iterator
from functools import cached_property, partial
from importlib import import_module
from itertools import zip_longest
from typing import Any

from lossary.catalog.measures.measure import Measure
from lossary.catalog.registry.names import _builtin, find, name_of
from lossary.losses.stored import defined_in

# By the start of the name of the module that defines an object; the first match counts.
_SECTIONS = {
    "Scoring": (
        *("catalog.scor", "catalog.confusion", "catalog.accum", "catalog.kinds"),
        *("catalog.sources", "catalog.measures", "adapters.files"),
    ),
    "Resampling": ("evaluation.resampling",),
    "Curves": ("evaluation.curves",),
    "Uncertainty and reports": ("evaluation.uncertainty", "evaluation.reports"),
    "Tuning": ("evaluation.tuning",),
    "Evaluating a model": ("evaluation", "adapters.models"),
    "Lookup": ("catalog.lookup", "catalog.registry.elsewhere"),
    "Your own measures and losses": ("catalog", "losses.base", "losses.facts", "losses.traits"),
    "Training, and other libraries": ("integrations",),
    "Errors and warnings": ("losses.errors",),
    "Conversions and settings": ("",),
}
_SESSION = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)
_TYPED = re.compile(r"^(?:>>>|\.\.\.) .*", re.MULTILINE)
_OUR_IMPORT = re.compile(r"^>>> from lossary[\w.]* import (.+)\n", re.MULTILINE)
_NUMPY_SECTION = re.compile(r"^(?:Parameters|Attributes)\n-+\n((?:.+\n?)*)", re.MULTILINE)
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
    text = _with_lo(inspect.getdoc(item) or "", defined_in(item))
    text = _NUMPY_SECTION.sub(_as_list, text)
    yield _SESSION.sub(lambda match: f"```pycon\n{match[0]}\n```", text)
    if isinstance(item, type) and (members := [*_members(item)]):
        yield "\n".join(members)


def _as_list(section: re.Match[str]) -> str:
    """A section in NumPy's style, whose underlined title Markdown would take for a heading."""
    items = re.findall(r"^(\S.*)\n?((?: .*\n?)*)", section[1], re.MULTILINE)
    return "".join(f"- `{name}` {' '.join(text.split())}\n" for name, text in items)


def _with_lo(docstring: str, module: str) -> str:
    """A docstring whose example runs outside its module, and reaches our names through `lo`."""
    public = {name.rpartition(".")[2]: name for name, _ in _public()}
    text = _OUR_IMPORT.sub(
        lambda line: "" if all(each in public for each in line[1].split(", ")) else line[0],
        docstring,
    )
    text = text.replace(">>> import lossary as lo\n", "")
    source = "".join(each.source for each in doctest.DocTestParser().get_examples(text))
    scope, nodes = vars(import_module(module)), [*ast.walk(ast.parse(source))]
    made = {each.name for each in nodes if isinstance(each, ast.ClassDef | ast.FunctionDef)}
    made |= {each.asname or each.name for each in nodes if isinstance(each, ast.alias)}
    made |= {each.arg for each in nodes if isinstance(each, ast.arg)}
    names = [each for each in nodes if isinstance(each, ast.Name)]
    made |= {each.id for each in names if isinstance(each.ctx, ast.Store)}
    imports = ["import lossary as lo"]
    for name in sorted({each.id for each in names} - made):
        if name in public:
            use = re.compile(rf"""(?<![\w."']){name}\b(?!=)""")
            text = _TYPED.sub(partial(_prefixed, use, f"lo.{public[name]}"), text)
        elif inspect.ismodule(found := scope.get(name)):
            imports.append(f"import {found.__name__}" + f" as {name}" * (name != found.__name__))
        elif name in scope:
            imports.append(f"from {module} import {name}")
    return text.replace(">>> ", "".join(f">>> {line}\n" for line in imports) + ">>> ", 1)


def _prefixed(use: re.Pattern[str], name: str, line: re.Match[str]) -> str:
    return use.sub(name, line[0])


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
