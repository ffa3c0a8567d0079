"""A loss as the objective of LightGBM's and XGBoost's own `train`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lossary.adapters.columns.arrays import Array, numbers
from lossary.adapters.columns.indexes import check_indexes
from lossary.adapters.columns.labels import MAX_CLASSES
from lossary.adapters.columns.missing import refuse_missing
from lossary.adapters.columns.weights import checked_weights
from lossary.adapters.margins import Multiclass
from lossary.integrations.boosting.descent import descent_of
from lossary.integrations.boosting.multiclass import OneAgainstRest, form_of
from lossary.integrations.trainable import trainable
from lossary.losses import Loss
from lossary.losses.arguments import refuse
from lossary.losses.errors import InputError, warn
from lossary.losses.facts import Floats
from lossary.losses.stored import public


@public
class Objective:
    """A loss for `params["objective"]` in `lightgbm.train`, or `obj=` in `xgboost.train`.

    It applies the data's weights, and gives a curvature that a booster can use. The labels of a
    two-class loss are 0/1 or ±1. The trained model predicts raw scores: see `inverse_link`.
    With `multiclass`, "ovr" or "softmax", a margin loss trains `num_class` scores a row on labels
    from 0.

    >>> objective = Objective("PoissonLoss")
    >>> start = objective.start([0, 5], weights=[3, 2])
    >>> round(float(objective.inverse_link(start)), 6)
    2.0
    """

    multiclass: Multiclass | None = None
    _form: OneAgainstRest | None = None

    def __init__(self, loss: Loss | str, *, multiclass: Multiclass | None = None) -> None:
        self.loss, self.multiclass = trainable(loss, "A booster", multiclass)
        self._descent = descent_of(self.loss)
        self._form = form_of(self._descent, self.multiclass) if self.multiclass else None

    def __call__(self, raw: ArrayLike, data: Any) -> tuple[Floats, Floats]:
        """The gradient and the Hessian, for a `lightgbm.Dataset` or an `xgboost.DMatrix`."""
        return self._step(targets_of(data), raw, weights_of(data), is_dmatrix(data))

    def start(self, y: Any, *, weights: Any = None) -> Any:
        """The best constant raw score, for LightGBM's `init_score` or XGBoost's `base_score`.

        With `multiclass` it is an array, with one for each label up to the highest.
        """
        check_indexes(y=y, weights=weights)
        target = self._target(y)
        weights = None if weights is None else checked_weights(weights, len(target))
        if self._form is None:
            return self._descent.start(target, weights)
        return self._form.start(_true_classes(target, int(target.max()) + 1), weights)

    def inverse_link(self, raw: ArrayLike) -> Floats:
        """Raw scores on the target's scale; for two classes, as the probability of the label 1.

        With `multiclass` a table of scores becomes one of probabilities.
        """
        if self._form is None:
            return self._descent.inverse_link(raw)
        return self._form.inverse_link(self._table(raw))

    @property
    def _has_link(self) -> bool:
        return (self._form or self._descent).has_link

    def _step(self, y: Any, raw: ArrayLike, weights: Any, xgboost: bool) -> tuple[Floats, Floats]:
        scores = np.asarray(raw, np.float64) if self._form is None else self._table(raw)
        if self._form is None and scores.shape != np.shape(y):
            raise InputError(
                f"{self.loss} trains one score for each row, but {len(y):,} labels came with "
                f"scores of shape {scores.shape}. Use one target, and leave out num_class; or for "
                'more than two classes, give the Objective multiclass="ovr" or "softmax".'
            )
        target = self._target(y)
        weights = None if weights is None else checked_weights(weights, len(target))
        if self._form is None:
            return self._descent.step(target, scores, weights)
        return self._form.step(_true_classes(target, scores.shape[1]), scores, weights, xgboost)

    def _table(self, raw: ArrayLike) -> Floats:
        scores = np.asarray(raw, np.float64)
        if scores.ndim != 2 or scores.shape[1] < 2:
            raise InputError(
                f"{self} needs a score for each class, not an array of shape {scores.shape}. Set "
                "num_class, and have XGBoost predict with output_margin=True."
            )
        return scores

    def _target(self, y: Any, name: str = "y") -> Floats:
        """Checked targets, with two classes as ±1."""
        values = numbers(y, name).astype(np.float64)
        if values.ndim != 1 or not len(values):
            raise InputError(f"{name} must be one column with some rows, not {values.shape}.")
        refuse_missing(values, name, advice="Drop those rows.")
        refuse(np.abs(values) > np.finfo(np.float32).max, values, f"{name} must fit a float32", "")
        if self.multiclass:
            wrong = values != np.clip(np.floor(values), 0, MAX_CLASSES - 1)
            refuse(wrong, values, f"{name} must number the classes from 0")
            return values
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
        form = f", multiclass={self.multiclass!r}" if self.multiclass else ""
        return f"Objective({self.loss}{form})"


def _true_classes(labels: Floats, count: int) -> Array:
    refuse(labels >= count, labels, f"The labels must be below num_class, {count}")
    return np.equal(labels[:, np.newaxis], np.arange(count))


def is_dmatrix(data: Any) -> bool:
    """Whether it is XGBoost's, and not LightGBM's `Dataset`."""
    return hasattr(data, "get_base_margin")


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
