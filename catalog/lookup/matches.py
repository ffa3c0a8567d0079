"""What a name in a search stands for, given its library and its arguments.

matches.js is the same for the site, function by function.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from lossary.catalog.lookup.index import PATTERNS, Index
from lossary.catalog.lookup.query import Mention, Query

_Row = dict[str, Any]
_CONSTANTS = {"none": "None", "true": "True", "false": "False"}
_MOST_KIN = 3


class Match(NamedTuple):
    """An entry that a search names, and what there is to say of that."""

    name: str
    spec: str
    """The entry with the parameters that the search gave."""
    source: str = ""
    """The library, and what the name is there. Empty for a name of ours."""
    call: str = ""
    relation: str = ""
    words: str = ""


def matches_of(mention: Mention, query: Query, index: Index) -> list[Match]:
    """Ours comes first, unless the search shows that it speaks of another library."""
    ours = index["own"].get(mention.key)
    rows: list[_Row] = index["foreign"].get(mention.key, [])
    if ours and PATTERNS["ours"].search(query.text):
        rows = []
    in_library = [row for row in rows if row["library"] == query.library]
    rows = in_library or _prefer(rows, lambda row: not row["yields"])
    rows = _prefer(rows, lambda row: row["foreign"].lower() == mention.typed)
    of_kind = [row for row in rows if _is_asked_for(row["kind"], query, index)]
    rows = of_kind or rows
    spelt = bool(rows) and rows[0]["foreign"].lower() == mention.typed
    hinted = of_kind or (spelt and mention.typed not in index["spellings"])
    theirs = in_library if query.library else hinted
    found = [_converted(row, mention) for row in _fitting(rows, mention)]
    if not mention.whole:
        found = [Match(each.name, each.name) for each in found]
    if query.library and not in_library:
        names = [ours] if ours else [each.name for each in found]
        found = _called_there(names, mention, query.library, index) or found * (not ours)
    elif ours and not theirs:
        # Of other libraries' meanings, only those that would surprise.
        found = [each for each in found if spelt and not mention.called]
        found = [each for each in found if not each.source.endswith("objective")]
        found = [each for each in found if each.words or each.name != ours]
    distinct: dict[tuple[str, str, str], Match] = {}
    for each in [_own(ours, mention, index), *found] if ours and not theirs else found:
        distinct.setdefault((each.name, each.source, each.relation), each)
    return [*distinct.values()]


def _called_there(names: list[str], mention: Mention, library: str, index: Index) -> list[Match]:
    """What a library that lacks the name calls these entries."""
    every = [row for same in index["foreign"].values() for row in same]
    rows = [row for row in every if row["name"] in names and row["library"] == library]
    rows.sort(key=lambda row: (len(row["foreign"]), row["foreign"]))
    return [_converted(row, mention._replace(arguments=[])) for row in rows[:_MOST_KIN]]


def _prefer(rows: list[_Row], wanted: Callable[[_Row], Any]) -> list[_Row]:
    return [row for row in rows if wanted(row)] or rows


def _is_asked_for(kind: str, query: Query, index: Index) -> bool:
    pattern = index["kinds"].get(kind)
    return bool(query.code and pattern and re.search(pattern, query.text, re.ASCII))


def _fitting(rows: list[_Row], mention: Mention) -> list[_Row]:
    """Of a name's forms, those that know the most of its arguments and lack none."""

    def known(row: _Row) -> int:
        return len(_sorted_out(mention, [*row["parameters"]])[0])

    def is_complete(row: _Row) -> bool:
        return set(row["required"]) <= _sorted_out(mention, [*row["parameters"]])[0].keys()

    most = max(map(known, rows), default=0)
    rows = [row for row in rows if known(row) == most]
    whole = {(row["library"], row["kind"]) for row in rows if is_complete(row)}
    return [row for row in rows if is_complete(row) or (row["library"], row["kind"]) not in whole]


def _sorted_out(mention: Mention, parameters: list[str]) -> tuple[dict[str, str], list[str]]:
    """The arguments that are parameters, by name, and the others as typed."""
    given, others, places = {}, [], iter(parameters)
    for key, value in mention.arguments:
        name = key or next(places, "")
        name = "k" if name == "@" and "@" not in parameters else name
        if name in parameters:
            given[name] = value
        elif mention.called:
            typed = _CONSTANTS.get(value, value)
            others.append(f"@{typed}" if key == "@" else f"{key}={typed}".lstrip("="))
    return given, others


def _literal(value: str) -> str:
    """A value as Python writes it. A bare word is taken for text."""
    word = value.strip("\"'")
    plain = value[0] in "[-" or value.endswith(")") or PATTERNS["number"].search(word)
    return _CONSTANTS.get(value) or (word if plain else f"'{word}'")


def _call(name: str, arguments: dict[str, str]) -> str:
    listed = ", ".join(f"{key}={value}" for key, value in arguments.items())
    return f"{name}({listed})" if listed else name


def _own(name: str, mention: Mention, index: Index) -> Match:
    given, others = _sorted_out(mention, index["entries"][name]["parameters"])
    spec = _call(name, {key: _literal(value) for key, value in given.items() if value != "k"})
    words = f"{name} has no parameter for {', '.join(others)}." if others else ""
    return Match(name, spec, call=spec if spec != name else "", words=words)


def _converted(row: _Row, mention: Mention) -> Match:
    given, others = _sorted_out(mention, [*row["parameters"]])
    settings, options = dict(row["settings"]), row["options"]
    for theirs, value in given.items():
        ours, word = row["parameters"][theirs], row["values"].get(value.strip("\"'"))
        if options.startswith(f"{ours}="):
            options = f"{ours}={_literal(value)}"
        elif word == "":
            settings.pop(ours, None)
        else:
            settings[ours] = _literal(word or value)
    spec = _call(row["name"], settings)
    relation = row["relation"].replace("{spec}", spec).replace("{options}", options)
    relation = relation.replace("{divisor}", given.get(row["divisor"], row["divisor"]))
    call = _call(row["foreign"], {key: _literal(value) for key, value in given.items()})
    if "@" in given:
        call = f"{row['foreign']}@{given['@']}"
    elif given and row["notation"] == "colon":
        call = row["foreign"] + ":" + ";".join(f"{key}={value}" for key, value in given.items())
    left = f"This does not cover {', '.join(others)}. {row['note']}" if others else ""
    words = f"{row['conversion']} {left}".strip()
    return Match(row["name"], spec, f"{row['library']} {row['kind']}", call, relation, words)
