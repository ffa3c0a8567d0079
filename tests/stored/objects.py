"""Public objects that users pickle, and what they go on to do with each.

Run as a script under a release, this records that release's pickles and its results:

    python tests/stored/objects.py tests/stored/<commit>
"""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import mean_absolute_error
from sklearn.svm import LinearSVC

import lossary as lo

_rng = np.random.default_rng(0)
X = _rng.normal(size=(60, 3))
Y = X @ [1, 2, 0] + _rng.normal(size=60)
PRED = Y + _rng.normal(size=60)
W = _rng.integers(1, 4, 60).astype(float)
CHURN = np.where(Y > 0, "churn", "stay")
P = 1 / (1 + np.exp(-PRED))
PETS = np.array(["cat", "dog", "eel"])[np.digitize(Y, [-1, 1])]
TABLE = _rng.dirichlet([1, 1, 1], 60)
SHOP = np.array(["a", "b", "c"])[np.arange(60) % 3]
EARLY, LATE = slice(0, 40), slice(40, 60)


def accumulator(measures, y, pred, **options):
    def make():
        made = lo.Accumulator(measures, **options)
        return made.update(y[:25], pred[:25], weights=W[:25]).update(y[25:40], pred[25:40])

    def use(made):
        before = made.result()
        made.update(y[LATE], pred[LATE], weights=W[LATE])
        return before, made.result(), made.merge(make()).result()

    return make, use


def booster(library, name, y, **options):
    def make():
        quiet = {"verbose": -1, "min_child_samples": 5} if library == "lightgbm" else {}
        estimator = getattr(__import__(library), name)(n_estimators=5, n_jobs=1, **quiet)
        return lo.Booster(estimator, **options).fit(X, y, sample_weight=W)

    def use(made):
        probabilities = made.predict_proba(X[:5]) if hasattr(made, "predict_proba") else None
        return made.predict(X[:5]), probabilities, made.fit(X[:40], y[:40]).predict(X[:5])

    return make, use


def evaluation(model, y, measures, curves=False, **options):
    def make():
        return lo.evaluate(model, X, y, resampling=lo.CV(3, rng=0), measure=measures, **options)

    def use(made):
        found = [made.measurement, made.per_fold, made.pooled, made.per_observation, repr(made)]
        found += [json.loads(made.to_json()), list(made.by(SHOP)), list(made.worst(3))]
        found += [list(made.train_test_rows), made.predictions, made.classes]
        found.append(made.compare(make(), measures[0]).estimate)
        return [*found, tuple(made.roc_curve())] if curves else found

    return make, use


def table(made):
    return repr(made), json.loads(made.to_json())


def tuned():
    ranges = lo.Range("alpha", 0.1, 10, scale="log")
    options = {"tuning": lo.Grid(3), "resampling": lo.CV(3), "measure": lo.HuberLoss(2)}
    return lo.TunedModel(Ridge(), range=ranges, **options).fit(X, Y)


def curve(make):
    return make, lambda made: (tuple(made), *table(made))


def scored(made):
    return repr(made), lo.score(made, Y, PRED, weights=W)


PETS_FRAME = pd.Series(pd.Categorical(PETS, ["eel", "dog", "cat"]), index=np.arange(60) + 100)
REGRESSION = ["mae", "max_error", "r2", "median_ae", "spearman", lo.HuberLoss(0.5)]
BINARY = ["auc", "auc(bins=16)", "f1", "log_loss", "calibration_error", "L1HingeLoss"]

OBJECTS = {
    "loss": (lambda: lo.HuberLoss(2), lambda made: (*scored(made), made.deriv(Y, PRED))),
    "scaled_loss": (lambda: lo.ScaledLoss(lo.QuantileLoss(0.8), 3), scored),
    "about": (
        lambda: (lo.mae.about, lo.HuberLoss().traits, lo.Domain(0)),
        lambda made: made[2].low,
    ),
    "measure": (lambda: lo.fscore(beta=2), lambda made: (repr(made), made(Y > 0, PRED > 0))),
    "measure_of_function": (lambda: lo.measure(mean_absolute_error, name="sk"), scored),
    "measure_with_costs": (
        lambda: lo.expected_cost([[0, 1], [5, 0]]),
        lambda made: made(Y > 0, PRED > 0),
    ),
    "binned_value": (lambda: lo.auc(Y > 0, P, bins=8), lambda made: (made, made.error_bound)),
    "scorer": (
        lambda: lo.scorer("f1", positive="churn"),
        lambda made: made(LogisticRegression().fit(X, CHURN), X, CHURN, sample_weight=W),
    ),
    "accumulator_empty": (
        lambda: lo.Accumulator("rms"),
        lambda made: made.update(Y, PRED).result(),
    ),
    "accumulator_regression": accumulator(REGRESSION, Y, PRED),
    "accumulator_targets": accumulator(["mae", "r2"], X, X[::-1], per_target=True),
    "accumulator_deviance": accumulator(["d2_tweedie(power=1)"], np.exp(Y), np.exp(PRED)),
    "accumulator_intervals": accumulator(["coverage"], Y, np.c_[PRED - 1, PRED + 1]),
    "accumulator_binary": accumulator(
        BINARY, CHURN, P, positive="churn", class_weights={"churn": 2, "stay": 1}
    ),
    "accumulator_labels": accumulator(["accuracy", "mcc"], PETS, np.roll(PETS, 1)),
    "accumulator_one_class": accumulator("accuracy", np.arange(60) // 50, np.arange(60) // 55),
    "accumulator_table": accumulator(["d2_log_loss", "brier", "auc"], PETS, TABLE),
    "accumulator_fractions": accumulator("CrossEntropyLoss", TABLE[:, 0], P),
    "accumulator_function": accumulator(mean_absolute_error, Y, PRED),
    "accumulator_dropping": accumulator("mae", Y, PRED, missing="drop", undefined=0),
    "booster_lightgbm": booster("lightgbm", "LGBMRegressor", Y, loss=lo.HuberLoss(2)),
    "booster_lightgbm_classes": booster(
        "lightgbm", "LGBMClassifier", CHURN, loss="log_loss", positive="churn"
    ),
    "booster_xgboost": booster("xgboost", "XGBRegressor", np.exp(Y), loss=lo.PoissonLoss()),
    "booster_xgboost_classes": booster("xgboost", "XGBClassifier", Y > 0, loss="L2HingeLoss"),
    "objective": (
        lambda: lo.EvalMetric("mae", objective=lo.Objective(lo.HuberLoss(2))),
        lambda made: repr(made),
    ),
    "tuned_model": (
        tuned,
        lambda made: (
            made.predict(X[:5]),
            table(made.history_),
            made.fit(X[:40], Y[:40]).predict(X[:5]),
        ),
    ),
    "machine": (
        lambda: lo.machine(Ridge(), X, Y).fit(rows=range(40)),
        lambda made: (repr(made), made.predict(rows=[50, 51]), made.evaluate().measurement),
    ),
    "strategies": (
        lambda: [lo.CV(3, rng=1), lo.Holdout(0.5), lo.StratifiedCV(2), lo.TimeSeriesCV(2, gap=1)],
        lambda made: [(repr(each), list(each.split(X, CHURN))) for each in made],
    ),
    "evaluation_regression": evaluation(Ridge(), Y, ["rms", "mase", "r2"], weights=W, repeats=2),
    "evaluation_binary": evaluation(
        LogisticRegression(),
        CHURN,
        ["log_loss", "auc", "f1"],
        curves=True,
        positive="churn",
        class_weights={"churn": 2, "stay": 1},
        keep_models=True,
    ),
    "evaluation_scores": evaluation(LinearSVC(), CHURN, ["accuracy"], groups=np.arange(60) // 2),
    "evaluation_classes": evaluation(LogisticRegression(), PETS_FRAME, ["log_loss", "accuracy"]),
    "report": (
        lambda: lo.report(["mae", "r2"], Y, PRED, weights=W, by=SHOP, ci=0.9, rng=0),
        lambda made: (list(made), *table(made)),
    ),
    "worst_rows": (lambda: lo.evaluate(Ridge(), X, Y).worst(3), table),
    "interval": (lambda: lo.interval("mae", Y, PRED, rng=0), lambda made: (repr(made), made.low)),
    "comparison": (
        lambda: lo.compare("mae", Y, PRED, 0 * Y, rng=0),
        lambda made: (repr(made), made.p_value),
    ),
    "roc_curve": curve(lambda: lo.roc_curve(Y > 0, P, weights=W)),
    "pr_curve": curve(lambda: lo.pr_curve(Y > 0, P)),
    "gain_curve": curve(lambda: lo.gain_curve(Y > 0, P)),
    "lift_curve": curve(lambda: lo.lift_curve(Y > 0, P)),
    "calibration_curve": curve(lambda: lo.calibration_curve(Y > 0, P)),
    "threshold_curve": curve(lambda: lo.threshold_curve("f1", Y > 0, P)),
    "curves": (lambda: lo.roc_curve(PETS, TABLE), lambda made: (made["dog"].auc, *table(made))),
    "confusion_matrix": (
        lambda: lo.confusion_matrix(PETS, np.roll(PETS, 1), weights=W),
        lambda made: (repr(made), made["cat", "dog"]),
    ),
    "learning_curve": (
        lambda: lo.learning_curve(Ridge(), X, Y, range=lo.Range("alpha", values=[1, 9])),
        table,
    ),
    "training_size_curve": (lambda: lo.training_size_curve(Ridge(), X, Y, rng=0), table),
    "entry": (lambda: lo.info("HuberLoss"), lambda made: (made.name, made.parameters)),
    "translation": (lambda: lo.translate("reg:squarederror"), lambda made: made.name),
    "checked": (lambda: lo.check_measure("mae"), lambda made: (made.laws, made.tried)),
    "error": (lambda: lo.InputError("No."), lambda made: (isinstance(made, ValueError), str(made))),
}


def flattened(value, path=""):
    """Every number and text in a result, by its path."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict | list | tuple):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {k: v for key, each in items for k, v in flattened(each, f"{path}/{key}").items()}
    return {path: float(value) if isinstance(value, float) else value}


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    for name, (make, use) in OBJECTS.items():
        (folder / f"{name}.pickle").write_bytes(stored := pickle.dumps(make()))
        (folder / f"{name}.json").write_text(json.dumps(flattened(use(pickle.loads(stored)))))
