"""How a booster follows a margin loss with one score for each class."""

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.logits import probabilities
from lossary.adapters.margins import Multiclass, against_others
from lossary.integrations.boosting.descent import Descent
from lossary.losses.errors import InputError, Option
from lossary.losses.facts import Floats
from lossary.losses.stored import record

_LEAST_SHARE = 1e-15  # A class without weight starts here, as in LightGBM.


@record
class OneAgainstRest:
    """A two-class problem for each class. `own` is a table that marks each row's true class."""

    def __init__(self, descent: Descent) -> None:
        self.descent = descent

    @property
    def has_link(self) -> bool:
        return self.descent.has_link

    def start(self, own: Array, weights: Floats | None) -> Floats:
        return np.array([self.descent.start(signs, weights) for signs in 2.0 * own.T - 1])

    def step(
        self, own: Array, raw: Floats, weights: Floats | None, xgboost: bool
    ) -> tuple[Floats, Floats]:
        slope, curvature = np.empty_like(raw), np.empty_like(raw)
        for at in range(raw.shape[1]):
            step = self.descent.step(2.0 * own[:, at] - 1, raw[:, at], weights)
            slope[:, at], curvature[:, at] = step
        return slope, curvature

    def inverse_link(self, raw: Floats) -> Floats:
        """Each class's own probability, scaled to a sum of 1; even ones where all are 0."""
        each = self.descent.inverse_link(raw)
        each[~each.any(axis=1)] = 1
        each /= each.sum(axis=1, keepdims=True)
        return each


@record
class Softmax(OneAgainstRest):
    """One problem, whose margin is the log-odds of the true class under the softmax."""

    @property
    def has_link(self) -> bool:
        return self.descent.loss.link == "logit"

    def start(self, own: Array, weights: Floats | None) -> Floats:
        logs: Floats = np.log(np.maximum(np.average(own, axis=0, weights=weights), _LEAST_SHARE))
        return logs - float(logs.mean())

    def step(
        self, own: Array, raw: Floats, weights: Floats | None, xgboost: bool
    ) -> tuple[Floats, Floats]:
        step = self.descent.step(*against_others(np, own, raw, "softmax"), weights)
        slope, curvature = (each[:, np.newaxis] for each in step)
        rivals = probabilities(np.where(own, -np.inf, raw))
        pull = own - rivals  # The derivative of the margin in each score.
        diagonal = curvature * pull**2 + np.abs(slope) * rivals * (1 - rivals)
        # All the scores move at once, so each library shortens the steps, by a factor of its own.
        count = raw.shape[1]
        return slope * pull, diagonal * (2 if xgboost else count / (count - 1))

    def inverse_link(self, raw: Floats) -> Floats:
        if not self.has_link:
            raise InputError(
                f"The softmax of scores trained on {self.descent.loss} is not their probability. "
                'Take the highest, calibrate them, or train on "log_loss".'
            )
        return probabilities(raw)


def form_of(descent: Descent, multiclass: Multiclass) -> OneAgainstRest:
    if multiclass == "rival":
        raise InputError(
            "A booster does not train on ",
            Option("multiclass", "rival"),
            ", which gives most classes neither slope nor curvature. Train with ",
            Option("multiclass", "ovr"),
            ' or "softmax"; "rival" can still score the result.',
        )
    return {"ovr": OneAgainstRest, "softmax": Softmax}[multiclass](descent)
