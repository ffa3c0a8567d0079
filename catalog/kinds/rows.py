"""The rows that measures read: checked block by block, and seen in the form each one needs."""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import Classes
from lossary.adapters.columns.missing import by_row, position, refuse_missing
from lossary.adapters.columns.probabilities import check_probabilities, linked
from lossary.adapters.columns.weights import check_weights, total_weight
from lossary.losses.errors import InputError
from lossary.losses.facts import Domain, Floats
from lossary.losses.stored import record

Prediction = Literal["point", "label", "probability", "score", "interval", "quantiles"]


@record
class Limit(NamedTuple):
    """The values that one measure allows in one column."""

    measure: str
    column: Literal["y_true", "y_pred"]
    domain: Domain


@record
class Reading(NamedTuple):
    """What the columns of some rows mean. It is the same for every block of a call."""

    prediction: Prediction | None
    """None leaves both columns as they came, for a bare function."""
    classes: Classes | None = None
    threshold: float | None = None
    link: str = "linear"
    raw: bool = False
    """Whether the caller said that the predictions are raw scores."""
    limits: tuple[Limit, ...] = ()
    class_weights: Floats | None = None


@record
class Rows:
    """Truth, prediction and weights. With classes, `y` holds positions in `classes.labels`.

    `pred` holds such positions for labels. Probabilities and scores are one column, that of the
    positive class, or one column for each class. Measures get rows that are `ready`.
    """

    __slots__ = ("_labels", "pred", "reading", "strata", "total", "weights", "y")

    def __init__(
        self,
        y: Array,
        pred: Array,
        weights: Array | None,
        reading: Reading,
        strata: Array | None = None,
    ) -> None:
        self.y, self.pred, self.weights, self.reading = y, pred, weights, reading
        self.strata = strata
        """Each row's position in `reading.class_weights`, until `ready` has applied them."""
        self.total = math.nan
        """The sum of the weights, once `ready`."""
        self._labels: Array | None = None

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Array | slice) -> "Rows":
        weights = None if self.weights is None else self.weights[rows]
        strata = None if self.strata is None else self.strata[rows]
        return Rows(self.y[rows], self.pred[rows], weights, self.reading, strata)

    def reweighted(self, weights: Floats | None) -> "Rows":
        """Ready rows with other weights, which must be valid."""
        rows = Rows(self.y, self.pred, weights, self.reading)
        rows.total = float(len(self.y)) if weights is None else total_weight(weights)
        return rows

    def ready(
        self,
        where: Callable[[int], str] = position,
        *,
        screen: bool = True,
        keep_weightless: bool = False,
    ) -> "Rows":
        """These rows checked and in float64, with class weights applied and no weightless row.

        Without `screen`, the caller must itself notice values that are not finite.
        """
        reading, y, pred, weights = self.reading, self.y, self.pred, self.weights
        if reading.prediction is not None:
            if reading.classes is None:
                y = y.astype(np.float64, copy=False)
            if reading.prediction != "label":
                pred = pred.astype(np.float64, copy=False)
        if weights is not None:
            weights = weights.astype(np.float64, copy=False)
        if reading.class_weights is not None and self.strata is not None:
            if weights is not None:
                check_weights(weights, where=where)
            factors = reading.class_weights.take(self.strata)
            weights = factors if weights is None else factors * weights
        rows = Rows(y, pred, weights, reading)
        weightless = False
        if weights is None:
            rows.total = float(len(y))
        else:
            rows.total = total_weight(weights)
            weightless = not np.minimum.reduce(weights) > 0
            if weightless or rows.total == math.inf:
                check_weights(weights, where=where)
                if rows.total == math.inf:
                    raise InputError("The weights are too large to add up. Scale them down.")
        if screen or weightless:
            rows.check(where)
        if weightless and weights is not None and not keep_weightless:
            total, rows = rows.total, rows.take(np.flatnonzero(weights))
            rows.total = total
        return rows

    def check(self, where: Callable[[int], str] = position) -> None:
        """Refuse values that no measure, or one of those asked for, can score."""
        prediction = self.reading.prediction
        if prediction is None or prediction == "label":
            return
        if self.reading.classes is None:
            _check_finite(self.y, "y_true", where)
            _check_finite(self.pred, "y_pred", where)
        elif prediction == "probability":
            check_probabilities(self.pred, where)
        elif math.isnan(self.pred.min()):
            refuse_missing(self.pred, "y_pred", where)
        if prediction == "interval" and (crossed := self.pred[:, 0] > self.pred[:, 1]).any():
            raise InputError(
                "The columns of y_pred must be the lower and the upper bound, in that order, "
                f"but the first is the larger at {where(int(crossed.argmax()))}."
            )
        for limit in self.reading.limits:
            self._check_limit(limit, where)

    def _check_limit(self, limit: Limit, where: Callable[[int], str]) -> None:
        values = self.y if limit.column == "y_true" else self.pred
        outside = by_row(limit.domain.excludes(values))
        if self.weights is not None and outside.any():
            outside &= self.weights > 0
        if outside.any():
            row = int(outside.argmax())
            raise InputError(
                f"{limit.measure} needs {limit.column} {limit.domain}, but {int(outside.sum()):,} "
                f"of its values are not; the first is {values[row]} at {where(row)}. "
                f"{limit.domain.hint}".strip()
            )

    @property
    def classes(self) -> Classes:
        assert self.reading.classes is not None
        return self.reading.classes

    def all_weights(self) -> Floats:
        """The weights, or ones."""
        return np.ones(len(self.y)) if self.weights is None else self.weights

    def table(self) -> Floats:
        """One column per class. A lone raw score s becomes (-s, s)."""
        if self.pred.ndim == 2:
            return self.pred
        other = 1 - self.pred if self.reading.prediction == "probability" else -self.pred
        return np.column_stack([other, self.pred] if self.classes.pivot else [self.pred, other])

    def scores_of(self, position: int) -> Floats:
        """The probability or score of one class. A lone column is that of `classes.pivot`."""
        return self.pred if self.pred.ndim == 1 else self.pred[:, position]

    def observed(self) -> Floats:
        """The probability given to each row's true class, in a new array."""
        if self.pred.ndim == 2:
            return self.pred[np.arange(len(self.y)), self.y]
        result = (self.y != self.classes.pivot).astype(np.float64)
        result -= self.pred
        return np.abs(result, out=result)  # type: ignore[no-any-return]

    def signs(self) -> Floats:
        """+1 for `classes.pivot` and -1 for the other class, in a new array."""
        small: Array = self.y * 2 - 1 if self.classes.pivot else 1 - self.y * 2
        return small.astype(np.float64)

    def margin_scores(self) -> Floats:
        """The score of `classes.pivot` that a margin loss reads."""
        if self.reading.prediction == "probability":
            return linked(self.scores_of(self.classes.pivot), self.reading.link)
        if self.pred.ndim == 2:
            raise InputError(
                "A margin needs one raw score per row, but y_pred has two. Pass one column, "
                "such as the positive class's score minus the other's."
            )
        return self.pred

    def labels(self) -> Array:
        """The position of each row's predicted class."""
        if self._labels is None:
            self._labels = self.pred if self.reading.prediction == "label" else self._decided()
        return self._labels

    def _decided(self) -> Array:
        classes, threshold = self.classes, self.reading.threshold
        if len(classes.labels) > 2:
            return self.pred.argmax(axis=1)  # type: ignore[no-any-return]
        scores = self.scores_of(classes.pivot)
        bar: Any = threshold
        if threshold is None and self.reading.prediction == "probability":
            bar = 0.5
        elif threshold is None:
            bar = 0.0 if self.pred.ndim == 1 else self.pred[:, 1 - classes.pivot]
        return (scores >= bar if classes.pivot else scores < bar).view(np.int8)  # type: ignore[no-any-return]


def _check_finite(values: Floats, name: str, where: Callable[[int], str]) -> None:
    if np.isfinite(values).all():
        return
    refuse_missing(values, name, where)
    infinite = by_row(np.isinf(values))
    raise InputError(
        f"{name} is infinite in {int(infinite.sum()):,} of its rows, the first at "
        f"{where(int(infinite.argmax()))}."
    )
