"""Measures of one class against the rest, and their averages over the classes.

Counts have the classes along their first axis. A second axis, if there is one, runs over
thresholds or groups: a measure written with these functions then gives them all in one call.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from lossary.adapters.columns.classes import format_labels
from lossary.catalog.measures.define import PerClass, Undefined, from_summary
from lossary.catalog.summaries.confusion import FEW_CLASSES, Confusion, Counts
from lossary.losses.errors import InputError, Message, Option
from lossary.losses.facts import Floats

AVERAGE = {"average": (None, "binary", "macro", "micro", "weighted", "per_class")}
from_counts = partial(
    from_summary,
    Confusion,
    prediction="label",
    accepts=AVERAGE,
    vectorised=lambda classes, average, **_: classes <= FEW_CLASSES or average != "per_class",
)
"""Define a measure of labels that takes `average=`."""

NEVER_TRUE = "the class is never the true one"
ALWAYS_TRUE = "the class is the true one in every row"
NEVER_PREDICTED = "the class is never predicted"
ALWAYS_PREDICTED = "the class is predicted in every row"
ABSENT = "the class is neither true nor predicted in any row"


def over(numerator: Any, denominator: Any) -> Floats:
    """A quotient, which is NaN where the denominator is 0."""
    return numerator / np.where(denominator > 0, denominator, np.nan)  # type: ignore[no-any-return]


def defined(value: Any, why: str) -> Any:
    """A value that is not NaN, or a whole curve with its gaps."""
    if value.ndim == 0 and value != value:
        raise Undefined(why)
    return value


def others(totals: Floats) -> Floats:
    """For each class, the total of all the others. Subtracting would lose a rare class."""
    rest = np.zeros_like(totals)
    rest[1:] += totals[:-1].cumsum(axis=0)
    rest[:-1] += totals[:0:-1].cumsum(axis=0)[::-1]
    return rest


def _only_two(labels: tuple[Any, ...], counts: Counts) -> str:
    """Advice for a categorical that has kept unused levels."""
    used = (counts.tp + counts.fn + counts.fp).reshape(len(labels), -1).any(axis=1)
    seen = [labels[position] for position in np.flatnonzero(used)]
    advice = Message(" Only two occur; if the others cannot, pass ", Option("classes", seen), ".")
    return advice if len(seen) == 2 else ""


def against_rest(
    table: Confusion,
    average: str | None,
    formula: Callable[[Counts], Floats],
    why: str,
    *,
    in_truth: bool = False,
    symmetric: bool = False,
) -> Any:
    """A formula of the four counts: for the positive class, or averaged over the classes.

    A macro average runs over the classes that carry weight, or only those that do `in_truth`.
    A `symmetric` formula has one value whichever of two classes is positive.
    """
    classes, counts = table.classes, table.counts()
    if average in (None, "binary"):
        if len(classes.labels) > 2:
            raise InputError(
                f"There are {len(classes.labels)} classes ({format_labels(classes.labels)}), so "
                "this measure needs ",
                Option("average", "macro"),
                ', "micro", "weighted" or "per_class".',
                _only_two(classes.labels, counts),
            )
        positive = classes.pivot if symmetric else classes.positive_index()
        return defined(formula(Counts(*(each[positive] for each in counts))), why)
    true = counts.tp + counts.fn
    carrying = true + counts.fp > 0
    if average == "micro":
        return defined(formula(Counts(*((each * carrying).sum(axis=0) for each in counts))), why)
    equal = (true > 0 if in_truth else carrying).astype(np.float64)
    shares = None if average == "per_class" else equal
    if average == "weighted":
        shares = true / true.sum(axis=0)
    return PerClass(classes.labels, formula(counts), shares, why)
