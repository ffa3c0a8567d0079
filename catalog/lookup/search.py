"""Finding entries: one by any of its names, or several by words and filters."""

import contextlib
import dataclasses
import difflib
from collections.abc import Mapping
from typing import Any, SupportsIndex, get_args, overload

from lossary.adapters.display.tables import html_table, plain
from lossary.adapters.display.wrapping import wrapped
from lossary.catalog.kinds.rows import Prediction
from lossary.catalog.lookup.entry import Entry, entry_of
from lossary.catalog.measures.measure import Aggregation, Direction, Measure
from lossary.catalog.registry.elsewhere.foreign import grouped
from lossary.catalog.registry.elsewhere.table import (
    bare,
    foreign_names,
    meanings,
    our_names,
    spelled,
)
from lossary.catalog.registry.names import Definition, builtin, definitions, find, name_of, normal
from lossary.catalog.registry.specs import resolve
from lossary.losses.base import Loss
from lossary.losses.errors import InputError
from lossary.losses.facts import Estimand
from lossary.losses.traits import Traits

LONGEST_QUERY = 1000
TRAITS = tuple(field.name for field in dataclasses.fields(Traits) if field.name != "kinks")
FILTERS: dict[str, tuple[Any, ...]] = {
    "task": ("regression", "classification"),
    "prediction": get_args(Prediction),
    "direction": get_args(Direction),
    "aggregation": get_args(Aggregation),
    "estimates": get_args(Estimand),
    "kind": ("measure", "loss"),
    **dict.fromkeys(("proper", "per_observation", *TRAITS), (True, False)),
}


class Entries(list[Entry]):
    """A list of entries that prints a line for each."""

    @overload
    def __getitem__(self, index: SupportsIndex) -> Entry: ...
    @overload
    def __getitem__(self, index: slice) -> "Entries": ...
    def __getitem__(self, index: SupportsIndex | slice) -> "Entry | Entries":
        if isinstance(index, slice):
            return Entries(super().__getitem__(index))
        return super().__getitem__(index)

    def __repr__(self) -> str:
        width = max((len(entry.name) for entry in self), default=0) + 2
        lines = [
            line
            for entry in self
            for line in wrapped(entry.meaning, entry.name.ljust(width), " " * width) or [entry.name]
        ]
        return "\n".join(lines) or "[]"

    def _repr_html_(self) -> str:
        rows = [(entry.name, entry.task, entry.direction, entry.meaning) for entry in self]
        return html_table(["name", "task", "direction", "meaning"], rows)


def info(name: str | Measure | Loss | type[Loss]) -> Entry:
    """The entry for a name, an alias, another library's name or a Chinese name, in any case.

    With parameters, as in ``"LPDistLoss(0.5)"`` or a loss object, the traits are for those.

    >>> import lossary as lo
    >>> entry = lo.info("rmse")
    >>> entry.name, entry.direction, entry.estimates
    ('rms', 'minimize', 'mean')
    """
    if isinstance(name, Measure | Loss):
        measure = resolve(name)
        return entry_of(type(name) if isinstance(name, Loss) else _defined(name), measure)
    if isinstance(name, type) and issubclass(name, Loss):
        return entry_of(name)
    if not isinstance(name, str):
        raise InputError(f"info takes a name, a measure or a loss, not {name!r}.")
    first, *others = entries_named(name)
    if others:
        lines = [f"  {line}" for line, _ in grouped(spelled(bare(name)), brief=True)]
        choices = " or ".join(entry.name for entry in (first, *others))
        raise InputError("\n".join([f"{name!r} is {choices}. Ask for one of those.", *lines]))
    return first


def _defined(measure: Measure) -> Definition:
    """The registered definition that a measure is, its parameters aside; else the measure."""
    found = find(measure.name)
    if isinstance(found, Measure) and found._origin == measure._origin:
        return found
    return type(measure.loss) if measure.loss else measure


def entries_named(name: str) -> list[Entry]:
    """The entry of a name, or several where other libraries disagree on it."""
    _check_length(name)
    if (definition := own_definition(name)) is not None:
        spec = name_of(definition) + "".join(name.partition("(")[1:])
        return [entry_of(definition, resolve(spec) if "(" in name else None)]
    if found := named_otherwise(name):
        return [entry_of(each) for each in found]
    raise unknown_name(name)


def own_definition(text: str) -> Definition | None:
    return find(text.partition("(")[0])


def named_otherwise(name: str) -> list[Definition]:
    """What a foreign name stands for; else a Chinese name, or ours with other word breaks."""
    if rows := spelled(bare(name)):
        with contextlib.suppress(InputError):  # Arguments that we cannot convert still lead to it.
            rows = meanings(name)
        return [builtin(each) for each in our_names(rows)]
    key = _squeezed(name)
    return [each for each in definitions() if key and key in map(_squeezed, _names(each))]


def _names(definition: Definition) -> tuple[str, ...]:
    return name_of(definition), *definition.about.aliases, definition.about.chinese


def _squeezed(name: str) -> str:
    return normal(name).replace("_", "")


def unknown_name(name: str) -> InputError:
    _check_length(name)
    known = {normal(row.foreign): row.foreign for row in foreign_names()}
    known |= {normal(text): name_of(each) for each in definitions() for text in _names(each)}
    close = difflib.get_close_matches(normal(bare(name)), filter(None, known), 6, 0.7)
    names = [known[each] for each in close] or [
        entry.name for entry in _ranked(name, {}) if name.strip()
    ]
    advice = f"Did you mean {' or '.join([*dict.fromkeys(names)][:3])}?"
    search = "Search by words with lossary.measures or `lossary search`."
    return InputError(f"No measure is named {name!r}. {plain(advice) if names else search}")


def measures(*words: str, **filters: Any) -> Entries:
    """The entries that fit the words and all filters, best first; without either, every entry.

    The filters are `task`, `prediction`, `direction`, `aggregation`, `estimates`, `kind`, and
    True or False for `proper`, `per_observation` and each trait, such as `convex`.

    >>> import lossary as lo
    >>> sorted(entry.name for entry in lo.measures("robust", task="regression", convex=False))
    ['CauchyLoss', 'TukeyLoss']
    """
    for word in words:
        if not isinstance(word, str):
            raise InputError(f'measures takes words, as in measures("robust"), not {word!r}.')
    for key, value in filters.items():
        if key not in FILTERS:
            raise InputError(f"There is no filter {key!r}. There are: {', '.join(FILTERS)}.")
        if value is not None and not (isinstance(value, str | bool) and value in FILTERS[key]):
            choices = ", ".join(map(repr, FILTERS[key]))
            raise InputError(f"{key} must be one of {choices}, not {value!r}.")
    query = " ".join(words)
    _check_length(query)
    return _ranked(query, {key: value for key, value in filters.items() if value is not None})


def _ranked(query: str, filters: Mapping[str, Any]) -> Entries:
    from lossary.catalog.lookup.relevance import by_relevance

    entries = [entry_of(each) for each in definitions()]
    if query.strip():
        own = own_definition(query)
        named = [name_of(each) for each in ([own] if own else []) + named_otherwise(query)]
        entries = by_relevance(query, entries, first=named)
    return Entries(
        entry for entry in entries if all(_passes(entry, *each) for each in filters.items())
    )


def _passes(entry: Entry, key: str, value: object) -> bool:
    if (key, value) == ("prediction", "score") and entry.loss and entry.loss.reads == "score":
        return True
    return bool(getattr(entry.traits if key in TRAITS else entry, key) == value)


def _check_length(text: str) -> None:
    if len(text) > LONGEST_QUERY:
        raise InputError(f"A search may have {LONGEST_QUERY:,} characters, not {len(text):,}.")
