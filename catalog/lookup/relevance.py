"""The answer to a search: the entries that it names, then those that its words fit.

relevance.js is the same for the site, function by function.
"""

import re
from typing import Any, NamedTuple

from lossary.catalog.lookup.index import (
    BINDING,
    FILLER,
    GENERIC,
    PATTERNS,
    WORD,
    Index,
    stem,
    with_synonyms,
)
from lossary.catalog.lookup.matches import Match, matches_of
from lossary.catalog.lookup.query import Query, completions, read_query

_ADVISED = 10  # the weight of a word for the measures that its advice names
_TELLING = 3  # the least weight of a word that is not just in an entry's prose
_MOST_ADVICE = 3


class Answer(NamedTuple):
    names: list[str]
    """The entries that fit, best first."""
    matches: list[Match]
    notes: list[str]
    """What was corrected or ignored, and where to look for what we lack."""
    advice: list[int]
    """The rows of the index's advice that the search calls for."""


def answer(typed: str, index: Index) -> Answer:
    query = read_query(typed, index)
    meanings = [matches_of(each, query, index) for each in query.mentions]
    matches = [match for each in meanings for match in each]
    lacking = [
        index["outside"][each.key] for each in query.mentions if each.key in index["outside"]
    ]
    notes = [f'Read "{word}" as "{meant}".' for word, meant in query.corrections]
    notes += [
        f"See lossary.{name}."
        for name, pattern in index["tools"].items()
        if re.search(pattern, typed.lower(), re.ASCII)
    ]
    named = [*(each[0].name for each in meanings if each), *(match.name for match in matches)]
    if lacking or (named and (query.code or any(each.called for each in query.mentions))):
        return Answer(_once(named), _once(matches), _once([*notes, *lacking]), [])
    fitting, advice, unused = _by_words(query, index)
    begun = [] if named else completions(typed, index)
    # Until a word is whole, the names that it begins are the better guess.
    whole = all(stem(word) in index["known"] for word in WORD.findall(query.text))
    names = _once([*named, *([*fitting, *begun] if whole else [*begun, *fitting])])
    spelt = {word for each in query.mentions for word in WORD.findall(each.typed)}
    ignored = [word for word in unused if word not in spelt and word not in index["libraries"]]
    if ignored and not begun:
        notes.append(f"{'Ignored' if names else 'No entry mentions'}: {', '.join(ignored)}.")
    return Answer(names, _once(matches), _once(notes), advice)


def _once(items: list[Any]) -> list[Any]:
    return [*dict.fromkeys(items)]


def _by_words(query: Query, index: Index) -> tuple[list[str], list[int], list[str]]:
    """The entries that have the most of the words, the advice, and the words left unused."""
    text = with_synonyms(query.text)
    denied = PATTERNS["denial"].findall(text)
    typed = _once(WORD.findall(PATTERNS["denial"].sub(" ", text)))
    said = [word for word in typed if word not in FILLER and len(word) > 1]
    words = [word for word in said if word not in GENERIC] or (
        [] if denied or query.mentions else said
    )
    advice = _advice({stem(word) for word in said}, index)
    scores, used = {}, {}
    for name, entry in index["entries"].items():
        advised = [stems for at, stems in advice if name in index["advice"][at]["use"]]
        hits = {word: _weight(word, entry, advised) for word in words}
        if all(hits[word] for word in words if word in BINDING) and _lacks(entry, denied):
            extra = sum(stem(word) in entry["words"] for word in said if word not in words)
            extra += sum(index["advice"][at]["use"][0] == name for at, _ in advice)
            extra += len(advised) + 2 * sum(phrase in query.text for phrase in entry["phrases"])
            extra += _ADVISED * (len(words) > 1 and all(hits.values()))
            scores[name] = sum(hits.values()) + extra + entry["popularity"] / 4
            # A part of the search that is only mentioned in passing is no answer.
            if advised or all(hits.values()) or max(hits.values()) >= _TELLING:
                used[name] = [word for word in words if hits[word]], bool(advised)
    # At least half of the words must fit, or one common word would answer any question.
    most = max([not denied, len(words) / 2, *(len(hit) for hit, _ in used.values())])
    found = [name for name, (hit, advised) in used.items() if advised or len(hit) >= most]
    found.sort(key=lambda name: -scores[name])
    found = [name for name in found if not words or 3 * scores[name] >= scores[found[0]]]
    rows = [at for at, _ in advice if set(found) & set(index["advice"][at]["use"])]
    heard = {word for name in found or used for word in used[name][0]}
    return found, rows[:_MOST_ADVICE], [word for word in words if word not in heard]


def _advice(stems: set[str], index: Index) -> list[tuple[int, list[str]]]:
    """The rows that have a phrase of these words, with the words; those with the most first."""
    rows = [
        (at, _once([word for phrase in row["words"] if set(phrase) <= stems for word in phrase]))
        for at, row in enumerate(index["advice"])
    ]
    return sorted((row for row in rows if row[1]), key=lambda row: -len(row[1]))


def _lacks(entry: dict[str, Any], denied: list[str]) -> bool:
    """Whether the entry answers "not" each of the words. A trait must be known to fail."""
    return all(
        entry["lacks"].get(word, entry["words"].get(stem(word), 0) < _TELLING) for word in denied
    )


def _weight(word: str, entry: dict[str, Any], advised: list[list[str]]) -> float:
    root, weights, chinese = stem(word), entry["words"], entry["chinese"]
    if any(root in stems for stems in advised):
        return _ADVISED
    if root in weights:
        return float(weights[root])
    if PATTERNS["han"].search(word):
        return 8 * bool(chinese and (word in chinese or chinese in word))
    if len(root) < 4 or word in BINDING:
        return 0
    return float(
        max((each for key, each in weights.items() if key.startswith(root)), default=0) / 2
    )
