"""Training and test error against the number of training rows."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.display.plots import Line, draw_lines
from lossary.adapters.models.estimators import model_name
from lossary.evaluation.folds.keywords import (
    FitOptions,
)
from lossary.evaluation.folds.run import jobs_for
from lossary.evaluation.folds.setup import Setup, set_up
from lossary.evaluation.resampling.sample import Seed, generator_of
from lossary.evaluation.tables.plot_axis import measure_label
from lossary.evaluation.tables.table import Table
from lossary.evaluation.tuning.nested_subsets import nested_folds, wanted_sizes
from lossary.evaluation.tuning.parameter_plot import title_with_gaps
from lossary.evaluation.tuning.trials import (
    Trial,
    check_fits,
    only_measure,
    results_by_model,
    trial_of,
    warn_of_faults,
)
from lossary.losses.errors import InputError
from lossary.losses.stored import public


@public
class TrainingSizeCurve(Table):
    """The result of `training_size_curve`, and a table with a line for each size.

    - `sizes`: the numbers of training rows. Where groups make them differ by fold, their means.
    - `train`, `test`: the `measure` on the rows that trained, and on the test folds.
    - `train_sd`, `test_sd`: the standard deviation between the folds.
    - `sizes_per_fold`, `train_per_fold`, `test_per_fold`: a row per size and a column per fold.
    """

    def __init__(
        self, name: str, setup: Setup, sizes: Array, train: Sequence[Trial], test: Sequence[Trial]
    ) -> None:
        self.measure, measure = only_measure(setup)
        self._direction, self._weighting = measure.direction, setup.weighting
        self._title = f"{name} by {setup.resampling}"
        self.sizes_per_fold = sizes
        self._exact = bool((sizes == sizes[:, :1]).all())
        self.sizes = sizes[:, 0].copy() if self._exact else sizes.mean(axis=1)
        self.train, self.train_sd, self.train_per_fold = _arrays(train)
        self.test, self.test_sd, self.test_per_fold = _arrays(test)
        reasons = [second.reason or first.reason for first, second in zip(train, test, strict=True)]
        super().__init__(
            {
                "size": self.sizes.tolist(),
                "train": [each.value for each in train],
                "train_sd": self.train_sd.tolist(),
                "test": [each.value for each in test],
                "test_sd": self.test_sd.tolist(),
                "reason": [f"{self.measure} {each}" if each else None for each in reasons],
            }
        )

    def plot(self, ax: Any = None, *, label: str | None = None) -> Any:
        """Draw it on `ax`, or on a new figure, and return the axes. `label` names its lines."""
        lines = []
        for name, y, sd in ("Test", self.test, self.test_sd), ("Train", self.train, self.train_sd):
            text = name + f", {label}" * bool(label)
            text += " ± one standard deviation of the folds" * bool(np.isfinite(sd).any())
            lines.append(Line(self.sizes, y, text, "dots", (y - sd, y + sd)))
        log = bool(np.median(self.sizes) < self.sizes[-1] / 5)  # else most points would crowd left
        ax = draw_lines(
            ax,
            lines,
            x_label="Training rows" + " (mean of the folds)" * (not self._exact),
            y_label=measure_label(self.measure, self._direction),
            title=title_with_gaps(self._title, [self.train, self.test]),
            log_x=log,
        )
        if not log:
            ax.locator_params(axis="x", integer=True, min_n_ticks=1)
        return ax

    def _about(self) -> dict[str, Any]:
        return {"measure": self.measure, "direction": self._direction, "weights": self._weighting}

    def _header(self) -> list[str]:
        hidden = ["reason", *["train_sd", "test_sd"] * (self.test_per_fold.shape[1] == 1)]
        return [name for name in self.columns if name not in hidden]

    def _notes(self) -> list[str]:
        means = ["Groups stay whole, so each size is the mean of the folds'."] * (not self._exact)
        label = measure_label(self.measure, self._direction)
        return [f"The values are {label} of {self._title}.", *means, self._weighting]


def _arrays(trials: Sequence[Trial]) -> list[Array]:
    names = ("value", "deviation", "per_fold")
    return [np.array([getattr(each, name) for each in trials]) for name in names]


def training_size_curve(
    model: Any,
    X: Any,
    y: Any,
    *,
    sizes: Any = None,
    resolution: int = 8,
    resampling: Any = None,
    repeats: int = 1,
    measure: Any = None,
    rows: Any = None,
    weights: Any = None,
    class_weights: Mapping[Any, float] | None = None,
    fit_weights: Any = None,
    groups: Any = None,
    operation: Any = None,
    rng: Seed = 0,
    n_jobs: int | None = None,
    **options: Unpack[FitOptions],
) -> TrainingSizeCurve:
    """One measure, on the training and on the test rows, against the number of training rows.

    The test folds are the same at every size. The training subsets are random and nested,
    stratified for classes, and of whole groups for `groups`.

    - `sizes`: numbers of rows, or fractions of the smallest training fold. By default there are
      `resolution` equal steps up to all of it.
    - `rng`: the seed of the subsets. The folds have their own, in `resampling`.
    - The other keywords are as in `evaluate`.

    >>> from sklearn.dummy import DummyRegressor
    >>> zero = DummyRegressor(strategy="constant", constant=0)
    >>> curve = training_size_curve(zero, range(4), [1, 5, 2, 10], resampling=2, measure="mae")
    >>> curve.sizes, curve.test
    (array([1, 2]), array([4.5, 4.5]))
    """
    if "train_sizes" in options:
        raise InputError("There is no train_sizes= here; pass sizes=.")
    generator = generator_of(rng)
    setup = set_up(
        model,
        X,
        y,
        resampling=resampling,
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
    key, scorer = only_measure(setup)
    if scorer.aggregation == "sum":
        raise InputError(
            f"{key} is a sum, so it would grow with the training rows whatever the model learns. "
            "Ask for a mean or a rate."
        )
    wanted = wanted_sizes(sizes, resolution, setup.folds)
    check_fits(len(wanted), setup)
    by_fold = [nested_folds(fold, setup.sample, wanted, generator) for fold in setup.folds]
    # With large groups, two sizes can come to the same rows in every fold.
    steps = {tuple(f.train_size for f in folds): folds for folds in zip(*by_fold, strict=True)}
    jobs = [
        job._replace(name=f"{job.name} with {count:,} training rows", score_train=True)
        for counts, folds in steps.items()
        for count, job in zip(counts, jobs_for(model, folds), strict=True)
    ]
    train, test = [], []
    for results in results_by_model(setup, jobs, n_jobs, "Training sizes"):
        train.append(trial_of(key, scorer, [each.on_train for each in results if each.on_train]))
        test.append(trial_of(key, scorer, results))
    names = [f"{np.mean(counts):,.0f} training rows" for counts in steps]
    warn_of_faults(key, test, names, "sizes on the test folds")
    warn_of_faults(key, train, names, "sizes on the training rows")
    return TrainingSizeCurve(model_name(model), setup, np.array(list(steps)), train, test)
