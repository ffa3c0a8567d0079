"""The manual within the site: its menu, its code to copy, and which page speaks of a measure."""

import html
import re
from collections.abc import Mapping
from typing import Any

from lossary.catalog.kinds.base import kind_named
from lossary.catalog.kinds.of_classes import OfClasses
from lossary.catalog.lookup.entry import Entry

_GROUP = re.compile(r"<!-- *menu: *(.+?) *-->")
_BLOCK = re.compile(r'<div class="highlight">(?=<pre>(.*?)</pre>)', re.DOTALL)
_MOST_MENTIONS = 2
# These name measures only in passing.
_APART = ("lookup.md", "site.md", "performance.md", "architecture.md")

Groups = list[dict[str, list[str]]]


def menu(listed: Groups, pages: Mapping[str, str]) -> Groups:
    """The listed groups with the pages that exist, and each other page in the group it names."""
    groups = {title: [*paths] for group in listed for title, paths in group.items()}
    placed = {path for paths in groups.values() for path in paths}
    for path in sorted(pages.keys() - placed):
        named = _GROUP.search(pages[path])
        groups.setdefault(named[1] if named else "More", []).append(path)
    present = {title: [path for path in paths if path in pages] for title, paths in groups.items()}
    return [{title: paths} for title, paths in present.items() if paths]


def with_code_to_copy(page: str) -> str:
    """A page whose sessions and terminals give the copy button their input alone."""

    def mark(block: re.Match[str]) -> str:
        typed = typed_lines(html.unescape(re.sub(r"<[^>]+>", "", block[1])))
        return f'<div class="highlight" data-copy="{html.escape(typed)}">' if typed else block[0]

    return _BLOCK.sub(mark, page)


def typed_lines(text: str) -> str:
    """What was typed at the prompts of Python or a shell; nothing if the text has no prompt."""
    typed: list[str] = []
    going_on = False
    for line in text.split("\n"):
        if line.startswith((">>> ", "$ ")):
            typed.append(line.partition(" ")[2])
        elif going_on and typed[-1].endswith("\\"):
            typed.append(line.removeprefix("> "))
        elif going_on and (line == "..." or line.startswith("... ")):
            typed.append(line[4:])
        else:
            going_on = False
            continue
        going_on = True
    return "\n".join(typed)


def pages_about(entry: Entry, pages: Mapping[str, str]) -> list[dict[str, Any]]:
    """The pages that name the entry most, then those that hold for all of its sort."""
    name = re.compile(rf"""(?:[`"]|lo\.){re.escape(entry.name)}\b""")
    counts = {path: len(name.findall(text)) for path, text in pages.items() if path not in _APART}
    paths = sorted(filter(counts.__getitem__, counts), key=lambda path: -counts[path])
    paths = [*paths[:_MOST_MENTIONS], "weights.md"]
    paths += ["classes.md"] * isinstance(kind_named(entry.prediction), OfClasses)
    paths += ["training.md", "torch-and-jax.md"] if entry.kind == "loss" else ["resampling.md"]
    return [
        {"url": path.removesuffix(".md") + "/", "title": title_of(pages[path])}
        for path in dict.fromkeys(paths)
        if path in pages
    ]


def title_of(page: str) -> str:
    found = re.search(r"^# (.+)", page, re.MULTILINE)
    return found[1] if found else ""
