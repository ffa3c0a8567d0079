"""A loss as the objective of LightGBM's and XGBoost's own `train`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lossary.adapters.columns.arrays import numbers
from lossary.adapters.columns.indexes import check_indexes
from lossary.adapters.columns.missing import refuse_missing
from lossary.adapters.columns.weights import checked_weights
from lossary.catalog.measures.builtin import all_measures
from lossary.catalog.registry.specs import resolve
from lossary.integrations.boosting.descent import descent_of
from lossary.losses import L1DistLoss, L2DistLoss, LogitMarginLoss, Loss
from lossary.losses.arguments import refuse
from lossary.losses.errors import InputError, warn
from lossary.losses.facts import Floats
from lossary.losses.stored import public

_MEANS_OF = {"mse": L2DistLoss, "mae": L1DistLoss, "log_loss": LogitMarginLoss}


@public
class Objective:
    """A loss for `params["objective"]` in `lightgbm.train`, or `obj=` in `xgboost.train`.

    It applies the data's weights, and gives a curvature that a booster can use. The labels of a
    two-class loss are 0/1 or ±1. The trained model predicts raw scores: see `inverse_link`.

    >>> objective = Objective("PoissonLoss")
    >>> start = objective.start([0, 5], weights=[3, 2])
    >>> round(float(objective.inverse_link(start)), 6)
    2.0
    """

    def __init__(self, loss: Loss | str) -> None:
        self.loss = _loss_of(loss)
        self._descent = descent_of(self.loss)

    def __call__(self, raw: ArrayLike, data: Any) -> tuple[Floats, Floats]:
        """The gradient and the Hessian, for a `lightgbm.Dataset` or an `xgboost.DMatrix`."""
        return self._step(targets_of(data), raw, weights_of(data))

    def start(self, y: Any, *, weights: Any = None) -> float:
        """The best constant raw score, for LightGBM's `init_score` or XGBoost's `base_score`."""
        check_indexes(y=y, weights=weights)
        target = self._target(y)
        weights = None if weights is None else checked_weights(weights, len(target))
        return self._descent.start(target, weights)

    def inverse_link(self, raw: ArrayLike) -> Floats:
        """Raw scores on the target's scale; for two classes, as the probability of the label 1."""
        return self._descent.inverse_link(raw)

    def _step(self, y: Any, raw: ArrayLike, weights: Any) -> tuple[Floats, Floats]:
        target, scores = self._target(y), np.asarray(raw, np.float64)
        if scores.shape != target.shape:
            raise InputError(
                f"{self.loss} trains one score for each row, but {len(target):,} labels came with "
                f"scores of shape {scores.shape}. Use one target, and leave out num_class."
            )
        weights = None if weights is None else checked_weights(weights, len(target))
        return self._descent.step(target, scores, weights)

    def _target(self, y: Any, name: str = "y") -> Floats:
        """Checked targets, with two classes as ±1."""
        values = numbers(y, name).astype(np.float64)
        if values.ndim != 1 or not len(values):
            raise InputError(f"{name} must be one column with some rows, not {values.shape}.")
        refuse_missing(values, name, advice="Drop those rows.")
        refuse(np.abs(values) > np.finfo(np.float32).max, values, f"{name} must fit a float32", "")
        if self.loss.reads == "score":
            return signs_of(values, name)
        if self.loss.reads == "probability" and values.min() == -1:
            return signs_of(values, name)
        if (domain := self.loss.truth) is not None:
            refuse(
                domain.excludes(values), values, f"{self.loss} needs {name} {domain}", domain.hint
            )
        return 2 * values - 1 if self.loss.reads == "probability" else values

    def __repr__(self) -> str:
        return f"Objective({self.loss})"


def signs_of(labels: Floats, name: str) -> Floats:
    negative = -1 if labels.min() == -1 else 0
    wrong = (labels != 1) & (labels != negative)
    refuse(wrong, labels, f"{name} must be 0/1 or ±1", "Convert it with lossary.adapters.to_signs.")
    return np.where(labels == 1, 1.0, -1.0)


def targets_of(data: Any) -> Any:
    """The labels of a `Dataset` or `DMatrix`, which holds them in single precision."""
    y = data.get_label()
    largest, spread = np.abs(y).max(), y.std(dtype=np.float64)
    if np.spacing(largest) > 0.05 * spread and (spread or largest > 2**24):
        warn(
            f"The library rounds targets near {largest:g} to steps of {np.spacing(largest):g}, "
            "which is coarse for their spread. Subtract their mean, or use lossary.Booster, which "
            "keeps them exact."
        )
    return y


def weights_of(data: Any) -> Any:
    """Without weights, LightGBM gives None and XGBoost an empty array."""
    weights = data.get_weight()
    return None if weights is None or not len(weights) else weights


def _loss_of(asked: Loss | str) -> Loss:
    measure = resolve(asked)
    if measure.loss is not None:
        return measure.loss
    if measure.name in _MEANS_OF and measure == all_measures()[measure.name]:
        return _MEANS_OF[measure.name]()
    kin = [name for name in measure.about.related if name.endswith("Loss")]
    raise InputError(
        f"{measure} is a measure, with no slope to train on. Pass a loss, such as "
        f"{' or '.join(kin or ['HuberLoss', 'LogitMarginLoss'])}."
    )
