"""The keywords that functions pass on to `evaluate` and its kin, as type checkers see them."""

from collections.abc import Mapping
from typing import Any

from lossary.catalog.kinds.keywords import FoldOptions, ScoreOptions


class RescoreOptions(ScoreOptions, total=False):
    """Those that no fit depends on."""

    operation: Any


class FitOptions(FoldOptions, total=False):
    """What the learning curves pass on without naming it."""

    positive: Any
    fit_params: Mapping[str, Any] | None
    series: Any


class SetupOptions(RescoreOptions, total=False):
    resampling: Any
    weights: Any
    fit_weights: Any
    fit_params: Mapping[str, Any] | None
    groups: Any
    series: Any
    rows: Any
    repeats: int


class _Run(SetupOptions, total=False):
    measure: Any
    n_jobs: int | None


class EvaluateOptions(_Run, total=False):
    keep_models: bool


class LearningCurveOptions(_Run, total=False):
    range: Any
    resolution: int
    rngs: Any
    rng_name: str | None


class TrainingSizeOptions(_Run, total=False):
    sizes: Any
    resolution: int
    rng: Any
