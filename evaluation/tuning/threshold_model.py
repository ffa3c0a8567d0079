"""A classifier that chooses its own cut-off when it is fitted."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin

from lossary.adapters.columns.classes import in_order
from lossary.adapters.models.context import Context
from lossary.adapters.models.estimators import Operation, model_name
from lossary.adapters.models.nesting import has_method
from lossary.adapters.models.outputs import predicted
from lossary.catalog.kinds.options import split_options
from lossary.catalog.kinds.truths import CLASS
from lossary.catalog.registry.specs import is_several, resolve_all
from lossary.evaluation.folds.run import jobs_for, run
from lossary.evaluation.resampling.strategies import StratifiedCV
from lossary.evaluation.results import fold_curves
from lossary.evaluation.tuning.choice import check_choosable
from lossary.evaluation.tuning.wrapper import ResamplingWrapper, fitted_on_all
from lossary.losses.errors import InputError
from lossary.losses.stored import public


@public
class ThresholdModel(ResamplingWrapper):
    """A classifier of two classes that predicts `positive` at or above the best threshold.

    `fit` scores every threshold by `measure`, any one measure of labels, on the out-of-fold
    predictions of `resampling`, by default `StratifiedCV(5)`. It then trains `model_` on all the
    rows, and sets `threshold_`, `best_measurement_` and `curve_`, the `threshold_curve`.

    The threshold is on `predict_proba`, or where the model has none on `decision_function`. The
    other arguments are those of `TunedModel`; `options` also takes the measure's parameters.

    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[0], [1], [2], [3]] * 5, [0, 1, 0, 1] * 5
    >>> costly_misses = {"costs": [[0, 1], [9, 0]]}
    >>> model = ThresholdModel(LogisticRegression(), measure="expected_cost", options=costly_misses)
    >>> model.fit(X, y).predict([[0], [2]])
    array([0, 1])
    """

    def __init__(
        self,
        model: Any,
        *,
        measure: Any = "balanced_accuracy",
        resampling: Any = None,
        repeats: int = 1,
        operation: Any = None,
        positive: Any = None,
        class_weights: Mapping[Any, float] | None = None,
        options: Mapping[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.model = model
        self.measure = measure
        self.resampling = resampling
        self.repeats = repeats
        self.operation = operation
        self.positive = positive
        self.class_weights = class_weights
        self.options = options
        self.n_jobs = n_jobs

    def _fit(self, X: Any, y: Any, context: Context) -> None:
        parameters, operation = self._parameters(), self._operation()
        resampling = StratifiedCV(5) if self.resampling is None else self.resampling
        # With some threshold, the set-up checks that the measure can be read off these scores.
        setup = self._set_up(
            self.model, X, y, context, resampling=resampling, operation=operation, threshold=0.5
        )
        check_choosable(setup, [], False)
        classes = setup.fold_scorer.target.classes
        assert classes is not None
        if len(classes.known) < 2:
            raise InputError(f"y has one class, {classes.known[0]!r}, and a threshold needs two.")
        jobs = jobs_for(self.model, setup.folds)
        results = list(run(setup, jobs, n_jobs=self.n_jobs, description="Choosing a threshold"))
        out_of_fold = fold_curves.predicted(setup.fold_scorer, results, None)
        curve = out_of_fold.threshold(self.measure, parameters)
        if math.isnan(curve.best_threshold):
            raise InputError(f"{curve.measure} is undefined at every threshold, so none is best.")
        self.model_ = fitted_on_all(self.model, setup)
        self.threshold_, self.best_measurement_ = curve.best_threshold, curve.best_value
        self.curve_, self._classes = curve, classes

    def _parameters(self) -> dict[str, Any]:
        """The measure's own, among `options`."""
        if "threshold" in (options := dict(self._options())):
            raise InputError("ThresholdModel chooses the threshold. Leave it out of options.")
        parameters = split_options(options)[1]
        measures = (
            [] if is_several(self.measure) else resolve_all(self.measure, parameters).values()
        )
        if [each._kind.takes_threshold and each._kind.truth is CLASS for each in measures] != [
            True
        ]:
            raise InputError(
                "A threshold is chosen by one measure of labels, such as f1 or expected_cost, not "
                f"by {self.measure!r}."
            )
        return parameters

    def _operation(self) -> Any:
        usual: list[Operation] = ["predict_proba", "decision_function"]
        if operation := self.operation or next(
            (n for n in usual if has_method(self.model, n)), None
        ):
            return operation
        raise InputError(
            f"{model_name(self.model)} has neither predict_proba nor decision_function. If its "
            'predict gives probabilities, pass operation="predict".'
        )

    def predict(self, X: Any) -> Any:
        """The positive class where its score is at or above `threshold_`, and else the other."""
        model, classes = self._fitted, self._classes
        assert classes is not None
        positive = classes.positive_index()
        scores = predicted(model, self._operation(), X, classes)
        scores = scores if scores.ndim == 1 else scores[:, positive]
        if np.isnan(scores).any():
            raise InputError(f"The model gave no score at position {np.isnan(scores).argmax()}.")
        own = self.classes_.tolist()
        places = own.index(classes.labels[positive]), own.index(classes.labels[1 - positive])
        return self.classes_[np.where(scores >= self.threshold_, *places)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy at `threshold_`, as for any classifier."""
        return float(ClassifierMixin.score(self, X, y, sample_weight))

    @property
    def classes_(self) -> Any:
        if hasattr(self._fitted, "classes_"):
            return np.asarray(self._fitted.classes_)
        assert self._classes is not None
        return np.array(in_order(self._classes.labels))

    @property
    def _note(self) -> str:
        return f"{type(self).__name__} chose its threshold by {self.curve_.measure}."

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.regressor_tags = "classifier", None
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags
