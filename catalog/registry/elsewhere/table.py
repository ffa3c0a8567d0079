"""All foreign names, read on first use from the TOML files in tables/ and families/.

A file starts with the `ForeignName` fields that its rows share. A row gives `names`, which all mean
the same, and the other fields; its `spec` holds their defaults, and `library` is a library's key.
"""

import re
from functools import cache
from pathlib import Path

from lossary.catalog.registry.elsewhere.calls import split_call
from lossary.catalog.registry.elsewhere.foreign import ForeignName
from lossary.catalog.registry.elsewhere.libraries import (
    HERE,
    Library,
    family_files,
    find_library,
    libraries,
    library_or_none,
    read_toml,
)

# Losses that give the same number as a measure, and so share its names elsewhere.
TWINS = {"L1DistLoss": "mae", "L2DistLoss": "mse", "MisclassLoss": "misclassification_rate"}


@cache
def names_in(path: Path) -> tuple[ForeignName, ...]:
    """The rows of one file."""
    shared = {key: each for key, each in read_toml(path).items() if key not in ("row", "libraries")}
    names, of_family = [], path in family_files()
    for row in read_toml(path).get("row", ()):
        fields = {**shared, **row}
        library, spellings = libraries()[fields["library"]], fields.pop("names")
        fields.update({key: tuple(row[key]) for key in ("also", "required") if key in row})
        fields.update(library=library.title)
        fields.setdefault("checked", "read" if of_family else library.checked)
        if "parameters" in row:
            ours = split_call(row["spec"])[2]
            pairs = row["parameters"].items()
            fields["defaults"] = {theirs: ours[key] for theirs, key in pairs if key in ours}
        names += [ForeignName(foreign=name, **fields) for name in spellings]
    return tuple(names)


def library_files() -> list[Path]:
    return sorted(HERE.glob("tables/*.toml"))


@cache
def _table() -> tuple[ForeignName, ...]:
    titles = [library.title for library in libraries().values()]
    rows = (row for path in (*library_files(), *family_files()) for row in names_in(path))
    return tuple(sorted(rows, key=lambda row: titles.index(row.library)))


def _key(name: str) -> str:
    return re.sub(r"[ -]", "_", name.casefold())


@cache
def _by_name() -> dict[str, list[ForeignName]]:
    index: dict[str, list[ForeignName]] = {}
    for row in _table():
        index.setdefault(_key(row.foreign), []).append(row)
    return index


@cache
def foreign_names(name: str | None = None) -> tuple[ForeignName, ...]:
    """All foreign names, or those that belong on the entry with this registered name."""
    if name is None:
        return _table()
    same = TWINS.get(name, name)
    own = [row for row in _table() if TWINS.get(row.name, row.name) == same]
    return (*own, *(row for row in _table() if same in row.also))


def spelled(name: str, library: Library | None = None) -> list[ForeignName]:
    """The rows of one name in any letter case, perhaps after its module: ``torch.nn.MSELoss``."""
    *modules, last = re.split(r"\.|::", name.strip().casefold())
    rows = list(_by_name().get(_key(last), ()))
    rows = [row for row in rows if not library or row.library == library.title]
    if not modules:
        return unyielding(rows) or rows
    library = library_or_none(modules[0])
    rows = [row for row in rows if library and row.library == library.title]
    inside = [row for row in rows if row.where.endswith(f".{modules[-1]}")]
    return inside or rows


def unyielding(rows: list[ForeignName]) -> list[ForeignName]:
    return [row for row in rows if not find_library(row.library).yields]


def bare(text: str) -> str:
    """A name without its arguments."""
    return re.split(r"[(@]|:(?=\w+=)", text)[0].strip()


def meanings(text: str, library: Library | None = None) -> list[ForeignName]:
    """What a name, perhaps with their arguments, means in each library that has it."""
    rows = spelled(bare(text), library)
    if not rows:
        return []
    _, positional, named = split_call(text)
    fit = [
        row
        for row in rows
        if named.keys() <= row.parameters.keys() and len(positional) <= len(row.parameters)
    ]
    return _complete([row._given(positional, named) for row in fit or rows])


def _complete(rows: list[ForeignName]) -> list[ForeignName]:
    """The rows, without the forms of a name that only an argument not given would select."""
    whole = {(row.library, row.kind) for row in rows if not row.required}
    return [row for row in rows if not row.required or (row.library, row.kind) not in whole]


def reported(rows: list[ForeignName]) -> list[ForeignName]:
    """The rows without an objective whose library also reports a number under that name."""
    reporting = {row.library for row in rows if row.kind != "objective"}
    return [row for row in rows if row.kind != "objective" or row.library not in reporting]


def our_names(rows: list[ForeignName]) -> list[str]:
    """The entries that the rows of one name lead to: several if libraries disagree.

    Objectives, and the forms for more than two classes, count only where there is nothing else.
    """
    rows = [row for row in rows if row.kind != "objective"] or rows
    rows = _complete(rows)
    binary = {(row.library, row.kind) for row in rows if row.classes == "two"}
    rows = [row for row in rows if row.classes != "more" or (row.library, row.kind) not in binary]
    return list(dict.fromkeys(row.name for row in rows))
