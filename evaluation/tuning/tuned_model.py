"""A model that chooses its own hyperparameters when it is fitted."""

from collections.abc import Mapping
from typing import Any

from lossary.adapters.models.context import Context
from lossary.adapters.models.hyperparameters import with_parameters
from lossary.evaluation.tuning.choice import check_choosable, chosen_of
from lossary.evaluation.tuning.range import Range
from lossary.evaluation.tuning.searches import Grid, RandomSearch, ranges_of
from lossary.evaluation.tuning.trials import run_trials, settings_text, warn_of_faults
from lossary.evaluation.tuning.tuning_history import TuningHistory
from lossary.evaluation.tuning.wrapper import ResamplingWrapper, fitted_on_all
from lossary.losses.errors import InputError
from lossary.losses.stored import public


@public
class TunedModel(ResamplingWrapper):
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

    _fitted_name = "best_model_"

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

    def _fit(self, X: Any, y: Any, context: Context) -> None:
        ranges = ranges_of(self.range, self.model)
        candidates = self._search()._candidates(ranges)
        models = [with_parameters(self.model, each) for each in candidates]
        setup = self._set_up(models[0], X, y, context)
        check_choosable(setup, ranges, self.one_standard_error)
        trials = run_trials(setup, models, candidates, self.n_jobs, "Tuning")

        key, measure = next(iter(setup.fold_scorer.measures.items()))
        simplified = [each for each in ranges if each.simpler and self.one_standard_error]
        best, chosen = chosen_of(key, measure, trials[key], candidates, simplified)
        names = [settings_text(each) for each in candidates]
        for name, each in trials.items():
            warn_of_faults(name, each, names, "candidates")
        self.best_model_ = fitted_on_all(models[chosen], setup)
        self.best_params_ = dict(candidates[chosen])
        self.best_measurement_ = trials[key][chosen].value
        self.history_ = TuningHistory(setup, ranges, candidates, trials, best, chosen)

    @property
    def _note(self) -> str:
        return f"{type(self).__name__} tuned on {self.history_.measure}."

    def _search(self) -> Grid | RandomSearch:
        if not isinstance(self.tuning, Grid | RandomSearch | None):
            raise InputError(
                f"tuning must be Grid(resolution=10) or RandomSearch(n=25), not {self.tuning!r}."
            )
        return self.tuning or Grid()
