"""The libraries whose names are translated, and what holds for all names of each."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from lossary.losses.errors import InputError

HERE = Path(__file__).parent


@dataclass(frozen=True, kw_only=True)
class Library:
    title: str
    checked: Literal["run", "read"] = "read"
    """Whether the tests run it, or its relations were read from its source."""
    source: str
    spellings: tuple[str, ...]
    """What users call it, and what they write before a name to say that it is from there."""
    note: str = ""
    classes: str = ""
    """What to know of its measures for classification."""
    yields: bool = True
    """Whether a bare name means its measure only where no other library has that name.

    So a library that is added cannot change what a name means in a program that works.
    """


@cache
def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    return tomllib.loads(path.read_text(encoding="utf-8"))


def family_files() -> list[Path]:
    return sorted(HERE.glob("families/*.toml"))


@cache
def libraries() -> dict[str, Library]:
    """Those of libraries.toml, then those that only a family's file declares."""
    found: dict[str, Library] = {}
    for path in (HERE / "libraries.toml", *family_files()):
        for key, facts in read_toml(path).get("libraries", {}).items():
            spellings = dict.fromkeys([key, facts["title"].casefold(), *facts.get("spellings", ())])
            found.setdefault(key, Library(**{**facts, "spellings": tuple(spellings)}))
    return found


def library_or_none(spelling: str) -> Library | None:
    word = spelling.strip().casefold()
    return next((library for library in libraries().values() if word in library.spellings), None)


def find_library(spelling: object) -> Library:
    library = library_or_none(spelling) if isinstance(spelling, str) else None
    if library is None:
        raise InputError(f"Unknown library {spelling!r}. Choose from {', '.join(libraries())}.")
    return library
