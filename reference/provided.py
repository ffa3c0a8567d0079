"""The pictures, examples and symbols that the modules in families/ provide.

A module may define `PICTURES`, `EXAMPLES` and `SYMBOLS`. Each maps the name of a measure, or that
of a kind of prediction, to a function that draws it, to an `Example` or a function that picks one,
and to what its formula's letters stand for.
"""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from lossary.catalog.lookup.entry import Entry

Table = Literal["PICTURES", "EXAMPLES", "SYMBOLS"]


def provided(table: Table, entry: Entry, plain: Any) -> list[Any]:
    """What to try in turn: the entry's own; or else its kind's, then what suits any kind."""
    of_kind = [*under(table, entry.prediction), plain] if entry.prediction else []
    return under(table, entry.name) or of_kind


def under(table: Table, key: str | None) -> list[Any]:
    return [found[key] for found in _all(table) if key in found]


@cache
def _all(table: Table) -> list[dict[str | None, Any]]:
    paths = sorted(Path(__file__).parent.glob("families/[a-z]*.py"))
    modules = (import_module(f"{__package__}.families.{path.stem}") for path in paths)
    return [getattr(module, table, {}) for module in modules]
