"""All that a search needs, as plain data. The site's search reads the same as JSON."""

import dataclasses
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from lossary.catalog.kinds.base import kind_named
from lossary.catalog.lookup.advice import guide
from lossary.catalog.lookup.entry import Entry
from lossary.catalog.registry.elsewhere.calls import split_call
from lossary.catalog.registry.elsewhere.foreign import ForeignName
from lossary.catalog.registry.elsewhere.libraries import HERE, find_library, libraries, read_toml
from lossary.catalog.registry.elsewhere.table import foreign_names

LANGUAGE = read_toml(Path(__file__).with_name("language.toml"))
PATTERNS: dict[str, re.Pattern[str]] = {
    key: re.compile(each, re.ASCII) for key, each in LANGUAGE["patterns"].items()
}
_LETTER, _HAN = PATTERNS["letter"].pattern, PATTERNS["han"].pattern
TOKEN = re.compile(f"{_HAN}|{_LETTER}+", re.IGNORECASE | re.ASCII)
"""A piece of a name. Chinese has no word breaks, so each character is one."""
WORD = re.compile(f"{_HAN}+|{_LETTER}+")
FILLER, GENERIC, BINDING, EVERYDAY = (
    frozenset(LANGUAGE["words"][key].split())
    for key in ("filler", "generic", "binding", "everyday")
)

_BETTER = {"minimize": "lower minimize", "maximize": "higher maximize"}
_DROPPED = ("loss", "score", "coefficient", "index")

Index = dict[str, Any]


def squeezed(name: str) -> str:
    """A name without its case, word breaks and punctuation."""
    return "".join(TOKEN.findall(unicodedata.normalize("NFKC", name).lower()))


def stem(word: str) -> str:
    return PATTERNS["ending"].sub("", word)


def with_synonyms(text: str) -> str:
    for word, others in LANGUAGE["synonyms"].items():
        text = re.sub(others, f" {word} ", text, flags=re.ASCII)
    return text


def popularity(entry: Entry) -> int:
    """How many libraries have it."""
    return len({row.library for row in entry.elsewhere if row.name == entry.name})


@lru_cache(maxsize=1)
def search_index(entries: tuple[Entry, ...]) -> Index:
    own, foreign = _own_names(entries), _foreign_names(entries)
    outside = _outside_names(own, foreign)
    names = [name for entry in entries for name in (entry.name, *entry.aliases)]
    names += [row.foreign for row in foreign_names()]
    names += [name for _, same in _outside() for name in same]
    _add_short_names(names, own, foreign, outside)
    advice = [row for section in guide() for row in section.rows]
    spellings = {name: each.title for each in libraries().values() for name in each.spellings}
    weights = {entry.name: _weights(entry) for entry in entries}
    phrases = [*(tag for entry in entries for tag in entry.tags), *BINDING, *GENERIC, *spellings]
    phrases += [*LANGUAGE["synonyms"], *(phrase for row in advice for phrase in row.words)]
    strong = {word for text in (*names, *phrases) for word in _words(text)}
    known = {*map(stem, strong), *(word for each in weights.values() for word in each)}
    return {
        **LANGUAGE,
        "entries": {
            entry.name: {
                "words": weights[entry.name],
                "phrases": [tag for tag in entry.tags if " " in tag],
                "chinese": entry.chinese,
                "lacks": _lacks(entry),
                "parameters": [*entry.parameters],
                "popularity": popularity(entry),
            }
            for entry in entries
        },
        "own": own,
        "spellings": sorted({name.lower() for e in entries for name in (e.name, *e.aliases)}),
        "foreign": foreign,
        "outside": outside,
        "libraries": {squeezed(name): title for name, title in spellings.items()},
        "advice": [
            {**row._asdict(), "words": [telling_stems(with_synonyms(each)) for each in row.words]}
            for row in advice
        ],
        "known": sorted(known),
        # In the order in which they are preferred as corrections.
        "vocabulary": [*dict.fromkeys([*own, *sorted(strong), *foreign, *outside])],
    }


def telling_stems(text: str) -> list[str]:
    return [stem(word) for word in WORD.findall(text) if word not in FILLER]


def _words(text: str) -> list[str]:
    return WORD.findall(f"{text} {PATTERNS['hump'].sub(' ', text)}".lower())


def _own_names(entries: Sequence[Entry]) -> dict[str, str]:
    pairs = [(entry.chinese, entry) for entry in entries]
    pairs += [(alias, entry) for entry in entries for alias in entry.aliases]
    pairs += [(entry.name, entry) for entry in entries]
    return {key: entry.name for name, entry in pairs if (key := squeezed(name))}


def _foreign_names(entries: Sequence[Entry]) -> dict[str, list[dict[str, Any]]]:
    """The rows of each name, those that decide what it means first."""
    translated = {entry.name for entry in entries if entry.elsewhere}  # not a user's namesake
    found: dict[str, list[dict[str, Any]]] = {}
    for row in sorted(foreign_names(), key=lambda r: (r.kind == "objective", r.classes == "more")):
        if row.name in translated:
            found.setdefault(squeezed(row.foreign), []).append(_template(row))
    return found


def _template(row: ForeignName) -> dict[str, Any]:
    """A row whose relation has gaps for what its arguments decide."""
    gaps = dataclasses.replace(
        row,
        spec="{spec}",
        options="{options}" * bool(row.options),
        arguments={row.divisor: "{divisor}"} if row.divisor else {},
    )
    return {
        **{key: getattr(row, key) for key in ("library", "kind", "foreign", "name", "options")},
        **{key: getattr(row, key) for key in ("required", "divisor", "notation", "conversion")},
        "note": row.note * (row.note not in row.conversion),
        "yields": find_library(row.library).yields,
        "parameters": dict(row.parameters),
        "values": {theirs.lower(): ours for theirs, ours in row.values.items()},
        "settings": {key: repr(value) for key, value in split_call(row.spec)[2].items()},
        "relation": gaps.relation,
    }


def _add_short_names(names: list[str], *tables: dict[str, Any]) -> None:
    """A name of three words or more is known without a last word such as "loss" too."""
    for name in names:
        *start, last = WORD.findall(PATTERNS["hump"].sub(" ", name).lower()) or [""]
        key, short = squeezed(name), "".join(start)
        if len(start) > 1 and last in _DROPPED and not any(short in table for table in tables):
            for table in (table for table in tables if key in table):
                table[short] = table[key]


def _outside() -> list[tuple[str, list[str]]]:
    """What to say of each thing that is not one of our measures, with its names."""
    file = read_toml(HERE / "outside.toml")
    lacking = "lossary has no {}, which is for {subject}. Look in {where}."
    return [
        *(
            (lacking.format(each[0], **group), each)
            for group in file["group"]
            for each in group["measures"]
        ),
        *((other["say"], other["names"]) for other in file["other"]),
    ]


def _outside_names(own: dict[str, str], foreign: dict[str, Any]) -> dict[str, str]:
    """What to say of each measure that we lack. One that we have gains these names in `own`."""
    found = {}
    for sentence, names in _outside():
        keys = [*map(squeezed, names)]
        ours = next((own[key] for key in keys if key in own), None)
        for key in (key for key in keys if key not in own and key not in foreign):
            if ours:
                own[key] = ours
            else:
                found[key] = sentence
    return found


def _lacks(entry: Entry) -> dict[str, bool]:
    """For each trait, whether the entry answers "not" that trait."""
    facts = {**vars(entry.traits), "proper": entry.proper}
    return {key: holds is False or key in entry.varying for key, holds in facts.items()}


def _weights(entry: Entry) -> dict[str, float]:
    """The weight of each word, without `avoid` and the pitfalls: they say what it is not for."""
    facts = [
        k for k, holds in vars(entry.traits).items() if holds is True and k not in entry.varying
    ]
    facts += [entry.estimates or "", entry.kind, _BETTER.get(entry.direction or "", "")]
    facts += [kind_named(entry.prediction).title] * bool(entry.prediction)
    facts += ["proper scoring rule"] if entry.proper else []
    theirs = (f"{' '.join(find_library(r.library).spellings)} {r.foreign}" for r in entry.elsewhere)
    fields: list[tuple[float, Iterable[str]]] = [
        (8, [entry.name, *entry.aliases, entry.task or "", entry.prediction or ""]),
        (7, [*entry.tags, *map(with_synonyms, entry.tags)]),
        (3, facts),
        (2, [entry.meaning]),
        (2, [entry.use]),
        (1, theirs),
    ]
    index: dict[str, float] = {}
    for weight, texts in fields:
        for word in sorted({*map(stem, _words(" ".join(texts)))}):
            index[word] = max(index.get(word, 0), weight) + min(index.get(word, 0), weight) / 8
    denied = [stem(key) for key, lacks in _lacks(entry).items() if lacks]
    return {word: weight for word, weight in index.items() if word not in denied}
