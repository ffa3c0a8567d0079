"""The rows that measures read: checked block by block, and seen in the form each one needs."""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import Classes
from lossary.adapters.columns.labels import Labels
from lossary.adapters.columns.missing import by_row, position
from lossary.adapters.columns.weights import check_weights, total_weight, weighted_mean
from lossary.adapters.margins import Multiclass, signs_of
from lossary.catalog.kinds.names import load_kind
from lossary.losses.errors import Argument, InputError
from lossary.losses.facts import Domain, Floats
from lossary.losses.stored import record


@record
class Limit(NamedTuple):
    """The values that one measure allows in one column."""

    measure: str
    column: Literal["y_true", "y_pred", "weights"]
    domain: Domain = Domain()
    """Of the truth or the prediction. The one limit on weights is that they be whole."""


@record
class Reading(NamedTuple):
    """What the columns of some rows mean. It is the same for every block of a call."""

    prediction: str | None
    """The name of their kind."""
    classes: Classes | None = None
    threshold: float | None = None
    link: str = "linear"
    raw: bool = False
    """Whether the caller said that the predictions are raw scores."""
    limits: tuple[Limit, ...] = ()
    columns: tuple[Any, ...] | None = None
    """What each column of the prediction is for, such as a time or a label."""
    labels: tuple[list[Any], list[Any]] | None = None
    """What the codes in `y` and in `pred` stand for, where they share no classes. Unlike the rest,
    these may differ between batches."""
    open_ended: bool = False
    """Whether `columns` are only those that occur, so that other rows may have more."""

    @property
    def kind(self) -> Any:
        """The `Kind`, to which rows leave all that depends on it."""
        return load_kind(self.prediction)


@record
class Rows:
    """Truth, prediction and weights. With classes, `y` holds positions in `classes.labels`.

    `pred` holds such positions for labels. Probabilities and scores are one column, that of the
    positive class, or one column for each class. Measures get rows that are `ready`.
    """

    __slots__ = ("_labels", "groups", "pred", "reading", "total", "weights", "y")

    def __init__(
        self,
        y: Array,
        pred: Array,
        weights: Array | None,
        reading: Reading,
        groups: Labels | None = None,
    ) -> None:
        self.y, self.pred, self.weights, self.reading = y, pred, weights, reading
        self.groups = groups
        """Each row's group code, where summaries are made by group. Some values may not occur."""
        self.total = math.nan
        """The sum of the weights, once `ready`."""
        self._labels: Array | None = None

    def __len__(self) -> int:
        return int(self.y.shape[0])

    def take(self, rows: Array | slice) -> "Rows":
        weights = None if self.weights is None else self.weights[rows]
        groups = self.groups and self.groups._replace(codes=self.groups.codes[rows])
        return Rows(self.y[rows], self.pred[rows], weights, self.reading, groups)

    def reweighted(self, weights: Floats | None) -> "Rows":
        """Ready rows with other weights, which must be valid."""
        rows = Rows(self.y, self.pred, weights, self.reading, self.groups)
        rows.total = float(len(self)) if weights is None else total_weight(weights)
        return rows

    def ready(
        self,
        where: Callable[[int], str] = position,
        *,
        screen: bool = True,
        keep_weightless: bool = False,
    ) -> "Rows":
        """These rows checked, with their numbers in float64 and without a weightless row.

        Without `screen`, the caller must itself notice values that are not finite.
        """
        kind, weights = self.reading.kind, self.weights
        y = self.y.astype(np.float64, copy=False) if kind.truth.numeric else self.y
        pred = self.pred.astype(np.float64, copy=False) if kind.numeric else self.pred
        if weights is not None:
            weights = weights.astype(np.float64, copy=False)
        rows = Rows(y, pred, weights, self.reading, self.groups)
        weightless = False
        if weights is None:
            rows.total = float(len(self))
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
        self.reading.kind.check(self, where)
        for limit in self.reading.limits:
            check = self._check_whole if limit.column == "weights" else self._check_limit
            check(limit, where)

    def _check_whole(self, limit: Limit, where: Callable[[int], str]) -> None:
        if self.weights is not None and (broken := self.weights != np.floor(self.weights)).any():
            row = int(broken.argmax())
            raise InputError(
                f"{limit.measure} counts rows, so it takes only whole ",
                Argument("weights"),
                f", as repeats of a row; but there is {self.weights[row]:g} at {where(row)}. Its "
                "entry names measures that take any weights.",
            )

    def _check_limit(self, limit: Limit, where: Callable[[int], str]) -> None:
        values = self.y if limit.column == "y_true" else self.pred
        outside = by_row(limit.domain.excludes(values))
        if self.weights is not None and outside.any():
            outside &= self.weights > 0
        if outside.any():
            row, hint = int(outside.argmax()), limit.domain.hint
            raise InputError(
                f"{limit.measure} needs ",
                Argument(limit.column),
                f" {limit.domain}, but {int(outside.sum()):,} of its values are not; the first is "
                f"{values[row]} at {where(row)}.",
                hint and " " + hint,
            )

    def all_weights(self) -> Floats:
        """The weights, or ones."""
        return np.ones(len(self)) if self.weights is None else self.weights

    def mean(self, values: Array) -> float:
        """The weighted mean of one value for each of these ready rows."""
        return weighted_mean(values, self.weights, self.total)

    def centred(self, values: Floats) -> tuple[float, float, Floats]:
        """An origin, the mean's offset from it, and a new array of the deviations from the mean.

        The origin is the value of the heaviest row. So a constant column has no spread at all,
        and neither a column far from zero nor a light outlier costs any digits.
        """
        origin = float(values[0 if self.weights is None else self.weights.argmax()])
        deviations = values - origin
        offset = self.mean(deviations)
        deviations -= offset
        return origin, offset, deviations

    # The rest is for rows with classes.

    @property
    def classes(self) -> Classes:
        assert self.reading.classes is not None
        return self.reading.classes

    def table(self) -> Floats:
        """One column per class. A lone raw score s becomes (-s, s)."""
        if self.pred.ndim == 2:
            return self.pred
        other = self.reading.kind.complement(self.pred)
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
        return signs_of(self.y, self.classes.pivot)

    def signed_scores(self, multiclass: Multiclass | None = None) -> tuple[Floats, Floats]:
        """What a margin loss reads: new ±1 targets, and scores. For "ovr" both are tables."""
        return self.reading.kind.signed_scores(self, multiclass)  # type: ignore[no-any-return]

    def labels(self) -> Array:
        """The position of each row's predicted class."""
        if self._labels is None:
            self._labels = self.reading.kind.labels(self)
        return self._labels
