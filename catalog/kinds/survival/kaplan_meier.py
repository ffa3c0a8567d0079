"""Weighted Kaplan-Meier curves: of surviving, and of staying uncensored."""

from typing import Any, Self

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.models.features import row_count
from lossary.losses.facts import Floats
from lossary.losses.stored import record


@record
class StepCurve:
    """A curve that starts at 1, and is `heights[k]` from `times[k]` on."""

    __slots__ = ("heights", "times")

    def __init__(self, times: Floats, heights: Floats) -> None:
        self.times, self.heights = times, heights

    @classmethod
    def of(cls, time: Floats, event: Array, weights: Floats | None, *, reverse: bool) -> Self:
        """The chance of no event so far or, in `reverse`, of no censoring. Events leave first."""
        times, at = np.unique(time, return_inverse=True)
        sums = np.bincount(2 * at + (event == 1), weights, 2 * len(times)).astype(np.float64)
        censored, events = sums[::2], sums[1::2]
        later = np.append((censored + events)[:0:-1].cumsum()[::-1], 0)
        leaving, staying = (censored, later) if reverse else (events, later + censored)
        steps = leaving > 0
        return cls(times[steps], np.cumprod(staying[steps] / (staying + leaving)[steps]))

    def __call__(self, times: Any) -> Any:
        return np.append(1.0, self.heights)[self.times.searchsorted(times, "right")]

    def before(self, times: Any) -> Any:
        """The limit from the left."""
        return np.append(1.0, self.heights)[self.times.searchsorted(times, "left")]

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, StepCurve)
            and np.array_equal(self.times, other.times)
            and np.array_equal(self.heights, other.heights)
        )

    def __hash__(self) -> int:
        return hash(self.heights.tobytes())

    def __repr__(self) -> str:
        return f"<a curve of {len(self.times):,} steps>"


@record
class KaplanMeier:
    """The survival model that ignores the features."""

    strategy = "Kaplan-Meier curve"
    _predict_risk_score = True

    def fit(self, X: Any, y: Array, sample_weight: Any = None) -> Self:
        event, time = (y[name] for name in y.dtype.names or ())
        self.curve_ = StepCurve.of(time, event, sample_weight, reverse=False)
        return self

    def predict(self, X: Any) -> Floats:
        return np.zeros(row_count(X))

    def predict_survival_function(self, X: Any) -> list[StepCurve]:
        return [self.curve_] * row_count(X)

    def __repr__(self) -> str:
        return "KaplanMeier()"
