"""Probabilities and scores: matching their columns to classes, and checking them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array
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
from lossary.losses.errors import InputError
from lossary.losses.facts import Floats

_MOST_LOG_ODDS = math.log(2**52 - 1)


def align(
    truth: Labels, values: Array, names: list[Any] | None, classes: Any, positive: Any
) -> tuple[Classes, Array]:
    """The classes, and `values` as the positive class's column or as one column per class."""
    if values.ndim == 1:
        found = find_classes(truth, classes=classes, positive=positive, columns=2)
        _check_single_column(found, names)
        return found, values
    if names is None:
        width = values.shape[1]
        found = find_classes(truth, classes=classes, positive=positive, columns=width)
        _check_bare_table(found, width, stated=classes is not None)
        return found, values
    stated = () if classes is None else find_classes(truth, classes=classes).labels
    named = labels_named(names, [*truth.values, *(each for each in stated if each is not UNSEEN)])
    lacking = [label for label in stated or truth.seen() if label not in named]
    if lacking or len(set(named)) < len(named):
        raise InputError(
            f"The columns of y_pred, {format_labels(names)}, must name each class once"
            + (f", but none is named {lacking[0]!r}. " if lacking else ". ")
            + "Rename them, or pass a bare array with classes= in the order of its columns."
        )
    if truth.declared:
        kept = [label for label in truth.values if label in named]
        truth = truth._replace(values=kept, codes=truth.codes_in(kept))
    found = find_classes(truth, named, classes=classes, positive=positive)
    order = [named.index(label) for label in found.labels]
    return found, values if order == sorted(order) else values[:, order]


def _check_single_column(classes: Classes, names: list[Any] | None) -> None:
    if len(classes.labels) > 2:
        raise InputError(
            f"y_pred is one column, but there are {len(classes.labels)} classes: "
            f"{format_labels(classes.labels)}. Pass a table with one column for each class."
        )
    positive = classes.positive_index()
    negative = classes.labels[1 - positive]
    if names and isinstance(negative, str) and names[0] == negative:
        raise InputError(
            f"y_pred is named {negative!r}, but a single column is read as the positive class, "
            f"{classes.labels[positive]!r}. Pass that class's column, or positive={negative!r}."
        )


def _check_bare_table(classes: Classes, width: int, stated: bool) -> None:
    labels = classes.known
    placed = len(labels) == width or classes.labels[1] is not UNSEEN or classes.positive == 1
    if len(classes.labels) != width or not placed:
        raise InputError(
            f"y_pred has {width} columns, but the classes are {format_labels(labels)}. "
            "Pass classes= with the class of each column, or a table with named columns."
        )
    if not stated and labels != in_order(labels):
        raise InputError(
            f"The columns of y_pred may follow the declared order, {format_labels(labels)}, or the "
            f"sorted one, {format_labels(in_order(labels))}. Pass classes= in their order, such as "
            "classes=model.classes_."
        )


def check_probabilities(values: Floats, where: Callable[[int], str]) -> None:
    """Refuse values outside [0, 1], and rows that miss 1 by more than rounding explains."""
    low, high = values.min(), values.max()
    if not (low >= 0 and high <= 1):
        refuse_missing(values, "y_pred", where)
        outside = (values < 0) | (values > 1)
        row = int(np.argwhere(outside)[0, 0])
        advice = 'If they are raw scores, pass prediction="score" to a measure that takes them.'
        if low >= 0 and high <= 100:
            advice = f"If they are percentages, divide them by 100. {advice}"
        raise InputError(
            f"y_pred must hold probabilities in [0, 1], but holds {float(values[outside][0])!r} "
            f"at {where(row)}. {advice}"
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
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f"Each row of probabilities must sum to 1, but the one at {where(row)} sums to "
            f"{sums[row]:.6g}. A class's column may be missing; if they are raw scores, pass "
            'prediction="score" to a measure that takes them.'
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
