"""A measure as the metric that LightGBM and XGBoost watch while they train."""

import re
from typing import Any, Unpack

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import Classes
from lossary.adapters.columns.labels import Labels
from lossary.catalog.kinds.base import kind_named
from lossary.catalog.kinds.keywords import ScoreOptions
from lossary.catalog.kinds.options import split_options
from lossary.catalog.kinds.truths import CLASS, NUMBER
from lossary.catalog.registry.specs import MeasureLike
from lossary.evaluation.folds.response_methods import ResponseMethod
from lossary.integrations.boosting.objective import (
    Objective,
    is_dmatrix,
    signs_of,
    targets_of,
    weights_of,
)
from lossary.integrations.criterion import make_criterion
from lossary.losses.errors import InputError, warn
from lossary.losses.stored import public

_XGBOOST_MAXIMIZES = ("auc", "pre", "map", "ndcg")
_ZERO_ONE = Classes((0, 1), 1)


@public
class EvalMetric:
    """A measure for `feval=` in `lightgbm.train`, or `custom_metric=` in `xgboost.train`.

    `objective` is the `Objective` in training, under which the library hands over raw scores; or
    None for one of the library's own. The label 1 is positive. It takes the options of `score`.

    XGBoost guesses the direction from a name's first letters, so there the name may get a prefix.

    >>> EvalMetric("accuracy", objective=Objective("hinge"))
    EvalMetric('accuracy')
    """

    def __init__(
        self, measure: MeasureLike, *, objective: Objective | None, **options: Unpack[ScoreOptions]
    ) -> None:
        if objective is not None and not isinstance(objective, Objective):
            raise InputError(
                f"objective must be the lossary.Objective in training, or None, not {objective!r}."
            )
        if "positive" in options or "classes" in options:
            raise InputError("A booster's classes are numbered, and 1 is positive. Recode them.")
        self._criterion = make_criterion(measure, *split_options(options))
        measure = self._criterion.measure
        if objective and objective.multiclass and measure.params == {"multiclass": None}:
            measure = measure._with(multiclass=objective.multiclass)
            self._criterion = self._criterion._replace(measure=measure)
        self._objective = objective
        self._response = self._response_under(objective)

    def __call__(self, predictions: Any, data: Any) -> Any:
        """(name, value, higher is better) for a `Dataset`, and (name, value) for a `DMatrix`."""
        if self._criterion.grouping:
            value = self._value_within(data, predictions)
        else:
            value = self._value(targets_of(data), predictions, weights_of(data))
        if not is_dmatrix(data):
            return self._criterion.key, value, self._criterion.maximize
        if 0 < abs(value) < 1e-4:
            warn(
                f"XGBoost keeps six decimals of {self._criterion.key}, too few at this scale to "
                "stop early on. Rescale the target, or use lossary.Booster, which keeps them all."
            )
        return self._xgboost_name, value

    @property
    def _xgboost_name(self) -> str:
        """A name from which XGBoost guesses the right direction, and that its log can hold."""
        name = re.sub(r"[\s:]", "", self._criterion.key)
        if name.startswith(_XGBOOST_MAXIMIZES) == self._criterion.maximize:
            return name
        return ("prefer_high_" if self._criterion.maximize else "low_") + name

    def _response_under(self, objective: Objective | None) -> ResponseMethod:
        key, measure, options = self._criterion
        reads, stated = measure._kind, options.prediction
        classifies = measure.task == CLASS.task
        if objective is None:
            usual = "probability" if classifies else None
            return ResponseMethod("predict", measure.task, stated or usual)
        if objective._descent.classifies != classifies:
            kind = "classes" if objective._descent.classifies else "numbers"
            raise InputError(f"{objective.loss} predicts {kind}, which {key} does not score.")
        if not classifies:
            return ResponseMethod("predict", measure.task, stated)
        if reads.takes_threshold and options.threshold is None and stated is None:
            return ResponseMethod("predict", measure.task, reads.name)
        # Down a column, the scores of several classes rank the rows unlike their probabilities.
        ranks_raw = reads.raw and not (objective.multiclass and objective._has_link)
        if kind_named(stated).raw if stated else ranks_raw or measure._takes_scores:
            return ResponseMethod("decision_function", measure.task, stated or "score")
        if not objective._has_link:
            raise InputError(
                f"{key} reads probabilities, but {objective.loss} has no link, and so gives none. "
                "Watch auc, a margin loss or a measure of labels."
            )
        return ResponseMethod("predict_proba", measure.task, "probability")

    def _value(self, y: Any, output: Any, weights: Any, classes: Classes = _ZERO_ONE) -> float:
        """`classes` name the labels 0, 1 and so on."""
        response, output = self._response, np.asarray(output, np.float64)
        holds = kind_named(response.prediction)
        if self._objective is not None and not (holds.raw or holds.takes_threshold):
            output = self._objective.inverse_link(output)
        if not response.classifies or self._has_soft_truth(y):
            kind = response._replace(task=response.task and NUMBER.task)
            return self._criterion.read(kind, y, None, output, weights)
        if output.ndim == 2:
            if len(classes.labels) > 2:
                y = Labels(y.astype(np.intp), list(classes.labels))
            else:
                count = output.shape[1]
                classes = Classes(tuple(range(count)), 1 if count == 2 else None)
            if self._objective is not None and holds.takes_threshold:
                output = np.array(classes.labels, object)[output.argmax(axis=1)]
            return self._criterion.read(response, y, classes, output, weights)
        if self._objective is None and not holds.raw and _are_many_classes(y, output):
            return self._value_of_labels(y, output, weights)
        truth = Labels((signs_of(y, "The label") > 0).astype(np.int8), list(classes.labels))
        if holds.takes_threshold:
            output = np.array(classes.labels, object)[(output > 0).astype(np.int8)]
        elif response.is_linked:
            output = np.column_stack([1 - output, output])
        return self._criterion.read(response, truth, classes, output, weights)

    def _value_within(self, data: Any, scores: Any) -> float:
        """For a measure of ranked lists, whose queries are the data's groups."""
        key, measure, _ = self._criterion
        sizes, weights = data.get_group(), weights_of(data)
        if not measure._kind.grouping or sizes is None or not len(sizes):
            raise InputError(
                f"{key} needs each row's {self._criterion.grouping} group. A booster's data can "
                "hold only queries, as its group= or qid=."
            )
        query = np.arange(len(sizes)).repeat(sizes)
        if weights is not None and is_dmatrix(data):  # which has one for each query
            weights = np.asarray(weights)[query]
        return self._criterion.read(self._response, targets_of(data), None, scores, weights, query)

    def _value_of_labels(self, y: Array, labels: Array, weights: Any) -> float:
        """For an objective that gives each row's class, as XGBoost's multi:softmax does."""
        key, measure, _ = self._criterion
        if not measure._kind.takes_threshold:
            raise InputError(
                f"{key} reads probabilities or scores, but this objective gives labels. Train on "
                "multi:softprob."
            )
        classes = Classes(tuple(range(int(max(y.max(), labels.max())) + 1)))
        response = self._response._replace(prediction=measure.prediction)
        return self._criterion.read(response, y, classes, labels, weights)

    def _has_soft_truth(self, y: Array) -> bool:
        loss = self._criterion.measure.loss
        return loss is not None and loss.reads == "probability" and bool((y % 1).any())

    def __repr__(self) -> str:
        return f"EvalMetric({self._criterion.key!r})"


def _are_many_classes(y: Array, output: Array) -> bool:
    """Whether one column of output holds the numbers of more than two classes."""
    return not (output % 1).any() and bool(max(y.max(), output.max()) > 1)
