"""What columns are named for: "p_cat" for the class cat, "sales_pred" for the target sales."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from lossary.adapters.columns.classes import format_labels, labels_named
from lossary.losses.errors import Y_PRED, Message, warn

_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d_])(?=\d)")  # in probNo and in p0
_WORD_BREAK = re.compile(rf"([\s_.:()\[\]]|{_JOINT.pattern})")
_PROBABILITY = {"p", "pr", "prob", "proba", "probability", "pred", "score", "class", "is"}


def _key(name: Any) -> str:
    return " ".join(str(name).casefold().split())


def _words(name: Any) -> list[str]:
    return re.findall(r"(?<![^\W_])-\d+|[^\W_]+", _key(_JOINT.sub(" ", str(name))))


def spellings(names: Sequence[Any]) -> Iterator[list[Any]]:
    """The names, then without more and more of what they share: p_cat, P(cat), cat_prob."""
    yield list(names)
    words = [_WORD_BREAK.split(str(name)) for name in names]
    for end in (0, -1):
        while min(map(len, words)) > 1 and len({each[end] for each in words}) == 1:
            for each in words:
                del each[end]
            yield ["".join(each) for each in words]


def match_classes(
    names: Sequence[Any],
    labels: Sequence[Any],
    needed: Sequence[Any],
    read: Callable[[Any], Any] = lambda name: name,
) -> list[Any] | None:
    """The class that each column is named for, if each of `needed` has one.

    A column may be named for a class that is not among `labels`. `read` turns text into a label.
    """
    for spelt in spellings(names):
        found = labels_named([*map(read, spelt)], labels)
        exact = set(labels) & set(found)
        loose = {_key(label): label for label in labels if label not in exact}
        found = [each if each in exact else loose.get(_key(each), each) for each in found]
        if set(needed) <= set(found) and len(set(found)) == len(found):
            return found
    return None


def named_for(name: Any, labels: Sequence[Any]) -> Any:
    """The class that a lone column seems to be named for, as ".pred_no" is; else None."""
    words, found = _words(name), []
    for label in labels:
        own = _words(label)
        for part, rest in (
            (words[-len(own) :], words[: -len(own)]),
            (words[: len(own)], words[len(own) :]),
        ):
            # "model_0" and "n_trees" are not named for a class, and "not_spam" not for spam.
            plain = len(_key(label)) > 1 and not _key(label)[-1].isdigit()
            fits = _PROBABILITY.issuperset(rest) or (plain and not {"no", "not", "non"} & {*rest})
            if own and part == own and fits:
                found.append(label)
    return max(found, key=lambda label: len(_words(label)), default=None)


def match_targets(targets: list[Any], names: list[Any]) -> list[int]:
    """The column among `names` that predicts each target: by name, or else by position."""
    for own in spellings(targets):
        for other in spellings(names):
            wanted, given = [*map(_key, own)], [*map(_key, other)]
            if set(own) == set(other) and len(set(own)) == len(own):
                return [other.index(name) for name in own]
            if set(wanted) == set(given) and len(set(wanted)) == len(wanted):
                return [given.index(name) for name in wanted]
    return _by_shared_words(targets, names)


def _by_shared_words(targets: list[Any], names: list[Any]) -> list[int]:
    """A word that is in just one target and one prediction pairs them, as in cost and est_cost."""
    own, other = map(_owners, (targets, names))
    pairs = {(own[word], other[word]) for word in own.keys() & other.keys()}
    places, in_order = dict(pairs), list(range(len(targets)))
    if all(at == place for at, place in pairs):
        return in_order
    spare = [place for place in in_order if place not in places.values()]
    if len(spare) <= 1 and len(places) == len(pairs) == len(targets) - len(spare):
        return [places[at] if at in places else spare[0] for at in in_order]
    warn(
        Message(
            "The columns of ",
            Y_PRED,
            f", {format_labels(names)}, are taken in their order for {format_labels(targets)}, "
            "but their names suggest another. Name them alike.",
        )
    )
    return in_order


def _owners(names: list[Any]) -> dict[str, int]:
    """The words that only one of the names has, with its position."""
    words = [(word, at) for at, name in enumerate(names) for word in set(_words(name))]
    counts = Counter(word for word, _ in words)
    return {word: at for word, at in words if counts[word] == 1}
