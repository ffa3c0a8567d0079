"""A measure against one hyperparameter."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, Unpack

import numpy as np

from lossary.adapters.columns.arrays import is_number
from lossary.adapters.display.plots import Line
from lossary.adapters.models.estimators import check_model, model_name
from lossary.adapters.models.hyperparameters import with_parameters
from lossary.evaluation.folds.keywords import (
    FitOptions,
)
from lossary.evaluation.folds.setup import Setup, set_up
from lossary.evaluation.resampling.sample import whole_number
from lossary.evaluation.resampling.strategies import Holdout
from lossary.evaluation.tables.plot_axis import measure_label
from lossary.evaluation.tables.table import Table
from lossary.evaluation.tuning.choice import best_of
from lossary.evaluation.tuning.parameter_plot import ParameterAxis
from lossary.evaluation.tuning.range import Range
from lossary.evaluation.tuning.searches import Grid, check_count, ranges_of
from lossary.evaluation.tuning.trials import (
    Trial,
    only_measure,
    run_trials,
    settings_text,
    value_text,
    warn_of_faults,
)
from lossary.losses.errors import InputError
from lossary.losses.stored import public

_MOST_SEEDS_NAMED = 8


@public
class LearningCurve(Table):
    """The result of `learning_curve`, and a table with a line for each value and seed.

    - `parameter_name`, `parameter_scale`: as in the range.
    - `parameter_values`: the list of values that were tried.
    - `measurements`: an array with the `measure` at each value; with `rngs`, a column per seed.
    - `per_fold`: the same with one more axis, for the folds.
    """

    def __init__(
        self,
        name: str,
        setup: Setup,
        range: Range,
        values: list[Any],
        seeds: list[Any] | None,
        trials: Sequence[Trial],
    ) -> None:
        self.measure, self._measure = only_measure(setup)
        self._range, self._seeds = range, seeds
        self._title, self._weighting = f"{name} by {setup.resampling}", setup.weighting
        self.parameter_name, self.parameter_scale = range.name, range.scale
        self.parameter_values = values
        shape = (len(values),) if seeds is None else (len(values), len(seeds))
        self.measurements = np.reshape([each.value for each in trials], shape)
        self.per_fold = np.reshape([each.per_fold for each in trials], (*shape, -1))
        own: dict[str, list[Any]] = {
            **({} if seeds is None else {"rng": seeds * len(values)}),
            "value": [each.value for each in trials],
            "standard_error": [each.standard_error for each in trials],
            "reason": [f"{self.measure} {e.reason}" if e.reason else None for e in trials],
        }
        column = f"param_{range.name}" if range.name in own else range.name
        super().__init__({column: [value for value in values for _ in seeds or [None]], **own})

    def plot(self, ax: Any = None, *, label: str | None = None) -> Any:
        """Draw it on `ax`, or on a new figure, and return the axes. `label` names its line."""
        axis = ParameterAxis(self._range, self.parameter_values)
        values, lines = self.measurements, []
        if self._seeds is not None:
            few = len(self._seeds) <= _MOST_SEEDS_NAMED and label is None
            values = values.mean(axis=1)
            lines.append(axis.line(values, label or f"Mean of {len(self._seeds):,} seeds"))
            for seed, column in zip(self._seeds, self.measurements.T, strict=True):
                line = axis.line(column, f"Seed {seed}" * (few and isinstance(seed, Integral)))
                lines.append(line._replace(style="faint", follows=not line.label))
        elif np.isfinite(errors := self["standard_error"]).any():
            named = f"{label or 'Measurement'} ± one standard error"
            lines.append(axis.line(values, named, spread=errors))
        else:
            lines.append(axis.line(values, label or ""))
        if (best := best_of(values.tolist(), self._measure)) is not None:
            text = f"Best: {settings_text({self.parameter_name: self.parameter_values[best]})}"
            lines.append(Line([axis.places[best]], [values[best]], text, "star"))
        return axis.draw(ax, lines, self._label(), self._title, self.measurements)

    def _label(self) -> str:
        return measure_label(self.measure, self._measure.direction)

    def _about(self) -> dict[str, Any]:
        return {
            "measure": self.measure,
            "direction": self._measure.direction,
            "parameter": self.parameter_name,
            "scale": self.parameter_scale,
            "weights": self._weighting,
        }

    def _header(self) -> list[str]:
        hidden = ["reason", *["standard_error"] * bool(np.isnan(self["standard_error"]).all())]
        return [name for name in self.columns if name not in hidden]

    def _cell(self, name: str, line: int) -> Any:
        cell = self._columns[name][line]
        return cell if isinstance(cell, float) or is_number(cell) else value_text(cell)

    def _notes(self) -> list[str]:
        return [f"The value is {self._label()} of {self._title}.", self._weighting]


def learning_curve(
    model: Any,
    X: Any,
    y: Any,
    *,
    range: Range | None = None,
    resolution: int = 30,
    resampling: Any = None,
    repeats: int = 1,
    measure: Any = None,
    rows: Any = None,
    weights: Any = None,
    class_weights: Mapping[Any, float] | None = None,
    fit_weights: Any = None,
    groups: Any = None,
    operation: Any = None,
    rngs: Any = None,
    rng_name: str | None = None,
    n_jobs: int | None = None,
    **options: Unpack[FitOptions],
) -> LearningCurve:
    """One measure at `resolution` values of one hyperparameter, all on the same folds.

    This is MLJ's sense of the name. For scikit-learn's, see `training_size_curve`.

    - `resampling`: `Holdout()` by default.
    - `rngs`: a list of seeds, or a number n for the seeds 0 to n − 1. Each gives one curve, and
      goes to the model's parameter `rng_name`, by default "random_state".
    - The other keywords are as in `evaluate`.

    >>> import lossary as lo
    >>> from sklearn.dummy import DummyRegressor
    >>> guess, r = DummyRegressor(strategy="constant"), lo.Range("constant", 0, 4)
    >>> curve = learning_curve(guess, range(4), [1, 1, 1, 3], range=r, resolution=3, measure="l2")
    >>> curve.parameter_values, curve.measurements
    ([0, 2, 4], array([9., 1., 1.]))
    """
    if range is None or "train_sizes" in options:
        raise InputError(
            'learning_curve varies a hyperparameter, given as range=Range("alpha", 0.01, 10). For '
            "the error against the number of training rows, which scikit-learn calls a learning "
            "curve, use lossary.training_size_curve."
        )
    check_model(model)
    varied, *others = ranges_of(range, model)
    if others:
        raise InputError("A curve varies one hyperparameter. To vary several, use TunedModel.")
    candidates = Grid(resolution)._candidates([varied])
    values = [each[varied.name] for each in candidates]
    if (seeds := _seeds(rngs, rng_name, len(values))) is not None:
        if (rng_name := rng_name or "random_state") == varied.name:
            raise InputError(f"{rng_name} is varied both by range= and by rngs=. Keep one.")
        candidates = [{**each, rng_name: seed} for each in candidates for seed in seeds]
    models = [with_parameters(model, each) for each in candidates]
    setup = set_up(
        models[0],
        X,
        y,
        resampling=Holdout() if resampling is None else resampling,
        repeats=repeats,
        measure=measure,
        rows=rows,
        weights=weights,
        class_weights=class_weights,
        fit_weights=fit_weights,
        groups=groups,
        operation=operation,
        **options,
    )
    key, _ = only_measure(setup)
    trials = run_trials(setup, models, candidates, n_jobs, "Learning curve")[key]
    warn_of_faults(key, trials, [settings_text(each) for each in candidates], "points")
    return LearningCurve(model_name(model), setup, varied, values, seeds, trials)


def _seeds(rngs: Any, rng_name: str | None, values: int) -> list[Any] | None:
    if rngs is None:
        if rng_name is not None:
            raise InputError("rng_name= says where the seeds go, but there are none. Pass rngs=.")
        return None
    if not isinstance(rngs, Iterable) or isinstance(rngs, str):
        whole_number(rngs, "rngs, if it is not a list of seeds,", 1)
        rngs = range(int(rngs))
    seeds = rngs if isinstance(rngs, range) else list(rngs)
    if not seeds:
        raise InputError("rngs holds no seeds.")
    check_count(values * len(seeds), "The values and seeds make", "Use fewer of either.")
    return list(seeds)
