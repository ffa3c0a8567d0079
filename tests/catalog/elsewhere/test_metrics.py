"""Each function, scorer and metric gives the number that its relation says, when it is run."""

import inspect

import catboost.utils
import lightgbm
import numpy as np
import pytest
import xgboost
from scipy.special import logit
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

import lossary as lo
from lossary.catalog.registry.elsewhere.table import foreign_names

QUIET = {"verbose": -1, "num_threads": 1}


class Echo(RegressorMixin, BaseEstimator):
    def predict(self, X):
        return X


class EchoClassifier(ClassifierMixin, BaseEstimator):
    def __init__(self, count):
        self.count = count
        self.classes_ = np.arange(count)

    def predict(self, X):
        return X

    def predict_proba(self, X):
        return X if X.ndim == 2 else np.column_stack([1 - X, X])


def check(row, theirs, ours, tolerance):
    agree = theirs == pytest.approx(ours, rel=tolerance)
    assert agree != bool(row.differs), (theirs, ours)


def weighted(case):
    return {} if case.w is None else {"sample_weight": case.w}


@pytest.mark.rows("scikit-learn", "function")
def test_scikit_learn_function(row, case, converted):
    function = getattr(metrics, row.foreign)
    assert ("sample_weight" in inspect.signature(function).parameters) == (row.weights != "none")
    theirs = function(case.y, case.pred, **row.arguments, **weighted(case))
    check(row, theirs, converted(case.y, case.pred, case.w), 1e-10)


@pytest.mark.rows("scikit-learn", "scorer")
def test_scikit_learn_scorer(row, case, converted):
    model = Echo() if row.reads == "values" else EchoClassifier(case.count)
    scorer = metrics.get_scorer(row.foreign)
    theirs = scorer(model, case.pred, case.y, **weighted(case))
    check(row, theirs, converted(case.y, case.pred, case.w), 1e-10)
    if row.weights == "none":
        with pytest.raises((TypeError, ValueError), match="sample_weight"):
            scorer(model, case.pred, case.y, sample_weight=np.ones(len(case.y)))


def test_every_scorer_but_those_for_clusters_is_translated():
    known = {row.foreign for row in foreign_names() if row.kind == "scorer"}
    left = set(metrics.get_scorer_names()) - known
    clustering = {name for name in left if hasattr(metrics.cluster, name)}
    assert left <= clustering


def lightgbm_metric(name, y, pred, w, arguments=()):
    parameters = {"objective": "none", "metric": name, **dict(arguments), **QUIET}
    if pred.ndim == 2:
        parameters["num_class"] = pred.shape[1]
    features = np.arange(len(y), dtype=float)[:, None]
    data = lightgbm.Dataset(features, y, weight=w, init_score=pred, params=QUIET)
    [result] = lightgbm.Booster(parameters, data).eval_train()
    return result[2]


@pytest.mark.rows("LightGBM", "metric")
def test_lightgbm_metric(row, case, converted):
    theirs = lightgbm_metric(row.foreign, case.y, case.pred, case.w, row.arguments)
    check(row, theirs, converted(case.y, case.pred, case.w), 1e-6)


def test_lightgbm_mape_is_ours_where_no_truth_is_below_one():
    y, pred, w = np.array([1.0, -2, 8]), np.array([2.0, 1, 7]), np.array([1.0, 2, 5])
    assert lightgbm_metric("mape", y, pred, w) == pytest.approx(lo.mape(y, pred, weights=w))


def xgboost_metric(name, y, pred, w, arguments=()):
    parameters = {"eval_metric": name, "nthread": 1, **dict(arguments)}
    if pred.ndim == 2:
        parameters |= {"objective": "multi:softprob", "num_class": pred.shape[1]}
        pred = np.log(pred)
    if name == "quantile":
        parameters["objective"] = "reg:quantileerror"
    data = xgboost.DMatrix(np.zeros((len(y), 1)), y, weight=w, base_margin=pred, nthread=1)
    return float(xgboost.Booster(parameters, [data]).eval(data).rpartition(":")[2])


@pytest.mark.rows("XGBoost", "metric")
def test_xgboost_metric(row, case, converted):
    name, arguments = (row.call, {}) if "@" in row.arguments else (row.foreign, row.arguments)
    theirs = xgboost_metric(name, case.y, case.pred, case.w, arguments)
    check(row, theirs, converted(case.y, case.pred, case.w), 1e-5)


@pytest.mark.rows("CatBoost", "metric")
def test_catboost_metric(row, case, converted):
    raw = {"identity": np.copy, "log": np.log, "logit": logit, "softmax": np.log}[row.link](
        case.pred
    )
    if row.reads == "labels":
        raw = np.eye(case.count)[case.pred] if case.count > 2 else 2.0 * case.pred - 1
    [theirs] = catboost.utils.eval_metric(case.y, raw, row.call, weight=case.w, thread_count=1)
    check(row, theirs, converted(case.y, case.pred, case.w), 1e-4)


def test_a_probability_of_one_half_is_negative_in_the_boosters_and_positive_here():
    y, p, w = np.array([1, 0]), np.array([0.5, 0.25]), np.array([3.0, 1])
    assert lightgbm_metric("binary_error", y, p, w) == xgboost_metric("error", y, p, w) == 0.75
    assert lo.score("misclassification_rate", y, p, weights=w, threshold=0.5) == 0
