"""The Lorenz, gain and calibration curves of a numeric target, such as a rate or an amount."""

import math
from typing import Any, ClassVar

import numpy as np

from lossary.adapters.display.plots import Line
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.define import Undefined
from lossary.catalog.measures.regression.amounts import by_distinct, gini_ratio
from lossary.catalog.summaries.reliability import bin_sums, equal_edges, equal_weight_edges
from lossary.evaluation.curves.curve import Curve
from lossary.evaluation.curves.curve_kinds import CalibrationBins
from lossary.losses.errors import UndefinedMeasureWarning, warn
from lossary.losses.facts import Floats
from lossary.losses.stored import public

_DRAWN = np.linspace(0, 1, 501)


class OfNumbers(Curve):
    """A curve without a class."""

    positive = None

    def _title(self) -> str:
        return self._name

    def _records(self) -> list[dict[str, Any]]:
        return [{**self._figures(), **self._tidy()}]


class _Concentration(OfNumbers):
    """The share of Σw·y against that of Σw, as rows are taken in the order of their predictions."""

    _highest_first: ClassVar[bool]

    def __init__(self, rows: Rows, undefined: float | None) -> None:
        gap = math.nan if undefined is None else float(undefined)
        self.thresholds, self.fractions, self._shares = self._points(rows, rows.pred, gap)
        self._perfect = np.interp(_DRAWN, *self._points(rows, rows.y, gap)[1:])
        try:
            self.normalized_gini = gini_ratio(rows)
        except Undefined:
            self.normalized_gini = gap
        if undefined is None and not rows.y.any():
            message = f"The {self._name} is undefined because y_true is 0 in every row."
            warn(message, UndefinedMeasureWarning)

    def _points(self, rows: Rows, scores: Floats, gap: float) -> tuple[Floats, Floats, Floats]:
        step, shares = 1 if self._highest_first else -1, rows.all_weights() / rows.total
        scores, *totals = (each[::step] for each in by_distinct(scores, shares, shares * rows.y))
        weight, amount = (np.append(0, each.cumsum()) for each in totals)
        amount = amount / amount[-1] if amount[-1] else np.full(len(amount), gap)
        return np.append(step * math.inf, scores), weight / weight[-1], amount

    def _figures(self) -> dict[str, float]:
        return {"normalized_gini": self.normalized_gini}

    def _baselines(self, *, shared: bool) -> list[Line]:
        chance = Line([0, 1], [0, 1], "chance", "baseline")
        return [chance, Line(_DRAWN, self._perfect, "perfect", "limit")]


@public
class LorenzCurve(_Concentration):
    """`fractions` of the weight, lowest predictions first; `shares` of the total; `thresholds`."""

    _name, _kind, _highest_first = "Lorenz curve", "lorenz", False
    _arrays: ClassVar = {"fraction": "fractions", "share": "shares", "threshold": "thresholds"}
    _frame: ClassVar = {
        "x_label": "Fraction of the weight, lowest predictions first",
        "y_label": "Share of the observed total",
        "unit_square": True,
        "legend": "upper left",
    }

    @property
    def shares(self) -> Floats:
        return self._shares


@public
class AmountGainCurve(_Concentration):
    """`fractions` of the weight, highest predictions first; `gains` of the total; `thresholds`."""

    _name, _kind, _highest_first = "Gain curve of amounts", "gain", True
    _arrays: ClassVar = {"fraction": "fractions", "gain": "gains", "threshold": "thresholds"}
    _frame: ClassVar = {
        "x_label": "Fraction of the weight, highest predictions first",
        "y_label": "Share of the observed total",
        "unit_square": True,
        "legend": "lower right",
    }

    @property
    def gains(self) -> Floats:
        return self._shares


@public
class AmountCalibrationCurve(OfNumbers, CalibrationBins):
    """For each bin of predictions: the mean `predicted`, the mean `observed`, and its `weights`."""

    _name, _kind = "Calibration curve of amounts", "calibration"
    _frame: ClassVar = {"x_label": "Mean prediction", "y_label": "Mean observed value"}

    def __init__(self, rows: Rows, bins: int, strategy: str) -> None:
        weights = rows.all_weights()
        if strategy == "quantile":
            scores, sizes = (each[::-1] for each in by_distinct(rows.pred, weights))
            edges = equal_weight_edges(scores, sizes, bins)
        else:
            edges = rows.pred.min() + equal_edges(bins) * np.ptp(rows.pred)
        self._set_bins(bin_sums(rows.pred, rows.y, weights, edges))

    def _baselines(self, *, shared: bool) -> list[Line]:
        ends = self.predicted[[0, -1]]
        return [Line(ends, ends, "perfectly calibrated", "baseline")]
