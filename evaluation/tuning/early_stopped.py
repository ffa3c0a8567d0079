"""A boosted model that holds some of its training rows out, to stop early on them."""

from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array, as_array, check_length
from lossary.adapters.columns.classes import format_labels
from lossary.adapters.columns.indexes import check_indexes
from lossary.adapters.columns.labels import Labels, encode
from lossary.adapters.columns.missing import refuse_missing
from lossary.adapters.columns.weights import with_class_weights
from lossary.adapters.models.boosters import (
    Validation,
    check_booster,
    fit_until_stopped,
    rounds_kept,
)
from lossary.adapters.models.context import Context
from lossary.adapters.models.estimators import model_kind
from lossary.adapters.models.features import features, row_count, take_rows
from lossary.adapters.models.fitting import fitted
from lossary.adapters.models.nesting import last_step
from lossary.adapters.models.rankers import with_queries
from lossary.catalog.kinds.options import Options
from lossary.evaluation.folds.target import (
    for_model,
    read_numbers,
    read_weights,
)
from lossary.evaluation.resampling.folds import described, make_folds, strategy_of
from lossary.evaluation.resampling.sample import Fold, Sample, group_labels, whole_number
from lossary.evaluation.resampling.strategies import Holdout
from lossary.evaluation.tuning.wrapper import ModelWrapper
from lossary.losses.errors import InputError, warn
from lossary.losses.stored import public


@public
class EarlyStopped(ModelWrapper):
    """A boosted model that stops when it no longer improves on rows held out of its training.

    - `model`: an estimator of LightGBM, XGBoost or CatBoost, a `Booster`, or a Pipeline that ends
      in one. It stops by its own metric, and its parameters are `model__...`.
    - `validation`: any strategy that gives one fold. By default it is `Holdout(0.8)`, the last
      fifth of the rows, stratified if a side would otherwise lack a class.
    - `patience`: how many rounds may pass without improvement. By default it is the model's own
      `early_stopping_rounds`, or else 20.

    `fit` sets `model_`, and `best_iteration_`, the number of rounds that it predicts with. The
    validation rows have the weights that score, or else those that train. Groups stay whole, and
    where they are dates, a `Holdout` that does not shuffle takes the latest.

    >>> from lightgbm import LGBMRegressor
    >>> trees = LGBMRegressor(learning_rate=0.5, min_child_samples=1, min_data_in_bin=1, verbose=-1)
    >>> EarlyStopped(trees).fit([[0], [1]] * 5, [0, 8] * 4 + [1, 7]).best_iteration_
    2
    """

    def __init__(self, model: Any, *, validation: Any = None, patience: int | None = None) -> None:
        self.model = model
        self.validation = validation
        self.patience = patience

    def _fit(self, X: Any, y: Any, context: Context) -> None:
        check_booster(last_step(self.model))
        if self.patience is not None:
            whole_number(self.patience, "patience", 1)
        check_indexes(
            X=X, y=y, **{k: getattr(context, k) for k in ("weights", "fit_weights", "groups")}
        )
        X, y = features(X), for_model(y, None)
        check_length(y, "y", size := row_count(X), "X")
        weights = read_weights(context.weights, size, "weights", Options())
        fit_weights = read_weights(context.fit_weights, size, "fit_weights", Options())
        if context.class_weights is not None:
            weights = with_class_weights(weights, encode(y, "y"), context.class_weights)
        context = context._replace(
            weights=fit_weights if weights is None else weights,
            fit_weights=fit_weights,
            groups=None if context.groups is None else as_array(context.groups, "groups"),
        )
        fold = self._fold(X, y, context.groups)
        held = context.take(fold.test)
        if held.weights is not None and not held.weights.any():
            raise InputError(
                "All the validation rows have the weight zero. Pass another validation=."
            )

        def fit_last(booster: Any, X_fit: Any, y_fit: Any, own: Context, steps: list[Any]) -> None:
            X_held = take_rows(X, fold.test)
            for step in steps:
                X_held = step.transform(X_held)
            per_row = held.fit_params.per_row if held.fit_params else ()
            shares = {name.rpartition("__")[2]: held.params[name] for name in per_row}
            shares = {name: shares[name] for name in shares if name in own.params}
            shares["sample_weight"] = held.weights
            X_held, y_held, shares = with_queries(
                booster, X_held, take_rows(y, fold.test), shares, held.query
            )
            validation = Validation(X_held, y_held, shares.pop("sample_weight", None), shares)
            weighted = {} if own.fit_weights is None else {"sample_weight": own.fit_weights}
            data = with_queries(booster, X_fit, y_fit, own.params | weighted, own.query)
            fit_until_stopped(booster, *data, validation, self.patience)

        training = context._replace(weights=None, class_weights=None).take(fold.train)
        data = take_rows(X, fold.train), take_rows(y, fold.train)
        self.model_ = fitted(self.model, *data, training, fit_last)
        self.best_iteration_ = rounds_kept(last_step(self.model_))

    def _fold(self, X: Any, y: Any, groups: Any) -> Fold:
        size, labels = row_count(X), None
        if model_kind(self.model) == "classifier" and np.ndim(y) == 1:
            labels = encode(y, "y")
            refuse_missing(labels, "y", advice="Drop those rows.")
        target = read_numbers(y) if labels is None else labels
        sample = Sample(np.arange(size), target, group_labels(groups, size)).by_date()
        strategy = Holdout(0.8) if self.validation is None else self.validation
        if isinstance(strategy, int | float):
            raise InputError(f"validation must be a strategy such as Holdout(0.8), not {strategy}.")
        fold, *others = make_folds(strategy_of(strategy), sample, 1, X, y, groups, size)
        if others:
            raise InputError(
                f"validation must give one fold, as Holdout(0.8) and TimeSeriesCV(1) do, but "
                f"{described(strategy)} gives {len(others) + 1:,}."
            )
        if labels is None:
            return fold
        lopsided = _lacking(labels, fold.train) or _lacking(labels, fold.test)
        if lopsided and self.validation is None and groups is None:
            (fold,) = make_folds(Holdout(0.8, stratify=True), sample, 1, X, y, None, size)
        advice = "Pass validation=Holdout(0.8, stratify=True)."
        if lacking := _lacking(labels, fold.train):
            raise InputError(f"The validation rows hold all of {format_labels(lacking)}. {advice}")
        if len(np.unique(labels.codes[fold.test])) == 1:
            warn(f"The validation rows are of one class, so it may stop too soon. {advice}")
        return fold


def _lacking(labels: Labels, rows: Array) -> list[Any]:
    return [labels.values[code] for code in np.setdiff1d(labels.codes, labels.codes[rows])]
