"""Probabilities and scores: matching their columns to classes, and checking them."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array, LooseNames
from lossary.adapters.columns.classes import (
    UNSEEN,
    Classes,
    find_classes,
    format_labels,
    in_order,
    labels_named,
)
from lossary.adapters.columns.labels import Labels
from lossary.adapters.columns.missing import refuse_missing
from lossary.adapters.columns.names import match_classes, named_for
from lossary.losses.errors import Y_PRED, InputError, Message, Option, warn
from lossary.losses.facts import Floats

LEAST_PROBABILITY = 2.0**-52
"""Where log loss clips by default."""
_OR_LOGITS = Message(
    " to a measure that takes them; if they are logits, ", Option("prediction", "logit"), "."
)
_MOST_LOG_ODDS = math.log(2**52 - 1)


class TooManyClasses(InputError):
    """One column of predictions stands beside more than two classes."""


def align(
    truth: Labels, values: Array, names: list[Any] | None, classes: Any, positive: Any
) -> tuple[Classes, Array]:
    """The classes, and `values` as the positive class's column or as one column per class."""
    if values.ndim == 1:
        found = find_classes(truth, classes=classes, positive=positive, columns=2)
        _check_single_column(found, names)
        return found, values
    if isinstance(names, LooseNames) and not match_classes(names, truth.values, truth.seen()):
        names = None
    if names is None:
        width = values.shape[1]
        found = find_classes(truth, classes=classes, positive=positive, columns=width)
        _check_bare_table(found, width, stated=classes is not None)
        return found, values
    stated = () if classes is None else find_classes(truth, classes=classes).labels
    labels = [*truth.values, *(each for each in stated if each is not UNSEEN)]
    named = classes_of_columns(names, labels, stated or truth.seen())
    if truth.declared:
        kept = [label for label in truth.values if label in named]
        truth = truth._replace(values=kept, codes=truth.codes_in(kept))
    found = find_classes(truth, named, classes=classes, positive=positive)
    order = [named.index(label) for label in found.labels]
    return found, values if order == sorted(order) else values[:, order]


def classes_of_columns(
    names: list[Any],
    labels: Sequence[Any],
    needed: Sequence[Any],
    read: Callable[[Any], Any] = lambda name: name,
) -> list[Any]:
    """The arguments are those of `match_classes`."""
    if named := match_classes(names, labels, needed, read):
        return named
    exact = labels_named(names, labels)
    lacking = next((f", but none is named {each!r}" for each in needed if each not in exact), "")
    raise InputError(
        "The columns of ",
        Y_PRED,
        f", {format_labels(names)}, must name each class once{lacking}. "
        "Add what is lacking or rename them, or give each column with its class, as in ",
        Option("y_pred", {needed[0]: "COLUMN"}),
        ".",
    )


def _check_single_column(classes: Classes, names: list[Any] | None) -> None:
    if len(classes.labels) > 2:
        raise TooManyClasses(
            Y_PRED,
            f" is one column, but there are {len(classes.labels)} classes: "
            f"{format_labels(classes.labels)}. Pass a table with one column for each class.",
        )
    at = classes.positive_index()
    positive, negative = classes.labels[at], classes.labels[1 - at]
    if not names or negative is UNSEEN:
        return
    advice = Message(
        "Pass that class's column, or ", Option("positive", negative, repr(negative)), "."
    )
    if isinstance(negative, str) and names[0] == negative:
        raise InputError(
            Y_PRED,
            f" is named {negative!r}, but a single column is read as the positive class, "
            f"{positive!r}. ",
            advice,
        )
    if isinstance(names[0], str) and named_for(names[0], classes.known) == negative:
        warn(
            f"{names[0]!r} is read as the class {positive!r}, but is named for {negative!r}. "
            + advice
        )


def _check_bare_table(classes: Classes, width: int, stated: bool) -> None:
    labels = classes.known
    placed = len(labels) == width or classes.labels[1] is not UNSEEN or classes.positive == 1
    if len(classes.labels) != width or not placed:
        raise InputError(
            Y_PRED,
            f" has {width} columns, but the classes are {format_labels(labels)}. Pass ",
            Option("classes"),
            " with the class of each column, or a table with named columns.",
        )
    if not stated and labels != in_order(labels):
        raise InputError(
            "The columns of ",
            Y_PRED,
            f" may follow the declared order, {format_labels(labels)}, or the sorted one, "
            f"{format_labels(in_order(labels))}. Pass ",
            Option("classes"),
            " in their order, such as ",
            Option("classes"),
            "model.classes_.",
        )


def check_probabilities(values: Floats, where: Callable[[int], str]) -> None:
    """Refuse values outside [0, 1], and rows that miss 1 by more than rounding explains."""
    low, high = values.min(), values.max()
    if not (low >= 0 and high <= 1):
        refuse_missing(values, "y_pred", where)
        outside = (values < 0) | (values > 1)
        row = int(np.argwhere(outside)[0, 0])
        advice = Message(
            "If they are raw scores, pass ",
            Option("prediction", "score"),
            _OR_LOGITS,
        )
        if low >= 0 and high <= 100:
            advice = "If they are percentages, divide them by 100. " + advice
        raise InputError(
            Y_PRED,
            f" must hold probabilities in [0, 1], but holds {float(values[outside][0])!r} at "
            f"{where(row)}. ",
            advice,
        )
    if values.ndim == 1:
        return
    width = values.shape[1]
    sums = np.einsum("ij->i", values)
    miss = np.abs(sums - 1)
    wrong = miss > min(5e-4 * width, 0.01) + 1e-9
    if wrong.any():
        two_decimals = (np.abs(values - values.round(2)) < 1e-7).all(axis=1)
        wrong &= ~two_decimals | (miss > min(5e-3 * width, 0.05) + 1e-6)
        bfloat16 = (np.frexp(values)[0] * 2**8 % 1 == 0).all(axis=1)
        wrong &= ~bfloat16 | (miss > 2**-7)
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f"Each row of probabilities must sum to 1, but the one at {where(row)} sums to "
            f"{sums[row]:.6g}. A class's column may be missing; if they are raw scores, pass ",
            Option("prediction", "score"),
            _OR_LOGITS,
        )


def linked(probabilities: Floats, link: str) -> Floats:
    """Probabilities as scores: 2p - 1, or the log-odds, clipped where log loss clips."""
    if link == "logit":
        scores = np.log(probabilities)
        scores -= np.log1p(-probabilities)
        scores.clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS, out=scores)
    else:
        scores = probabilities * 2
        scores -= 1
    return scores


def check_link(link: str) -> None:
    if link not in ("linear", "logit"):
        raise InputError(f'link must be "linear" (2p - 1) or "logit" (log-odds), not {link!r}.')
