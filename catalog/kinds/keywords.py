"""The keywords of the public functions, as type checkers see them. `score` describes each."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict

from lossary.catalog.kinds.options import IfUndefined


class _Reading(TypedDict, total=False):
    classes: Any
    prediction: str | None
    threshold: float | None
    link: Literal["linear", "logit"]
    missing: Literal["raise", "drop"]
    undefined: IfUndefined


class _OfClasses(TypedDict, total=False):
    class_weights: Mapping[Any, float] | Any
    positive: Any


class _Shared(_Reading, total=False):
    """With the columns of groups, and the parameters that built-in measures have."""

    query: Any
    sensitive: Any
    alpha: float | None
    beta: float
    bins: int | None
    censoring: Any
    clip: float
    costs: Any
    denominator: str
    fair: bool
    fraction: float
    gain: str
    k: int | None
    max_fpr: float
    min_relevance: float | None
    multiclass: str | None
    multilabel: bool
    normalizer: str
    power: float
    precision: float
    recall: float
    relative_to: str
    scale: Any
    tau: float | None
    time: float
    times: Any
    weighting: str | None


class FoldOptions(_Shared, total=False):
    """For a function that names `class_weights` and `positive` itself."""

    per_target: bool
    average: str | None
    levels: Any


class ScoreOptions(FoldOptions, _OfClasses):
    pass


class ScalarOptions(_Shared, _OfClasses, total=False):
    """Those with which a measure gives one number, not one for each target, class or level."""

    per_target: Literal[False]
    average: Literal["macro", "micro", "weighted", "samples"] | None


class CurveOptions(_Reading, _OfClasses):
    pass
