"""Boosters on more than two classes."""

import pickle

import lightgbm
import numpy as np
import pytest
import xgboost
from scipy.special import softmax
from sklearn import metrics
from sklearn.datasets import load_wine
from sklearn.multiclass import OneVsRestClassifier

import lossary as lo

X, Y = load_wine(return_X_y=True)
NAMES = np.array(["rosso", "bianco", "dolce"])[Y]
W = np.random.default_rng(0).integers(1, 4, len(Y)).astype(float)


def needs_class_intercepts():
    pytest.importorskip("xgboost", "3.1", "XGBoost has an intercept for each class from 3.1")


@pytest.mark.parametrize("kind", ["Classifier", "Regressor"])
@pytest.mark.parametrize("loss", ["log_loss", lo.CrossEntropyLoss()], ids=str)
def test_log_loss_gives_the_built_in_model(trees, kind, loss):
    if trees.library == "xgboost":
        needs_class_intercepts()
    theirs = trees("Classifier").fit(X, Y, sample_weight=W)
    ours = lo.Booster(trees(kind), loss=loss).fit(X, Y, sample_weight=W)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=1e-5)
    assert (ours.predict(X) == theirs.predict(X)).all()


@pytest.mark.parametrize("loss", ["LogitMarginLoss", "L1HingeLoss", "ModifiedHuberLoss"])
def test_a_margin_loss_trains_one_against_the_rest(trees, loss):
    model = lo.Booster(trees("Classifier"), loss=loss)
    theirs, ours = OneVsRestClassifier(model).fit(X, NAMES), model.fit(X, NAMES)
    ours = pickle.loads(pickle.dumps(ours))
    assert ours.classes_.tolist() == ["bianco", "dolce", "rosso"]
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X), abs=1e-5)
    assert (ours.predict(X) == theirs.predict(X)).all()
    assert hasattr(ours, "predict_proba") == (loss != "L1HingeLoss")
    if loss != "L1HingeLoss":
        assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=1e-5)


@pytest.mark.parametrize("multiclass", ["ovr", "softmax"])
@pytest.mark.parametrize("loss", ["FocalLoss", "L2HingeLoss", "ExpLoss", "SigmoidLoss"])
def test_the_slope_is_that_of_the_measure_and_the_model_learns(trees, loss, multiclass):
    y, raw, w = Y[::30], np.random.default_rng(1).normal(size=(6, 3)), W[:6]
    slope, curvature = lo.Objective(loss, multiclass=multiclass)(
        raw, xgboost.DMatrix(raw, y, weight=w)
    )

    def total(scores):
        return w.sum() * lo.score(
            loss, y, scores, weights=w, prediction="score", multiclass=multiclass
        )

    steps = 1e-6 * np.eye(18).reshape(18, 6, 3)
    assert slope.ravel() == pytest.approx(
        [(total(raw + step) - total(raw - step)) / 2e-6 for step in steps], abs=1e-6
    )
    assert (curvature > 0).all()
    model = lo.Booster(trees(), loss=loss, multiclass=multiclass).fit(X[::2], Y[::2])
    built_in = trees("Classifier").fit(X[::2], Y[::2])
    assert model.score(X[1::2], Y[1::2]) > built_in.score(X[1::2], Y[1::2]) - 0.1
    has_link = multiclass == "ovr" and loss in ("L2HingeLoss", "ExpLoss")
    assert hasattr(model, "predict_proba") == has_link


@pytest.mark.parametrize(
    ("loss", "metric", "theirs"),
    [
        ("log_loss", None, lambda m, X, y, **w: metrics.log_loss(y, m.predict_proba(X), **w)),
        (
            "log_loss",
            "auc(multiclass=ovr)",
            lambda m, X, y, **w: metrics.roc_auc_score(
                y, m.predict_proba(X), multi_class="ovr", **w
            ),
        ),
        (
            "hinge",
            "hinge(multiclass=rival)",
            lambda m, X, y, **w: metrics.hinge_loss(y, m.decision_function(X), **w),
        ),
        (
            "hinge",
            "f1(average=macro)",
            lambda m, X, y, **w: metrics.f1_score(y, m.predict(X), average="macro", **w),
        ),
    ],
)
def test_the_metric_of_the_best_round(trees, loss, metric, theirs):
    noisy, w = X[:, 2:5], W[1::2]
    model = lo.Booster(trees("Classifier", early_stopping_rounds=3), loss=loss, metric=metric)
    held = noisy[1::2], NAMES[1::2]
    fitted = model.fit(noisy[::2], NAMES[::2], eval_set=[held], eval_sample_weight=[w]).estimator_
    if trees.library == "lightgbm":
        (best,) = fitted.best_score_["valid_0"].values()
    else:
        best = fitted.best_score
    assert best == pytest.approx(theirs(model, *held, sample_weight=w), abs=1e-6)


def test_two_classes_train_one_score_in_either_form(trees):
    plain = lo.Booster(trees(), loss="hinge").fit(X, Y == 1).decision_function(X)
    for form in ("ovr", "softmax"):
        model = lo.Booster(trees(), loss="hinge", multiclass=form).fit(X, Y == 1)
        assert (model.decision_function(X) == plain).all()


@pytest.mark.parametrize("loss", ["log_loss", "L2HingeLoss"])
def test_evaluate_with_a_class_that_has_no_weight(trees, loss):
    model = lo.Booster(trees("Classifier"), loss=loss)
    how = {"fit_weights": Y < 2, "weights": Y < 2, "resampling": lo.StratifiedCV(3)}
    found = lo.evaluate(model, X, NAMES, measure="accuracy", **how)
    assert found.measurement["accuracy"] > 0.85


def test_the_libraries_own_train():
    objective = lo.Objective("log_loss", multiclass="softmax")
    metric, start = lo.EvalMetric("log_loss", objective=objective), objective.start(Y, weights=W)
    assert softmax(start) == pytest.approx(np.bincount(Y, W) / W.sum())

    params, log = {"num_class": 3, "num_threads": 1, "verbose": -1}, {}
    theirs = lightgbm.train(
        {**params, "objective": "multiclass"}, lightgbm.Dataset(X, Y, weight=W), 5
    )
    data = lightgbm.Dataset(X, Y, weight=W, init_score=np.tile(start, (len(Y), 1)))
    watch = {"valid_sets": [data], "feval": metric, "callbacks": [lightgbm.record_evaluation(log)]}
    ours = lightgbm.train({**params, "objective": objective, "metric": "None"}, data, 5, **watch)
    assert objective.inverse_link(ours.predict(X) + start) == pytest.approx(theirs.predict(X))
    expected = metrics.log_loss(Y, theirs.predict(X), sample_weight=W)
    assert log["training"]["log_loss"][-1] == pytest.approx(expected)

    needs_class_intercepts()
    params, data = {"num_class": 3, "nthread": 1}, xgboost.DMatrix(X, Y, weight=W)
    theirs = xgboost.train({**params, "objective": "multi:softprob"}, data, 5)
    ours = xgboost.train({**params, "base_score": start.tolist()}, data, 5, obj=objective)
    found = objective.inverse_link(ours.predict(data, output_margin=True))
    assert found == pytest.approx(theirs.predict(data), abs=1e-5)
    with pytest.raises(lo.InputError, match="output_margin=True"):
        objective.inverse_link(ours.predict(data))
    with pytest.raises(lo.InputError, match='multiclass="ovr" or "softmax"'):
        xgboost.train(params, data, 1, obj=lo.Objective("hinge"))
    with pytest.raises(lo.InputError, match="below num_class"):
        xgboost.train({**params, "num_class": 2}, data, 1, obj=objective)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": "hinge", "multiclass": "rival"}, 'multiclass="ovr" or "softmax"'),
        ({"loss": "hinge(multiclass=ovr)", "multiclass": "softmax"}, "given twice"),
        ({"loss": "hinge", "positive": 1}, "picks one of two"),
        ({"loss": "l2", "multiclass": "ovr"}, "needs a margin loss"),
        ({"loss": "WeightedMarginLoss(hinge, 0.7)", "multiclass": "softmax"}, "positive class"),
        ({"loss": "FocalLoss(multiclass=softmax)", "metric": "brier"}, "no link"),
    ],
)
def test_what_is_refused(trees, options, message):
    with pytest.raises(lo.InputError, match=message):
        lo.Booster(trees(), **options).fit(X, Y)
