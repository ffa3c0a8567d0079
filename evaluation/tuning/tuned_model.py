"""A model that chooses its own hyperparameters when it is fitted."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from lossary.adapters.columns.classes import Classes, with_positive
from lossary.adapters.models.estimators import _tags, check_model, fitted, model_kind, model_rows
from lossary.adapters.models.features import take_rows
from lossary.adapters.models.hyperparameters import with_parameters
from lossary.evaluation.folds.setup import set_up
from lossary.evaluation.tuning.choice import check_choosable, chosen_of
from lossary.evaluation.tuning.range import Range
from lossary.evaluation.tuning.searches import Grid, RandomSearch, ranges_of
from lossary.evaluation.tuning.trials import run_trials, settings_text, warn_of_faults
from lossary.evaluation.tuning.tuning_history import TuningHistory
from lossary.losses.errors import InputError
from lossary.losses.stored import public


def _if_the_model_has(method: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return available_if(  # type: ignore[no-any-return]
        lambda self: hasattr(getattr(self, "best_model_", self.model), method)
    )


@public
class TunedModel(BaseEstimator):  # type: ignore[misc]
    """A scikit-learn estimator that tries candidates on the same folds, and refits the best.

    - `range`: a `Range`, or a list of them. `tuning`: `Grid()` by default, or `RandomSearch`.
    - `measure`: its direction says what is best. Of several, the first decides.
    - `one_standard_error`: take the simplest candidate within one standard error of the best.
      At least one range must say which way is `simpler`.
    - `resampling`, `repeats`, `operation`, `positive`, `class_weights` and `n_jobs` are as in
      `evaluate`, and `options` is a mapping of its further keywords, such as `link`.

    `fit` sets `best_model_`, `best_params_`, `best_measurement_` and `history_`. Inside `evaluate`
    it is nested cross-validation, and the weights, groups and classes reach the inner folds.

    >>> from sklearn.dummy import DummyRegressor
    >>> guess = DummyRegressor(strategy="constant")
    >>> tuned = TunedModel(guess, range=Range("constant", 0, 9), resampling=2, measure="mae")
    >>> tuned.fit(range(4), [1, 5, 2, 9], weights=[3, 1, 1, 7]).best_params_
    {'constant': 9}
    """

    def __init__(
        self,
        model: Any,
        *,
        range: Range | list[Range],
        tuning: Grid | RandomSearch | None = None,
        resampling: Any = None,
        measure: Any = None,
        one_standard_error: bool = False,
        repeats: int = 1,
        operation: Any = None,
        positive: Any = None,
        class_weights: Mapping[Any, float] | None = None,
        options: Mapping[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.model = model
        self.range = range
        self.tuning = tuning
        self.resampling = resampling
        self.measure = measure
        self.one_standard_error = one_standard_error
        self.repeats = repeats
        self.operation = operation
        self.positive = positive
        self.class_weights = class_weights
        self.options = options
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        weights: Any = None,
        fit_weights: Any = None,
    ) -> Self:
        """Choose the hyperparameters, then train `best_model_` on all the rows.

        `sample_weight` both scores the candidates and trains every model. To part the two, pass
        `weights`, which only score, and `fit_weights`, which only train, as in `evaluate`.
        """
        if sample_weight is not None:
            if weights is not None or fit_weights is not None:
                raise InputError(
                    "sample_weight both scores and trains. Pass either it, or weights= and "
                    "fit_weights=."
                )
            weights = fit_weights = sample_weight
        self._fit_with_context(X, y, weights=weights, fit_weights=fit_weights, groups=groups)
        return self

    def _fit_with_context(
        self,
        X: Any,
        y: Any,
        *,
        weights: Any,
        fit_weights: Any,
        groups: Any,
        class_weights: Any = None,
        positive: Any = None,
        classes: Classes | None = None,
    ) -> None:
        """The tuner's own settings come before those of an evaluation around it."""
        check_model(self.model)
        ranges = ranges_of(self.range, self.model)
        candidates = self._search()._candidates(ranges)
        models = [with_parameters(self.model, each) for each in candidates]
        if classes is not None and self.positive is not None:
            classes = with_positive(list(classes.labels), self.positive)
        class_weights = class_weights if self.class_weights is None else self.class_weights
        if weights is not None and class_weights is None and np.array_equal(weights, fit_weights):
            fit_weights = True
        setup = set_up(
            models[0],
            X,
            y,
            resampling=self.resampling,
            measure=self.measure,
            repeats=self.repeats,
            operation=self.operation,
            positive=positive if self.positive is None else self.positive,
            weights=weights,
            class_weights=class_weights,
            fit_weights=fit_weights,
            groups=groups,
            **{"classes": classes, **self._options()},
        )
        check_choosable(setup, ranges, self.one_standard_error)
        trials = run_trials(setup, models, candidates, self.n_jobs, "Tuning")

        key, measure = next(iter(setup.fold_scorer.measures.items()))
        simplified = [each for each in ranges if each.simpler and self.one_standard_error]
        best, chosen = chosen_of(key, measure, trials[key], candidates, simplified)
        names = [settings_text(each) for each in candidates]
        for name, each in trials.items():
            warn_of_faults(name, each, names, "candidates")
        rows, model = setup.sample.rows, models[chosen]
        data = model_rows(model, setup.X, rows, rows), take_rows(setup.y, rows)
        self.best_model_ = fitted(model, *data, setup.context.take(rows))
        self.best_params_ = dict(candidates[chosen])
        self.best_measurement_ = trials[key][chosen].value
        self.history_ = TuningHistory(setup, ranges, candidates, trials, best, chosen)

    def _options(self) -> Mapping[str, Any]:
        if not isinstance(self.options, Mapping | None):
            raise InputError(
                f'options must be a mapping such as {{"link": "logit"}}, not {self.options!r}.'
            )
        for name in self.options or ():
            if name in ("weights", "fit_weights", "groups", *self._get_param_names()):
                raise InputError(
                    f"{name} does not go in options. It is an argument of TunedModel or of its fit."
                )
        return self.options or {}

    def _search(self) -> Grid | RandomSearch:
        if not isinstance(self.tuning, Grid | RandomSearch | None):
            raise InputError(
                f"tuning must be Grid(resolution=10) or RandomSearch(n=25), not {self.tuning!r}."
            )
        return self.tuning or Grid()

    @property
    def _best(self) -> Any:
        check_is_fitted(self)
        return self.best_model_

    def predict(self, X: Any) -> Any:
        """The predictions of `best_model_`."""
        return self._best.predict(X)

    @_if_the_model_has("predict_proba")
    def predict_proba(self, X: Any) -> Any:
        """The probabilities of `best_model_`, with a column for each of `classes_`."""
        return self._best.predict_proba(X)

    @_if_the_model_has("decision_function")
    def decision_function(self, X: Any) -> Any:
        """The raw scores of `best_model_`."""
        return self._best.decision_function(X)

    @_if_the_model_has("score")
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """The `score` of `best_model_`, usually R² or accuracy. It is not the tuning measure."""
        weighted = {} if sample_weight is None else {"sample_weight": sample_weight}
        return self._best.score(X, y, **weighted)

    @property
    def classes_(self) -> Any:
        return self._best.classes_

    @property
    def n_features_in_(self) -> Any:
        return self._best.n_features_in_

    @property
    def feature_names_in_(self) -> Any:
        return self._best.feature_names_in_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if (inner := _tags(self.model)) is not None:
            for name in ("input_tags", "target_tags", "classifier_tags", "regressor_tags"):
                setattr(tags, name, deepcopy(getattr(inner, name)))
        tags.estimator_type = model_kind(self.model)
        tags.target_tags.required = True
        return tags
