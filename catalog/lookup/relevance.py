"""How well an entry answers some words."""

import difflib
import re
from collections.abc import Iterable, Sequence

from lossary.catalog.lookup.entry import Entry

_HAN = "\u4e00-\u9fff"
_WORD = re.compile(rf"[{_HAN}]+|[^\W_{_HAN}]+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_ENDING = re.compile(r"(?<=\w{4})(?:ations?|ating|ated?|ities|ity|ness|ing|ed|es|e|(?<!s)s)$")
_DENIAL = re.compile(r"\b(?:not\s+|non[- ]|non(?=convex))([a-z_]+)")
_FILLER = re.compile(
    r"a|an|and|are|as|at|be|best|by|can|do|does|for|good|has|have|how|i|in|is|it|my|need|of|on|or"
    r"|should|that|the|there|to|use|want|what|when|where|which|with|data|datasets?|functions?"
    rf"|measures?|metrics?|指标|函数|[{_HAN}]"
)
# Other words for a problem, by the words that the entries' tags use for it.
_SYNONYMS = {
    "imbalanced": r"(?:un|im)balanced?(?: class(?:es)?\b)?"
    r"|(?:skewed|uneven|rare|minority) (?:class|event|label|positive)\w*"
    r"|class imbalance|(?:类别|样本)?不[平均]衡",
    "outliers": r"extreme values?|异常值|离群[点值]",
    "robust": r"resistant|(?:in|not )sensitive(?= to outl)|鲁棒|稳健",
    "regression": r"回归",
    "classification": r"classifiers?|(?<![多二误])分类",
    "probability": r"probabilistic|概率",
    "multiclass": r"multi-class|多分类",
    "precision": r"查准率|精准率",
    "recall": r"查全率|灵敏度",
    "cross entropy": r"交叉熵",
    "forecast": r"time.series|时间序列",
}


def by_relevance(query: str, entries: Sequence[Entry], first: Sequence[str]) -> list[Entry]:
    """The entries named in `first`, then those that have the most of the words, best first.

    Of equals, the one that more libraries have comes first.
    """
    indexes = [_index(entry) for entry in entries]
    vocabulary = {word for index in indexes for word in index}
    text = query.casefold()
    for word, others in _SYNONYMS.items():
        text = re.sub(others, f" {word} ", text)
    denied = _DENIAL.findall(text)
    words = [_corrected(word, vocabulary) for word in _query_words(_DENIAL.sub(" ", text))]
    hits = [
        [_weight(word, entry, index) for word in words]
        for entry, index in zip(entries, indexes, strict=True)
    ]
    counts = [
        sum(map(bool, weights)) if all(_lacks(word, entry, index) for word in denied) else -1
        for entry, index, weights in zip(entries, indexes, hits, strict=True)
    ]
    # At least half of the words must fit, or one common word would answer any question.
    most = max([*counts, not denied, len(words) / 2])

    def place(i: int) -> tuple[int, float]:
        name = entries[i].name
        phrases = sum(" " in tag and tag in query.casefold() for tag in entries[i].tags)
        score = sum(hits[i]) + 2 * (phrases + (words == [_stem(name)])) + popularity(entries[i]) / 4
        return first.index(name) if name in first else len(first), -score

    found = [i for i, entry in enumerate(entries) if counts[i] >= most or entry.name in first]
    return [entries[i] for i in sorted(found, key=place)]


def popularity(entry: Entry) -> int:
    """How many libraries have it."""
    return len({row.library for row in entry.elsewhere if row.name == entry.name})


def _index(entry: Entry) -> dict[str, float]:
    """The weight of each word, without `avoid` and the pitfalls: they say what it is not for."""
    facts = [key for key, value in vars(entry.traits).items() if value is True]
    facts += [entry.estimates or "", entry.kind]
    facts += ["proper scoring rule"] if entry.proper else []
    fields: list[tuple[float, Iterable[str]]] = [
        (8, [entry.name, *entry.aliases, entry.task or "", entry.prediction or ""]),
        (7, entry.tags),
        (3, facts),
        (2, [entry.meaning]),
        (2, [entry.use]),
        (1, [f"{row.library} {row.foreign}" for row in entry.elsewhere]),
    ]
    index: dict[str, float] = {}
    for weight, texts in fields:
        for word in _stems(" ".join(dict.fromkeys(texts))):
            index[word] = max(index.get(word, 0), weight) + min(index.get(word, 0), weight) / 8
    return index


def _stems(text: str) -> set[str]:
    words = _WORD.findall(f"{text} {_HUMP.sub(' ', text)}".casefold())
    return {_stem(word) for word in words}


def _stem(word: str) -> str:
    return _ENDING.sub("", word) if len(word) > 4 else word


def _query_words(text: str) -> list[str]:
    words = _WORD.findall(text)
    return [*dict.fromkeys(map(_stem, [w for w in words if not _FILLER.fullmatch(w)] or words))]


def _corrected(word: str, vocabulary: set[str]) -> str:
    """The word, or the known one that it is likely a misspelling of."""
    if len(word) < 4 or any(each.startswith(word) for each in vocabulary):
        return word
    alike = sorted(each for each in vocabulary if each[0] == word[0])
    return next(iter(difflib.get_close_matches(word, alike, 1, 0.78)), word)


def _lacks(word: str, entry: Entry, index: dict[str, float]) -> bool:
    """Whether the entry answers "not" that word. A trait must be known to be false."""
    facts = {**vars(entry.traits), "proper": entry.proper}
    return facts[word] is False if word in facts else index.get(_stem(word), 0) < 3


def _weight(word: str, entry: Entry, index: dict[str, float]) -> float:
    if word in index:
        return index[word]
    if not word.isascii():  # Chinese has no word breaks.
        return 8 * (word in entry.chinese or bool(entry.chinese and entry.chinese in word))
    begun = [weight for each, weight in index.items() if len(word) > 3 and each.startswith(word)]
    return max(begun, default=0) / 2
