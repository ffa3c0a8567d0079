"""What differs between LightGBM's and XGBoost's estimators. Neither is imported unless in use."""

import inspect
from typing import Any, ClassVar, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import Classes
from lossary.integrations.boosting.eval_metric import EvalMetric
from lossary.integrations.boosting.objective import Objective
from lossary.losses.errors import InputError
from lossary.losses.facts import Floats
from lossary.losses.stored import record

_LOSS = "the loss takes its place"
_METRIC = "it would be computed on raw scores. Pass the Booster a metric="
_START = "training starts from the loss's best constant"
_BALANCE = "a custom objective never sees it. Use WeightedMarginLoss, or sample_weight"
_DEFAULTS = {"objective": ("reg:squarederror", "binary:logistic"), "scale_pos_weight": (1,)}


class Data(NamedTuple):
    """Rows as the library gets them: two classes are 0 and 1."""

    X: Any
    y: Floats
    weights: Floats | None


@record
class Training(NamedTuple):
    """The callbacks of one fit. The trees start from 0, and `start` is added to their sum."""

    objective: Objective
    metric: EvalMetric
    start: float
    classes: Classes

    # LightGBM counts these parameters, and XGBoost looks for the name of the last.
    def step(self, y: Array, trees: Array, sample_weight: Any = None) -> tuple[Floats, Floats]:
        return self.objective._step(y, trees.astype(np.float64) + self.start, sample_weight)

    def measured(self, y: Array, trees: Array, sample_weight: Any = None) -> float:
        raw = trees.astype(np.float64) + self.start
        return self.metric._value(y, raw, sample_weight, self.classes)


class Library:
    """`fit` changes `model`, so it must get a copy."""

    replaced: ClassVar[dict[str, str]]
    """Parameters that would be ignored or misread, and why."""
    harmless: ClassVar[tuple[str, ...]]
    """Arguments of the library's `fit` that are passed on."""

    def check(self, model: Any, arguments: dict[str, Any]) -> None:
        given = model.get_params()
        for name, why in self.replaced.items():
            if given.get(name) not in (None, *_DEFAULTS.get(name, (False,))):
                raise InputError(f"Leave {name} out of the {type(model).__name__}: {why}.")
        for name in arguments.keys() - set(self.harmless):
            raise InputError(
                f"Booster.fit takes no {name}=. It takes sample_weight, eval_set and "
                f"eval_sample_weight, and passes on {', '.join(self.harmless)}."
            )

    def fit(
        self, model: Any, training: Training, data: Data, evals: list[Data], **arguments: Any
    ) -> None:
        raise NotImplementedError

    def trees(self, model: Any, X: Any) -> Array:
        """The sum of the trees, up to the best round."""
        raise NotImplementedError


class _LightGBM(Library):
    replaced: ClassVar = {
        **dict.fromkeys(("objective", "objective_type", "app", "application", "loss"), _LOSS),
        **dict.fromkeys(("metric", "metrics", "metric_types"), _METRIC),
        **dict.fromkeys(("scale_pos_weight", "is_unbalance", "unbalance"), _BALANCE),
        "reg_sqrt": _LOSS,
    }
    harmless = ("callbacks", "categorical_feature", "eval_names", "feature_name")

    def fit(
        self, model: Any, training: Training, data: Data, evals: list[Data], **arguments: Any
    ) -> None:
        from lightgbm.basic import LightGBMError

        def metric(y: Array, trees: Array, weights: Any) -> tuple[str, float, bool]:
            criterion = training.metric._criterion
            return criterion.key, training.measured(y, trees, weights), criterion.maximize

        if evals:
            features, targets, weights = zip(*evals, strict=True)
            arguments.update(eval_sample_weight=list(weights), eval_metric=metric)
            if "eval_X" in inspect.signature(model.fit).parameters:
                arguments.update(eval_X=features, eval_y=targets)
            else:
                arguments.update(eval_set=list(zip(features, targets, strict=True)))
        # A custom objective fails outright once the filter has left no feature.
        model.set_params(objective=training.step, metric="None", feature_pre_filter=False)
        try:
            model.fit(data.X, data.y, sample_weight=data.weights, **arguments)
        except LightGBMError as error:
            if "num_features()) > (0)" not in str(error):
                raise
            raise InputError("LightGBM needs a column of X that is not constant.") from error

    def trees(self, model: Any, X: Any) -> Array:
        return np.asarray(model.predict(X, raw_score=True))


class _XGBoost(Library):
    replaced: ClassVar = {
        "objective": _LOSS,
        "eval_metric": _METRIC,
        "base_score": _START,
        "scale_pos_weight": _BALANCE,
    }
    harmless = ("verbose",)

    def fit(
        self, model: Any, training: Training, data: Data, evals: list[Data], **arguments: Any
    ) -> None:
        from xgboost.callback import TrainingCallback

        exact: list[float] = []

        def metric(y: Array, trees: Array, sample_weight: Any = None) -> float:
            exact.append(training.measured(y, trees, sample_weight))
            return exact[-1]

        class Unrounded(TrainingCallback):  # type: ignore[misc]
            """XGBoost logs six decimals, which on a small scale would stop it at once."""

            def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
                for log, value in zip(evals_log.values(), exact, strict=True):
                    log[metric.__name__][-1] = value
                exact.clear()
                return False

        metric.__name__ = training.metric._xgboost_name
        callbacks = model.callbacks
        model.set_params(
            objective=training.step,
            base_score=0.5 if hasattr(model, "predict_proba") else 0.0,  # both are a margin of 0
            eval_metric=metric,
            disable_default_eval_metric=True,
            callbacks=[Unrounded(), *(callbacks or ())],
        )
        if evals:
            arguments["eval_set"] = [(each.X, each.y) for each in evals]
            arguments["sample_weight_eval_set"] = [each.weights for each in evals]
        model.fit(data.X, data.y, sample_weight=data.weights, **{"verbose": False, **arguments})
        model.eval_metric, model.callbacks = None, callbacks  # Local functions do not pickle.

    def trees(self, model: Any, X: Any) -> Array:
        return np.asarray(model.predict(X, output_margin=True))


def library_of(model: Any) -> Library:
    bases = {base.__name__ for base in type(model).__mro__}
    if bases & {"LGBMRegressor", "LGBMClassifier"}:
        return _LightGBM()
    if bases & {"XGBRegressor", "XGBClassifier"}:
        return _XGBoost()
    raise InputError(
        "Booster needs an instance of LGBMRegressor, LGBMClassifier, XGBRegressor or "
        f"XGBClassifier, not {model!r}."
    )
