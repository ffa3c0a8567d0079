"""Finding entries: one by any of its names, or several by words and filters."""

import contextlib
import difflib
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, SupportsIndex, get_args, overload

from lossary.adapters.display.tables import html_table, plain
from lossary.adapters.display.wrapping import wrapped
from lossary.catalog.lookup.entry import Entry, entry_of, listed_under, predictions
from lossary.catalog.lookup.traits import TRAITS
from lossary.catalog.measures.measure import Aggregation, Direction, Measure
from lossary.catalog.registry.elsewhere.calls import unwrapped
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
from lossary.losses.errors import InputError, Option
from lossary.losses.facts import Estimand

# The modules of the search are imported where they are used: one entry needs none of them.
if TYPE_CHECKING:
    from lossary.catalog.lookup.matches import Match

LONGEST_QUERY = 1000


class Entries(list[Entry]):
    """A list of entries that prints a line for each."""

    notes: tuple[str, ...] = ()
    """What the search corrected, ignored or left out, its advice, and where else to look."""
    matches: tuple["Match", ...] = ()
    """What the names in the search stand for, with their parameters and conversions."""

    @overload
    def __getitem__(self, index: SupportsIndex) -> Entry: ...
    @overload
    def __getitem__(self, index: slice) -> "Entries": ...
    def __getitem__(self, index: SupportsIndex | slice) -> "Entry | Entries":
        if isinstance(index, slice):
            return Entries(super().__getitem__(index))
        return super().__getitem__(index)

    def lines(self) -> list[str]:
        """The entries as they print, without the notes."""
        width, lines = max((len(entry.name) for entry in self), default=0) + 2, []
        for entry in self:
            lines += wrapped(entry.meaning, entry.name.ljust(width), " " * width) or [entry.name]
            for match in (each for each in self.matches if each.name == entry.name):
                lines += wrapped(_line(match), " " * (width + 2), " " * (width + 4))
        return lines

    def __repr__(self) -> str:
        notes = [line for note in self.notes for line in wrapped(note, rest="    ")]
        return "\n\n".join("\n".join(part) for part in (self.lines(), notes) if part) or "[]"

    def _repr_html_(self) -> str:
        rows = [(entry.name, entry.task, entry.direction, entry.meaning) for entry in self]
        notes = [*map(_line, self.matches), *self.notes]
        return html_table(["name", "task", "direction", "meaning"], rows, notes=notes)


def _line(match: "Match") -> str:
    head = " ".join(filter(None, [match.source, match.call, match.relation]))
    return f"{head}{'.' * bool(head)} {match.words}".strip()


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
        lines = [f"  {line}" for line, _ in grouped(spelled(bare(unwrapped(name))), brief=True)]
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
    name = unwrapped(name)
    if (definition := own_definition(name)) is not None:
        spec = name_of(definition) + "".join(name.partition("(")[1:])
        return [entry_of(definition, resolve(spec) if "(" in name else None)]
    if found := named_otherwise(name):
        return [entry_of(each, _with_arguments(name, each)) for each in found]
    raise unknown_name(name)


def _with_arguments(foreign: str, definition: Definition) -> Measure | None:
    """Our measure with the parameters that a foreign name's arguments give, if they give any."""
    with contextlib.suppress(InputError):
        rows = [row for row in meanings(foreign) if row.name == name_of(definition)]
        if len(specs := {row.spec for row in rows if row.arguments}) == 1:
            return resolve(specs.pop())
    return None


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
    found = _ranked(name, {})
    known = {normal(row.foreign): row.foreign for row in foreign_names()}
    known |= {normal(text): name_of(each) for each in definitions() for text in _names(each)}
    close = difflib.get_close_matches(normal(bare(name)), filter(None, known), 6, 0.7)
    names = [known[each] for each in close] or [entry.name for entry in found if name.strip()]
    advice = f"Did you mean {' or '.join([*dict.fromkeys(names)][:3])}?"
    if lacking := _lacking(name):
        advice = " ".join(lacking)
    elif not names:
        advice = "Search by words with lossary.measures or `lossary search`."
    return InputError(f"No measure is named {name!r}. {plain(advice)}")


def _lacking(name: str) -> list[str]:
    from lossary.catalog.lookup.index import search_index
    from lossary.catalog.lookup.query import read_query

    index = search_index(_all_entries())
    keys = dict.fromkeys(each.key for each in read_query(name, index).mentions)
    return [index["outside"][key] for key in keys if key in index["outside"]]


def measures(*words: str, **filters: Any) -> Entries:
    """The entries that fit the words and all filters, best first; without either, every entry.

    The words may be names, a line of code or a problem. The filters are `task`, `prediction`,
    `direction`, `aggregation`, `estimates`, `kind`, and True or False for `proper`,
    `per_observation` and each trait, such as `convex`. A trait is True where it holds for all
    parameters, False where it fails for any, and "some" where it depends on them.

    >>> import lossary as lo
    >>> sorted(entry.name for entry in lo.measures("robust", task="regression", convex=False))
    ['CauchyLoss', 'TukeyLoss']
    >>> lo.measures("presicion").notes
    ('Read "presicion" as "precision".',)
    """
    for word in words:
        if not isinstance(word, str):
            raise InputError(f'measures takes words, as in measures("robust"), not {word!r}.')
    allowed = filter_values()
    for key, value in filters.items():
        if key not in allowed:
            raise InputError(f"There is no filter {key!r}. There are: {', '.join(allowed)}.")
        if value is not None and not (isinstance(value, str | bool) and value in allowed[key]):
            choices = ", ".join(map(repr, allowed[key]))
            raise InputError(Option(key), f" must be one of {choices}, not {value!r}.")
    query = " ".join(words)
    _check_length(query)
    return _ranked(query, {key: value for key, value in filters.items() if value is not None})


def filter_values() -> dict[str, tuple[Any, ...]]:
    """Each filter, with what it may be: the commonest task and prediction first."""
    tasks = Counter(entry.task for entry in _all_entries() if entry.task)
    kinds = Counter(kind for entry in _all_entries() for kind in predictions(entry))
    kinds.update({kind: 0 for entry in _all_entries() for kind in listed_under(entry)})
    return {
        "task": tuple(task for task, _ in tasks.most_common()),
        "prediction": tuple(kind for kind, _ in kinds.most_common()),
        "direction": get_args(Direction),
        "aggregation": get_args(Aggregation),
        "estimates": get_args(Estimand),
        "kind": ("measure", "loss"),
        **dict.fromkeys(("proper", "per_observation"), (True, False)),
        **dict.fromkeys(TRAITS, (True, False, "some")),
    }


def _all_entries() -> tuple[Entry, ...]:
    return tuple(map(entry_of, definitions()))


def _ranked(query: str, filters: Mapping[str, Any]) -> Entries:
    from lossary.catalog.lookup.index import search_index
    from lossary.catalog.lookup.relevance import Answer, answer

    entries, heard, advice = _all_entries(), Answer([], [], [], []), []
    if query.strip():
        index, by_name = search_index(entries), {entry.name: entry for entry in entries}
        heard = answer(query, index)
        entries = tuple(by_name[name] for name in heard.names)
        advice = [index["advice"][row] for row in heard.advice]
    notes = heard.notes
    found = Entries(each for each in entries if _passes(each, filters))
    for trait in (key for key in TRAITS if filters.get(key) is True):
        if some := [each.name for each in entries if _passes(each, {**filters, trait: "some"})]:
            title = trait.replace("_", " ")
            notes.append(f"Left out, as {title} only for some parameters: {', '.join(some)}.")
    shown = {entry.name for entry in found}
    notes += [
        f"{row['problem']}: use {' or '.join(row['use'])}. {row['why']}"
        for row in advice
        if shown & set(row["use"])
    ]
    found.notes = tuple(notes)
    found.matches = tuple(each for each in heard.matches if each.name in shown and _line(each))
    return found


def _passes(entry: Entry, filters: Mapping[str, Any]) -> bool:
    def passes(key: str, value: object) -> bool:
        if key == "prediction":
            return value in listed_under(entry)
        if key in entry.varying:
            return value is not True
        return bool(getattr(entry.traits if key in TRAITS else entry, key) == value)

    return all(passes(*each) for each in filters.items())


def _check_length(text: str) -> None:
    if len(text) > LONGEST_QUERY:
        raise InputError(f"A search may have {LONGEST_QUERY:,} characters, not {len(text):,}.")
