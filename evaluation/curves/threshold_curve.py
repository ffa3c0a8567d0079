"""A measure of labels against the threshold, and the threshold that is best for it."""

import math
from typing import Any, ClassVar

import numpy as np

from lossary.adapters.columns.classes import Classes
from lossary.adapters.display.plots import Line
from lossary.adapters.display.tables import cell_text
from lossary.catalog.measures.measure import Measure
from lossary.evaluation.curves.curve import Curve, the_class
from lossary.evaluation.curves.curve_kinds import OneClass
from lossary.evaluation.curves.sweep import sweep
from lossary.losses.errors import InputError, UndefinedMeasureWarning, warn
from lossary.losses.stored import public


@public
class ThresholdCurve(Curve):
    """The `values` of `measure` when scores at or above each of the `thresholds` are `positive`.

    The thresholds fall from infinity, where no row is positive, through every distinct score.
    """

    _name, _kind = "Threshold curve", "threshold"
    _arrays: ClassVar = {"threshold": "thresholds", "value": "values"}

    def __init__(self, one: OneClass, key: str, measure: Measure, classes: Classes) -> None:
        self.positive, self.measure = one.label, key
        self._direction = measure.direction if measure.direction != "none" else None
        first = int(one.steps.scores[0] == math.inf)  # no threshold leaves out an infinite score
        self.thresholds = one.thresholds()[first:]
        self.values = sweep(measure, classes, one.steps, one.undefined)[first:]
        if np.isnan(self.values).all():
            message = f"{key} is undefined at every threshold for {the_class(one.label)}."
            warn(message, UndefinedMeasureWarning)

    @property
    def best_threshold(self) -> float:
        """The threshold with the best value; the highest, if several are equal."""
        return self._best()[0]

    @property
    def best_value(self) -> float:
        """What `score` gives with `threshold=best_threshold`."""
        return self._best()[1]

    def _best(self) -> tuple[float, float]:
        if self._direction is None:
            raise InputError(
                f"{self.measure} has no direction, so no threshold is best. "
                "Give it one with lossary.measure(direction=...)."
            )
        merits = self.values if self._direction == "maximize" else -self.values
        top = float(np.fmax.reduce(merits))
        if math.isnan(top):
            return math.nan, math.nan
        rounding = 1e-13 * abs(top) if math.isfinite(top) else 0
        best = int((merits >= top - rounding).argmax())
        return float(self.thresholds[best]), float(self.values[best])

    def _about(self) -> dict[str, Any]:
        return {**super()._about(), "measure": self.measure}

    def _figures(self) -> dict[str, float]:
        if self._direction is None:
            return {}
        return dict(zip(("best_threshold", "best_value"), self._best(), strict=True))

    def _printed(self) -> list[Any]:
        """The threshold in full: rounded up, it would leave out the rows that have that score."""
        return [repr(self.best_threshold), self.best_value] if self._direction else []

    def _notes(self) -> list[str]:
        if self._direction is None or math.isnan(self.best_value):
            return []
        threshold, value = self._best()
        label = "positive" if self.positive is None else self.positive
        rule = f"predict {label} where its score ≥ {threshold!r}"
        if threshold == math.inf:
            rule = f"never predict {label}"
        return [f"The best {self.measure} is {cell_text(value)}: {rule}"]

    def _axes(self) -> dict[str, Any]:
        return {"x_label": "Threshold on the class's score", "y_label": self.measure}

    def _lines(self, label: str | None) -> list[Line]:
        finite = np.isfinite(self.thresholds)
        x, y = self.thresholds[finite][::-1], self.values[finite][::-1]
        if self._direction is None:
            return [Line(x, y, label or "", "steps")]
        threshold, value = self._best()
        best = f"best {cell_text(value)} at {cell_text(threshold)}"
        return [
            Line(x, y, f"{label} ({best})" if label else best, "steps"),
            Line([threshold], [value], style="mark", follows=True),
        ]

    def _baselines(self, *, shared: bool) -> list[Line]:
        """The better of calling no row positive and calling every row so."""
        ends, x = self.values[[0, -1]], self.thresholds[np.isfinite(self.thresholds)]
        if self._direction is None or np.isnan(ends).all() or not len(x):
            return []
        level = (np.fmax if self._direction == "maximize" else np.fmin)(*ends)
        label = "one answer for every row"
        return [Line(x[[0, -1]], [level, level], label, "baseline", follows=shared)]
