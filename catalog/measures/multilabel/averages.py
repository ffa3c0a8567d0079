"""The averages over several labels a row."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lossary.catalog.measures.define import PerClass, Undefined
from lossary.losses.facts import Floats

AVERAGES = (None, "micro", "macro", "weighted", "samples", "per_class")


def over_labels(
    labels: Sequence[Any],
    values: Floats,
    true: Floats,
    average: str,
    why: str,
    errors: Floats | None = None,
) -> PerClass:
    """Every label counts in a macro average. `true` is the weight of the rows that have each."""
    shares = None if average == "per_class" else np.ones(len(labels))
    if average == "weighted":
        if not true.any():
            raise Undefined("no label is true")
        shares = true / true.max()
    return PerClass(labels, values, shares, why, errors, ("label", "labels"))
