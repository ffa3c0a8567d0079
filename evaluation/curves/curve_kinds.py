"""The ROC, precision-recall, gain, lift and calibration curves of one class."""

import math
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from lossary.adapters.display.plots import Line
from lossary.catalog.kinds.options import IfUndefined, stand_in
from lossary.catalog.measures.classification.rank_areas import pr_area, roc_area
from lossary.catalog.measures.define import Undefined
from lossary.catalog.summaries.ranking import Steps
from lossary.catalog.summaries.reliability import bin_sums, equal_edges, equal_weight_edges
from lossary.evaluation.curves.curve import Curve, the_class
from lossary.losses.errors import UndefinedMeasureWarning, warn
from lossary.losses.facts import Floats
from lossary.losses.stored import public

_CHANCE = Line([0, 1], [0, 1], "chance", "baseline")


class OneClass(NamedTuple):
    """The rows as one class sees them, and what to give where its curve has no value."""

    label: Any
    steps: Steps
    undefined: IfUndefined

    @property
    def gap(self) -> float:
        instead = stand_in(self.undefined)
        return math.nan if instead is None else instead

    @property
    def prevalence(self) -> float:
        positives = self.steps.positives.sum()
        return float(positives / (positives + self.steps.negatives.sum()))

    def thresholds(self) -> Floats:
        """The distinct scores, after one that no row reaches."""
        return np.concatenate([[math.inf], self.steps.scores])

    def shares(self, weights: Floats, what: str, why: str = "never the true one") -> Floats:
        """The share of `weights` at or above each of the thresholds."""
        running = np.concatenate([[0], weights.cumsum()])
        if running[-1]:
            return running / running[-1]  # type: ignore[no-any-return]
        if stand_in(self.undefined) is None:
            message = f"{what} is undefined for {the_class(self.label)} because it is {why}."
            warn(message, UndefinedMeasureWarning)
        return np.full(len(running), self.gap)

    def area(self, of: Callable[[Steps], float]) -> float:
        try:
            return of(self.steps)
        except Undefined:
            return self.gap


@public
class RocCurve(Curve):
    """`fprs`, `tprs` and `thresholds`, from (0, 0) to (1, 1); `auc` is the area beneath."""

    _name, _kind = "ROC curve", "roc"
    _arrays: ClassVar = {"fpr": "fprs", "tpr": "tprs", "threshold": "thresholds"}
    _frame: ClassVar = {
        "x_label": "False positive rate",
        "y_label": "True positive rate",
        "unit_square": True,
        "legend": "lower right",
    }

    def __init__(self, one: OneClass) -> None:
        self.positive, self.thresholds = one.label, one.thresholds()
        self.tprs = one.shares(one.steps.positives, "The true positive rate")
        self.fprs = one.shares(one.steps.negatives, "The false positive rate", "always true")
        self.auc = one.area(roc_area)

    def _figures(self) -> dict[str, float]:
        return {"auc": self.auc}

    def _baselines(self, *, shared: bool) -> list[Line]:
        return [_CHANCE]


@public
class PrCurve(Curve):
    """`recalls`, `precisions` and `thresholds`; `average_precision` sums its steps."""

    _name, _kind = "Precision-recall curve", "pr"
    _arrays: ClassVar = {"recall": "recalls", "precision": "precisions", "threshold": "thresholds"}
    _frame: ClassVar = {"x_label": "Recall", "y_label": "Precision", "unit_square": True}

    def __init__(self, one: OneClass) -> None:
        self.positive, self.thresholds = one.label, one.steps.scores
        found = one.steps.positives.cumsum()
        self.recalls = one.shares(one.steps.positives, "Recall")[1:]
        self.precisions: Floats = found / (found + one.steps.negatives.cumsum())
        self.average_precision = one.area(pr_area)
        self._prevalence = one.prevalence

    def _figures(self) -> dict[str, float]:
        return {"average_precision": self.average_precision}

    def _lines(self, label: str | None) -> list[Line]:
        x, y = np.append(0, self.recalls), np.append(self.precisions[0], self.precisions)
        return [Line(x, y, self._legend(label), "steps")]

    def _baselines(self, *, shared: bool) -> list[Line]:
        return [Line([0, 1], [self._prevalence] * 2, "chance", "baseline", follows=shared)]


@public
class GainCurve(Curve):
    """`fractions` of all the weight, the `gains` or shares of positives in them, `thresholds`."""

    _name, _kind = "Gain curve", "gain"
    _arrays: ClassVar = {"fraction": "fractions", "gain": "gains", "threshold": "thresholds"}
    _frame: ClassVar = {
        "x_label": "Fraction taken, highest scores first",
        "y_label": "Share of the positives found",
        "unit_square": True,
        "legend": "lower right",
    }

    def __init__(self, one: OneClass) -> None:
        self.positive, self.thresholds = one.label, one.thresholds()
        self.fractions = one.shares(one.steps.positives + one.steps.negatives, "The fraction")
        self.gains = one.shares(one.steps.positives, "The gain")
        self._prevalence = one.prevalence

    def _baselines(self, *, shared: bool) -> list[Line]:
        perfect = Line([0, self._prevalence, 1], [0, 1, 1], "perfect", "limit")
        return [_CHANCE] if shared else [_CHANCE, perfect]


@public
class LiftCurve(Curve):
    """`fractions` of all the weight, `lifts`, which are gains over fractions, and `thresholds`."""

    _name, _kind = "Lift curve", "lift"
    _arrays: ClassVar = {"fraction": "fractions", "lift": "lifts", "threshold": "thresholds"}
    _frame: ClassVar = {
        "x_label": "Fraction taken, highest scores first",
        "y_label": "Lift over a random choice",
        "legend": "upper right",
    }

    def __init__(self, one: OneClass) -> None:
        steps = one.steps
        self.positive, self.thresholds = one.label, steps.scores
        self.fractions = one.shares(steps.positives + steps.negatives, "The fraction")[1:]
        gains = one.shares(steps.positives, "Lift")[1:]
        self.lifts: Floats = gains / self.fractions if steps.positives.any() else gains

    def _lines(self, label: str | None) -> list[Line]:
        """Among tied rows the gain is straight, so the lift is not: points are filled in."""
        x = np.union1d(self.fractions, np.linspace(0, 1, 501)[1:])
        gains = np.interp(
            x, np.append(0, self.fractions), np.append(0, self.lifts * self.fractions)
        )
        return [Line(x, gains / x, self._legend(label))]

    def _baselines(self, *, shared: bool) -> list[Line]:
        return [Line([0, 1], [1, 1], "chance", "baseline")]


class CalibrationBins(Curve):
    """The means of the predictions and of the truth, side by side in each bin that has weight."""

    _arrays: ClassVar = {"predicted": "predicted", "observed": "observed", "weight": "weights"}

    def _set_bins(self, sums: Floats) -> None:
        """`sums` are those of `bin_sums`."""
        weights, predicted, observed = sums[:, sums[0] > 0]
        self.weights: Floats = weights
        self.predicted: Floats = predicted / weights
        self.observed: Floats = observed / weights
        self.calibration_error = float(np.abs(predicted - observed).sum() / weights.sum())

    def _figures(self) -> dict[str, float]:
        return {"calibration_error": self.calibration_error}

    def _lines(self, label: str | None) -> list[Line]:
        return [Line(self.predicted, self.observed, self._legend(label), "dots")]


@public
class CalibrationCurve(CalibrationBins):
    """For each bin with weight: the mean `predicted`, the `observed` frequency, its `weights`."""

    _name, _kind = "Calibration curve", "calibration"
    _frame: ClassVar = {
        "x_label": "Mean predicted probability",
        "y_label": "Observed frequency",
        "unit_square": True,
    }

    def __init__(self, one: OneClass, bins: int, strategy: str) -> None:
        scores, positives, negatives = (column[::-1] for column in one.steps)
        sizes, edges = positives + negatives, equal_edges(bins)
        if strategy == "quantile":
            edges = equal_weight_edges(scores, sizes, bins)
        self.positive = one.label
        self._set_bins(bin_sums(scores, positives / sizes, sizes, edges))

    def _baselines(self, *, shared: bool) -> list[Line]:
        return [_CHANCE._replace(label="perfectly calibrated")]
