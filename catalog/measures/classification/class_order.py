"""The order of the classes, for the few measures that depend on it."""

import string
from itertools import pairwise

from lossary.adapters.columns.classes import Classes, format_labels
from lossary.losses.errors import Option, warn

_IN_SEQUENCE = (string.ascii_lowercase, string.digits, string.digits[1:])


def warn_if_alphabetical(classes: Classes, what: str, advice: str) -> None:
    """Text that nobody put in order is sorted, which makes high < low < mid."""
    labels = classes.known
    if classes.ordered or not all(isinstance(label, str) for label in labels):
        return
    folded = [label.lower() for label in labels]
    if labels == sorted(labels) and all(folded != [*run[: len(labels)]] for run in _IN_SEQUENCE):
        warn(
            f"{what} depends on the order of the classes, and took the alphabetical one: "
            f"{format_labels(labels)}. {advice}"
        )


def warn_if_unevenly_spaced(classes: Classes, what: str) -> None:
    """Distances are counted in places, which for the grades 1, 2, 5 is not their difference."""
    labels = classes.known
    if classes.ordered or not all(isinstance(label, int) for label in labels):
        return
    if len({after - before for before, after in pairwise(labels)}) > 1:
        warn(
            f"{what} counts the places between classes, but the grades {format_labels(labels)} "
            "skip some. List the whole scale in " + Option("classes") + "."
        )
