"""Probabilities as a network gives them: before its sigmoid or its softmax."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array, numbers
from lossary.adapters.columns.logits import check_logits, converted, log_odds, probabilities
from lossary.adapters.columns.probabilities import LEAST_PROBABILITY
from lossary.adapters.margins import Multiclass, from_logits
from lossary.catalog.kinds.base import Kind
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.predictions.probability import Probability
from lossary.catalog.kinds.predictions.score import Score
from lossary.catalog.kinds.rows import Rows
from lossary.losses.errors import Y_PRED, InputError, Option
from lossary.losses.facts import Floats
from lossary.losses.stable import at_most, logistic_loss


class _AsProbabilities(Probability):
    def convert(self, column: Any, options: Options) -> Array:
        return converted(probabilities, numbers(column, Y_PRED), options.where)


class _AsLogOdds(Score):
    """A table's own columns would not do for ranks: adding a number to a row changes nothing."""

    def convert(self, column: Any, options: Options) -> Array:
        return converted(log_odds, numbers(column, Y_PRED), options.where)


_AS_PROBABILITIES = _AsProbabilities()
_READ_AS = {"label": _AS_PROBABILITIES, "probability": _AS_PROBABILITIES, "score": _AsLogOdds()}


class Logit(Score):
    """Every measure has the value that it has on the probabilities, less their rounding."""

    name, title, noun, per_row = "logit", "Logits", "logits", "logits"
    singular = "logit"
    wanted = "logits"
    methods = ("decision_function",)
    usual = Probability.usual

    def implied(self, *_: Any) -> Kind:
        return self

    def read_by(self, own: Kind, takes_scores: bool) -> Kind | None:
        return own if own is self or own.name is None else _READ_AS.get(own.name)

    def check_threshold(self, threshold: float) -> None:
        if not (0 < threshold <= 1 or threshold == math.inf):
            raise InputError(
                Option("threshold"),
                f" is a probability above 0 on logits too, so it cannot be {threshold!r}. "
                "A logit of 0 is ",
                Option("threshold", 0.5),
                ".",
            )

    def thresholds(self, ranked: Floats) -> Floats:
        return probabilities(ranked)

    def check(self, rows: Rows, where: Callable[[int], str]) -> None:
        check_logits(rows.pred, where)

    def signed_scores(self, rows: Rows, multiclass: Multiclass | None) -> tuple[Floats, Floats]:
        return from_logits(rows.y, rows.pred, rows.classes.pivot, multiclass)

    def log_losses(self, rows: Rows, clip: float) -> Floats:
        """The default `clip` is there for probabilities rounded to 0, which a logit never is."""
        losses = logistic_loss(np.multiply(*self.signed_scores(rows, "softmax")))
        return losses if clip in (0, LEAST_PROBABILITY) else at_most(losses, -math.log(clip))

    def arguments(self, rows: Rows) -> tuple[Any, ...]:
        y, pred = super().arguments(rows)
        return y, pred if pred.ndim == 2 else self.signed_scores(rows, None)[1].copy()

    def from_probabilities(self, table: Floats) -> Array:
        with np.errstate(divide="ignore"):
            logs = np.log(table)
        return logs[:, 1] - logs[:, 0] if table.shape[1] == 2 else logs


KIND = Logit()
