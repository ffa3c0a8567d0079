"""Classes as signs and probabilities as margins, for calling a margin loss directly."""

from typing import Any, Literal

import numpy as np

from lossary.adapters.columns.arrays import check_indexes, check_length, column_names, numbers
from lossary.adapters.columns.classes import check_discrete, find_classes
from lossary.adapters.columns.labels import Labels, encode
from lossary.adapters.columns.missing import position, refuse_missing
from lossary.adapters.columns.probabilities import align, check_link, check_probabilities, linked
from lossary.losses.errors import InputError
from lossary.losses.facts import Floats


def to_signs(y_true: Any, *, positive: Any = None, classes: Any = None) -> Floats:
    """+1 for the positive class and -1 for the other.

    Without `positive`, the labels must be a conventional pair, such as 0/1 or no/yes.

    >>> to_signs(["churn", "stay", "stay"], positive="churn")
    array([ 1., -1., -1.])
    """
    truth = _truth(y_true)
    found = find_classes(truth, classes=classes, positive=positive, columns=2)
    return np.where(truth.codes_in(found.labels) == found.positive_index(), 1.0, -1.0)


def to_margins(
    y_true: Any,
    y_pred: Any,
    *,
    positive: Any = None,
    classes: Any = None,
    link: Literal["linear", "logit"] = "linear",
) -> Floats:
    """Each row's margin: 2·P(observed class) - 1, or with `link="logit"` its log-odds.

    `y_pred` is the probability of the positive class, or a table with a column per class.

    >>> to_margins(["yes", "no"], [0.75, 0.875])
    array([ 0.5 , -0.75])
    """
    check_link(link)
    check_indexes(y_true=y_true, y_pred=y_pred)
    truth, values = _truth(y_true), numbers(y_pred, "y_pred").astype(np.float64)
    check_length(values, "y_pred", len(truth.codes))
    refuse_missing(values, "y_pred", advice="Fill them in, or drop those rows.")
    found, values = align(truth, values, column_names(y_pred), classes, positive)
    check_probabilities(values, position)
    if len(found.labels) > 2:
        found.positive_index()
    signs = np.where(truth.codes_in(found.labels) == found.pivot, 1.0, -1.0)
    with np.errstate(divide="ignore"):
        return signs * linked(values if values.ndim == 1 else values[:, found.pivot], link)


def _truth(y_true: Any) -> Labels:
    truth = encode(y_true, "y_true")
    if not len(truth.codes):
        raise InputError("y_true has no rows.")
    refuse_missing(truth, "y_true", advice="Fill them in, or drop those rows.")
    check_discrete(truth, "y_true", "Signs need two classes.")
    return truth
