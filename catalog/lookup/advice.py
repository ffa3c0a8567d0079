"""The guide from a problem to a measure, which the Choose page shows and the search reads.

Each file in choose/ names its `section`. The first to do so gives the section a `title`, a `text`
and a `place` in the order; any other only adds its rows.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from lossary.catalog.registry.elsewhere.libraries import read_toml


class Advice(NamedTuple):
    problem: str
    use: list[str]
    why: str
    words: list[str]
    """What people type for this problem. A search that has all words of one phrase finds it."""


class Section(NamedTuple):
    id: str
    title: str
    text: str
    rows: list[Advice]


@cache
def guide() -> list[Section]:
    files = map(read_toml, sorted(Path(__file__).parent.glob("choose/*.toml")))
    sections: dict[str, Section] = {}
    for file in sorted(files, key=lambda file: ("title" not in file, file.get("place", 0))):
        if (key := file["section"]) not in sections:
            sections[key] = Section(key, file["title"], file["text"], [])
        sections[key].rows.extend(Advice(**row) for row in file["row"])
    return [*sections.values()]
