"""From another library's name to ours, and from ours to theirs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from lossary.adapters.display.tables import html_table, plain
from lossary.adapters.display.wrapping import wrapped
from lossary.catalog.lookup.entry import is_built_in
from lossary.catalog.lookup.search import named_otherwise, own_definition, unknown_name
from lossary.catalog.measures.measure import REQUIRED, Measure
from lossary.catalog.registry.elsewhere.calls import unwrapped
from lossary.catalog.registry.elsewhere.foreign import CLASS_READS, ForeignName, grouped
from lossary.catalog.registry.elsewhere.libraries import Library, find_library, libraries
from lossary.catalog.registry.elsewhere.table import (
    TWINS,
    foreign_names,
    meanings,
    our_names,
    reported,
    unyielding,
)
from lossary.catalog.registry.names import Definition, name_of
from lossary.catalog.registry.specs import resolve
from lossary.losses.base import Loss
from lossary.losses.errors import InputError, Option
from lossary.losses.stored import public


@public
@dataclass(frozen=True, repr=False)
class Translation:
    """What `translate` found: their number is ``sign * factor * ours + offset``.

    `matches` has each library's relation in full. An attribute on which the matches disagree
    raises an `InputError` that shows them all.
    """

    matches: tuple[ForeignName, ...]
    near: tuple[ForeignName, ...]
    """Kindred names, which are not quite what was asked for."""
    _asked: str
    _ours: str = ""
    """Our spec, where the question settles it."""
    _heading: str = ""

    @property
    def name(self) -> str:
        """Our name."""
        if self._ours:
            return self._ours.partition("(")[0]
        return str(self._only("measure", our_names([*self.matches])))

    @property
    def spec(self) -> str:
        """Our name with the parameters that match, ready for `score`."""
        return self._ours or str(self._agreed("spec"))

    @property
    def sign(self) -> int:
        return int(self._agreed("sign"))

    @property
    def factor(self) -> float:
        return float(self._agreed("factor"))

    @property
    def offset(self) -> float:
        return float(self._agreed("offset"))

    @property
    def exact(self) -> bool:
        """Whether `spec` gives the same number as every match, weights aside."""
        rows = self._deciding()
        same = len({TWINS.get(row.spec, row.spec) for row in rows}) == 1 or bool(self._ours)
        return bool(rows) and same and all(row.exact for row in rows)

    def _deciding(self) -> list[ForeignName]:
        rows = reported([*self.matches])
        return unyielding(rows) or rows

    def _agreed(self, fact: str) -> Any:
        rows = self._deciding()
        bent = (row.differs or row.plus or row.power != 1 or row.weights == "sum" for row in rows)
        if fact != "spec" and any(bent):
            raise InputError(f"No sign, factor and offset convert {self._asked!r}.\n{self}")
        return self._only(fact, [*dict.fromkeys(getattr(row, fact) for row in rows)])

    def _only(self, fact: str, values: list[Any]) -> Any:
        if len(values) != 1:
            raise InputError(
                f"{self._asked!r} has no single {fact}. Choose with ",
                Option("library"),
                f", or read .matches.\n{self}",
            )
        return values[0]

    def to_dict(self) -> dict[str, Any]:
        """The matches as plain data, fit for JSON."""
        return {
            "asked": self._asked,
            "matches": [row.to_dict() for row in self.matches],
            "near": [row.to_dict() for row in self.near],
        }

    def _notes(self) -> list[str]:
        notes = []
        for library in libraries().values():
            rows = [row for row in (*self.matches, *self.near) if row.library == library.title]
            sentences = [
                library.note,
                library.classes * any(row.reads in CLASS_READS for row in rows),
                "Read from its source, not run." * (library.checked == "read"),
            ]
            if rows and any(sentences):
                notes.append(" ".join([f"{library.title}:", *filter(None, sentences)]))
        return notes

    def __repr__(self) -> str:
        lines = wrapped(self._heading)
        for label, rows in (("", self.matches), ("Related: ", self.near)):
            for line, row in grouped(rows):
                lines += wrapped(label + line, rest="    ")
                lines += wrapped(" ".join(row.remarks), first="    ", rest="    ")
        for note in self._notes():
            lines += wrapped(note, rest="    ")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        rows = [
            (label + line, " ".join(row.remarks))
            for label, each in (("", self.matches), ("Related: ", self.near))
            for line, row in grouped(each)
        ]
        return html_table(["relation", "remarks"], rows, title=self._heading, notes=self._notes())


def translate(
    name: str | Measure | Loss, *, to: str | None = None, library: str | None = None
) -> Translation:
    """What another library's name is here or, with `to`, what a measure is called there.

    `name` may carry that library's arguments. `library` says where it is from; without it, a name
    shows its meaning in each library that has it, and one that is ours is ours for `to`.

    >>> import lossary as lo
    >>> found = lo.translate("SmoothL1Loss(beta=0.5)")
    >>> found.name, found.spec, found.factor
    ('HuberLoss', 'HuberLoss(delta=0.5)', 2.0)
    >>> lo.translate("HuberLoss(2)", to="lightgbm").matches[0].call
    'huber(alpha=2.0)'
    """
    if not isinstance(name, str | Measure | Loss):
        raise InputError(f"translate takes a name, a measure or a loss, not {name!r}.")
    text = unwrapped(name) if isinstance(name, str) else repr(name)
    target = None if to is None else find_library(to)
    source = None if library is None else find_library(library)
    definition = own_definition(text)
    if not source and definition and (target or "(" in text or not isinstance(name, str)):
        return _from_ours(text, definition, target)
    rows = meanings(text, source)
    if definition and not source:
        rows = unyielding(rows)
    if not rows and definition and not source:
        return _from_ours(text, definition, None)
    if not rows:
        if source and (others := dict.fromkeys(row.library for row in meanings(text))):
            raise InputError(f"{text!r} is a name in {' and '.join(others)}, not {source.title}.")
        if source or len(named := named_otherwise(text)) != 1:
            raise unknown_name(text)
        return _from_ours(name_of(named[0]), named[0], target)
    for row in rows:
        if row.arguments:
            resolve(row.spec)  # Refuses a value that our parameter cannot take.
    several = len({row.name for row in reported(rows)}) > 1
    heading = f"{text} means different things." if several else ""
    ours = name_of(definition) if definition else text
    if ours != text and any(row.name != ours for row in reported(rows)):
        heading += f" In lossary it is {ours}."
    near = _containing(text, rows) if several and not source else ()
    found = Translation(tuple(rows), near, text, _heading=heading.strip())
    if not target:
        return found
    through = own_definition(found.spec)
    assert through is not None
    origin = "; ".join(line for line, _ in grouped(reported(rows)))
    return _from_ours(found.spec, through, target, f"{origin}. ")


def _containing(word: str, rows: list[ForeignName]) -> tuple[ForeignName, ...]:
    """Names such as count:poisson, in the libraries that lack the bare word."""
    having = {row.library for row in rows}
    others = (row for row in foreign_names() if row.library not in having)
    return tuple(row for row in others if word.casefold() in re.split("[:-]", row.foreign))


def _from_ours(
    text: str, definition: Definition, target: Library | None, origin: str = ""
) -> Translation:
    name, wanted = name_of(definition), _parameters(text, definition)
    spec = name + "".join(text.partition("(")[1:])
    same = {TWINS.get(name, name)}
    if name == "f1":
        same, wanted = {"f1", "fscore"}, {**wanted, "beta": 1.0}
    matches, near = [], []
    for row in foreign_names(name) if is_built_in(definition) else ():
        if target and row.library != target.title:
            continue
        row = _set(row, wanted)
        if TWINS.get(row.name, row.name) in same and _has(row, wanted):
            matches.append(row)
        elif target:
            near.append(row)
    heading = f"{spec} in {target.title if target else 'other libraries'}"
    heading += ":" if matches else ": no name is known."
    return Translation(tuple(matches), tuple(near), plain(text), spec, origin + heading)


def _parameters(spec: str, definition: Definition) -> Mapping[str, Any]:
    """All parameters of a spec, defaults included; those that it lacks are left out."""
    if "(" not in spec and isinstance(definition, type) and definition.about.example:
        return {}
    measure = resolve(spec if "(" in spec else definition)
    params = measure.loss.params if measure.loss else measure.params
    return {key: value for key, value in params.items() if value is not REQUIRED}


def _of_row(row: ForeignName) -> Mapping[str, Any]:
    definition = own_definition(row.spec)
    return _parameters(row.spec, definition) if definition else {}


def _set(row: ForeignName, wanted: Mapping[str, Any]) -> ForeignName:
    """The row with the arguments that it needs to have these parameters of ours."""
    spellings = {ours: None if theirs == "None" else theirs for theirs, ours in row.values.items()}
    has = _of_row(row)
    arguments = {
        theirs: spellings.get(value, value) if isinstance(value := wanted[ours], str) else value
        for theirs, ours in row.parameters.items()
        if wanted.get(ours) is not None
        and (theirs in row.required or has.get(ours) != wanted[ours])
        and (wanted[ours] != "per_class" or "per_class" in spellings)
    }
    return row._given((), arguments)


def _has(row: ForeignName, wanted: Mapping[str, Any]) -> bool:
    return all(wanted[key] == value for key, value in _of_row(row).items() if key in wanted)
