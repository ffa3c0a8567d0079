"""What `multilabel=True` makes of a measure of classes: an average of it over labels or rows."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

from lossary.catalog.kinds.multilabel.kind import per_label
from lossary.catalog.kinds.multilabel.truth import LABELS
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.kinds.truths import CLASS
from lossary.catalog.measures.classification.tables import reads_only_counts
from lossary.catalog.measures.measure import Measure, NoRowValues
from lossary.catalog.measures.multilabel.averages import AVERAGES
from lossary.catalog.measures.multilabel.by_counts import ByCounts
from lossary.catalog.measures.multilabel.by_label import ByLabel
from lossary.losses.errors import InputError, Option
from lossary.losses.facts import Floats
from lossary.losses.stored import record

_AMBIGUOUS = {
    "accuracy": "means the share of rows that are wholly right in scikit-learn, and the share of "
    "right cells in TorchMetrics. Ask for subset_accuracy, or for hamming_loss, the share of wrong "
    "cells",
    "zero_one_loss": "is 1 − subset_accuracy in scikit-learn. Ask for that, or for hamming_loss, "
    "the share of wrong cells",
    "top_k_accuracy": "needs one true class in each row. Ask for label_ranking_average_precision",
}


def all_for_labels(measures: Mapping[str, Measure], asked: Mapping[str, Any]) -> dict[str, Measure]:
    """Each measure of classes as one of several labels a row. Any other stays as it is."""
    twins = {key: _for_labels(each, key) for key, each in measures.items()}
    if asked.get("multilabel") and all(each._kind.truth is not LABELS for each in twins.values()):
        raise InputError(
            Option("multilabel", True),
            f" is for measures of labels, probabilities and scores, not for {', '.join(measures)}. "
            "Say what a function reads with lossary.measure.",
        )
    return twins


def _only_true(value: Any) -> bool:
    if value is not True:
        raise ValueError("it is already a measure of several labels a row.")
    return True


def _for_labels(measure: Measure, key: str) -> Measure:
    if measure._kind.truth is not CLASS:
        return measure
    for name in (key.rpartition(".")[2], measure.name):
        if name in _AMBIGUOUS:
            raise InputError(f"With several labels a row, {name} {_AMBIGUOUS[name]}.")
    if measure._grouping:
        raise InputError(f"{measure.name} does not take ", Option("multilabel", True), ".")
    given = {name: measure.params[name] for name in measure._given}
    twin = multilabel_twin(*measure._origin)._with(**given)
    return dataclasses.replace(twin, name=measure.name, _key=measure._key)


@record
def multilabel_twin(make: Callable[..., Measure], *arguments: Any) -> Measure:
    """The arguments are the origin of the measure of two classes."""
    base = make(*arguments)
    # Where one class is set against the rest, the averages differ too much for a default.
    must_choose = "average" in base.params and base._kind.takes_threshold

    def method(average: str | None, multilabel: bool, **params: Any) -> ByCounts | ByLabel:
        if average is None and must_choose:
            raise InputError(
                f"With several labels a row, {base.name} needs ",
                Option("average", "micro"),
                ', "macro", "weighted", "samples" or "per_class".',
            )
        binary = dataclasses.replace(base, params={**base.params, **params}) if params else base
        return (ByCounts if reads_only_counts(binary) else ByLabel)(binary, average or "macro")

    def has_terms(average: str | None, **_: Any) -> bool:
        plain = average in (None, "micro", "macro") and base.aggregation == "mean"
        return average == "samples" or (plain and base.has_per_observation)

    def terms(rows: Rows, **params: Any) -> Floats:
        if not has_terms(**params):
            raise NoRowValues(f'{base.name} has a value for each row only with average="samples".')
        return method(**params).terms(rows)

    return dataclasses.replace(
        base,
        about=dataclasses.replace(base.about, estimates=None, proper=None),
        prediction=per_label(base._kind).spec,
        params={**base.params, "average": None, "multilabel": True},
        _given=("multilabel",),
        _accepts={**base._accepts, "average": AVERAGES, "multilabel": _only_true},
        _finish=lambda *summaries, **params: method(**params).finish(*summaries),
        _recipes_for=lambda **params: method(**params).recipes(),
        _origin=(multilabel_twin, make, *arguments),
        _terms=terms,
        _has_terms=has_terms,
        _per="class",
        _about_at=None,
        _vectorised=False,
        _sharded=False,
        _binary=False,
        _takes_fractions=False,
        _truth=None,
        _predicted=None,
    )
