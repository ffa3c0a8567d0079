"""The built-in measures: every definition in the folders beside this module."""

from functools import cache
from importlib import import_module
from pathlib import Path

from lossary.catalog.measures.measure import Measure
from lossary.losses.stored import record


@cache
def all_measures() -> dict[str, Measure]:
    """By the name that each has in `lossary`; a second name, such as l1 for mae, is here too."""
    found: dict[str, Measure] = {}
    for path in sorted(Path(__file__).parent.glob("*/[a-z]*.py")):
        module = vars(import_module(f"{__package__}.{path.parent.name}.{path.stem}"))
        found |= {name: each for name, each in module.items() if isinstance(each, Measure)}
    return found


@record
def builtin_measure(name: str) -> Measure:
    return all_measures()[name]
