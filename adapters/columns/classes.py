"""Which classes there are, in which order, and which one is positive."""

import contextlib
import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from enum import Enum
from typing import Any, NamedTuple

from lossary.adapters.columns.labels import MAX_CLASSES, Labels, is_real, plain_label
from lossary.losses.errors import Y_PRED, Y_TRUE, InputError, Message, Option, warn
from lossary.losses.stored import record

_PAIRS = [
    ("0", "1"),
    ("-1", "1"),
    ("false", "true"),
    ("no", "yes"),
    ("n", "y"),
    ("negative", "positive"),
]
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?")
_ZERO_DECIMALS = re.compile(r"^(-?\d+)\.0*$")


@record
class _Unseen(Enum):
    OTHER = "the other class"

    def __repr__(self) -> str:
        return self.value

    __str__ = __repr__


UNSEEN = _Unseen.OTHER
"""Stands for the second class where the rows show only one."""


@record
class Classes(NamedTuple):
    """The classes of one call: at least two, in order."""

    labels: tuple[Any, ...]
    positive: int | None = None
    """The position of the positive class, where one is named or conventional."""
    ordered: bool = False
    """Whether the caller gave this order, and the truth declares no other."""

    @property
    def known(self) -> list[Any]:
        """The labels without the stand-in for a class that has not been seen."""
        return [label for label in self.labels if label is not UNSEEN]

    def positive_index(self) -> int:
        """For a result that depends on which of two classes is positive."""
        if len(self.labels) > 2:
            raise InputError(
                f"This needs two classes, but there are {len(self.labels)}: "
                f"{format_labels(self.labels)}."
            )
        if self.positive is None:
            first, *other = (Option("positive", label, repr(label)) for label in self.known)
            raise InputError(
                f"The result depends on which class is positive, {self.labels[0]!r} or "
                f"{self.labels[1]!r}. Pass ",
                first,
                *(" or " + each for each in other),
                ".",
            )
        return self.positive

    @property
    def pivot(self) -> int:
        """For a result that is the same whichever of two classes is positive."""
        return 1 if self.positive is None else self.positive


def format_labels(labels: Iterable[Any], most: int = 8) -> str:
    shown = [repr(label) for label in labels]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" * (len(shown) > most))


def find_classes(
    truth: Labels,
    others: Sequence[Any] = (),
    *,
    classes: Any = None,
    positive: Any = None,
    columns: int | None = None,
) -> Classes:
    """The classes of `truth` and of `others`, the labels that a prediction names.

    A categorical's unused categories count, unless the prediction has too few `columns` for them.
    """
    if classes is not None:
        found = classes if isinstance(classes, Classes) else _stated(classes, positive)
        known = set(found.labels)
        if not known.issuperset([*truth.values, *others]):
            unknown = [label for label in [*truth.seen(), *others] if label not in known]
            if unknown:
                raise InputError(
                    f"The label {unknown[0]!r} is not among the classes "
                    f"{format_labels(found.labels)}."
                )
        if isinstance(classes, Classes):
            return found
        return found._replace(ordered=not truth.ordered or _same_order(truth.values, found.labels))
    own = truth.seen() if columns is not None and len(truth.values) > columns else truth.values
    labels = list(dict.fromkeys([*own, *others]))
    if len(labels) > MAX_CLASSES:
        raise InputError(f"There are {len(labels):,} classes, and the limit is {MAX_CLASSES:,}.")
    if not truth.declared:
        labels = in_order(labels)
    elif len(labels) > len(own):
        together = in_order(labels)  # refuses predicted labels of another type
        # Categories that were merely inferred are sorted, and the others go among them.
        labels = together if own == in_order(own) and not truth.ordered else labels
    found = with_positive(labels, positive)
    return found._replace(ordered=True) if truth.ordered else found


def _same_order(first: Sequence[Any], second: Sequence[Any]) -> bool:
    shared = set(first) & set(second)
    return [each for each in first if each in shared] == [each for each in second if each in shared]


def _stated(classes: Any, positive: Any) -> Classes:
    if isinstance(classes, str | set | frozenset) or not isinstance(classes, Iterable):
        raise InputError(Option("classes"), f" must list the classes in order, not be {classes!r}.")
    labels = [plain_label(label) for label in classes]
    single = all(isinstance(label, Hashable) for label in labels)
    if not (single and 0 < len(set(labels)) == len(labels) <= MAX_CLASSES):
        raise InputError(
            Option("classes"),
            f" must list each class once, up to {MAX_CLASSES:,}: got {format_labels(labels)}.",
        )
    return with_positive(labels, positive)


def in_order(labels: Iterable[Any]) -> list[Any]:
    labels = list(labels)
    try:
        return sorted(labels)
    except TypeError:
        if len({type(label) for label in labels}) == 1:
            return sorted(labels, key=str)
        raise InputError(
            f"The labels are of different types: {format_labels(labels)}. "
            "Convert the truth and the prediction to one type."
        ) from None


def with_positive(labels: list[Any], positive: Any) -> Classes:
    """Mark the positive class among ordered labels, and add a second class to a lone one."""
    positive = plain_label(positive)
    if positive is not None and not isinstance(positive, Hashable):
        raise InputError(Option("positive"), f" must be one class, not {positive!r}.")
    if positive is not None and positive not in labels:
        lone = labels[0]
        alike = isinstance(lone, str) == isinstance(positive, str)
        if len(labels) > 1 or not alike or _word(lone) == _word(positive):
            raise InputError(
                Option("positive", positive, repr(positive)),
                f" is not among the classes {format_labels(labels)}.",
            )
        labels = in_order([lone, positive])
    usual = _conventional(labels)
    if len(labels) == 1:
        labels = [UNSEEN, *labels] if usual == labels[0] else [*labels, UNSEEN]
    chosen = usual if positive is None else positive
    return Classes(tuple(labels), None if chosen is None else labels.index(chosen))


def _word(label: Any) -> str:
    return _as_seen(int(label) if isinstance(label, bool) else label).casefold()


def _as_seen(label: Any) -> str:
    """A label's text, without what a reader cannot see or takes to be the same."""
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", str(label)))
    return _ZERO_DECIMALS.sub(r"\1", " ".join(text.split()))


def _conventional(labels: Sequence[Any]) -> Any:
    """The positive one of a conventional pair, UNSEEN if only the negative occurs, else None."""
    if len(labels) > 2:
        return None
    words = {_word(label): label for label in labels}
    for pair in _PAIRS:
        if len(words) == len(labels) and all(word in pair for word in words):
            return words.get(pair[1], UNSEEN)
    return None


class NotDiscrete(InputError):
    """A column that was read as classes holds fractions."""


def check_discrete(labels: Labels, name: str, advice: str) -> None:
    """Refuse fractions as labels: they are measurements or probabilities."""
    if not labels.declared:
        for value in labels.values:
            if type(value) not in (int, str) and is_real(value):
                raise NotDiscrete(name, f" holds {value!r}, which is not a class label. ", advice)


@record
def warn_if_coded_differently(truth: Sequence[Any], predicted: Sequence[Any]) -> None:
    """Predicted labels that never occur in the truth may be the same classes, spelt otherwise."""
    known = set(truth)
    strange = [label for label in predicted if label not in known]
    if not strange or not truth:
        _warn_of_lookalikes(truth)
        return
    words = {_word(label) for label in truth}
    values = {_number_in(label) for label in truth} - {None}
    both_pairs = all(
        len(each) == 2 and _conventional(each) is not None for each in (truth, predicted)
    )
    disjoint = len(strange) == len(predicted) > 1 and len(truth) > 1
    # Column numbers from argmax, or booleans from a comparison, against classes counted from 1.
    from_zero = len(truth) > 1 and set(predicted) == set(range(len(truth))) and strange == [0]
    flags = any(isinstance(label, bool) for label in strange) and not isinstance(truth[0], bool)
    respelt = any(_word(label) in words or _number_in(label) in values for label in strange)
    if both_pairs or disjoint or from_zero or flags or respelt:
        warn(
            Message(
                Y_PRED,
                f" holds {format_labels(strange)}, but ",
                Y_TRUE,
                f" holds {format_labels(truth)}. They count as different classes; if they are the "
                "same ones, code them alike.",
            )
        )
    else:
        _warn_of_lookalikes(truth)


def _number_in(label: Any) -> Decimal | None:
    """The number that a text spells, as "01" and "1e0" spell 1."""
    if isinstance(label, str) and _NUMBER.fullmatch(label):
        return Decimal(label)
    return None


def _warn_of_lookalikes(labels: Sequence[Any]) -> None:
    first: dict[str, str] = {}
    for label in labels:
        if isinstance(label, str) and (other := first.setdefault(_as_seen(label), label)) != label:
            warn(
                Y_TRUE + f" holds both {other!a} and {label!a}. They count as different classes; "
                "if they are the same one, code them alike."
            )
            return


def labels_named(names: Sequence[Any], labels: Sequence[Any]) -> list[Any]:
    """The class that each column name stands for: "1" names the class 1, "true" the class True."""
    known = set(labels)
    by_text = {str(label): label for label in labels}
    numeric = not any(isinstance(label, str) for label in labels)

    def label_of(name: Any) -> Any:
        if name in known or not numeric:
            return name if name in known else by_text.get(str(name), name)
        with contextlib.suppress(ValueError, TypeError):
            return plain_label(float(name))
        return {"true": True, "false": False}.get(str(name).lower(), by_text.get(name, name))

    return [label_of(plain_label(name)) for name in names]
