import pickle

import numpy as np
import pytest
import sklearn
from sklearn import metrics
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import lossary as lo

X, Y, W = np.zeros((4, 1)), np.array([1, 5, 2, 10]), np.array([3, 1, 1, 7])


def zero():
    return DummyRegressor(strategy="constant", constant=0)


@pytest.mark.parametrize("piped", [False, True])
def test_routed_weights_reach_the_scorer(piped):
    with sklearn.config_context(enable_metadata_routing=True):
        model = zero().set_fit_request(sample_weight=False)
        if piped:
            model = make_pipeline(StandardScaler().set_fit_request(sample_weight=False), model)
        scoring = {"on": lo.scorer("mae"), "off": lo.scorer("mae")}
        scoring["off"].set_score_request(sample_weight=False)
        scoring = pickle.loads(pickle.dumps(scoring))
        found = cross_validate(model, X, Y, cv=2, scoring=scoring, params={"sample_weight": W})
    assert list(found["test_on"]) == [-2, -9]
    assert list(found["test_off"]) == [-3, -6]


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("several", [False, True])
def test_a_search_chooses_by_the_weighted_measure(routing, several):
    with sklearn.config_context(enable_metadata_routing=routing):
        model = zero().set_fit_request(sample_weight=True) if routing else zero()
        scoring = lo.scorer(["mae", "r2"] if several else "mae")
        search = GridSearchCV(
            model, {"constant": [2, 9]}, cv=[([0], [0, 1, 2, 3])], scoring=scoring
        )
        search.set_params(refit="mae").fit(X, Y, sample_weight=W)
    assert search.best_params_ == {"constant": 9}
    assert search.best_score_ == pytest.approx(-42 / 12)


@pytest.mark.parametrize("positive", ["churn", "stay"])
def test_the_positive_class_picks_the_column(positive, cancer):
    features, y = cancer[0][:, :2], np.array(["churn", "stay"])[cancer[1]]
    sign = 1 if positive == "stay" else -1
    for model in (LogisticRegression(), RidgeClassifier()):
        scores = sign * model.fit(features, y).decision_function(features)
        expected = {
            "average_precision": metrics.average_precision_score(y == positive, scores),
            "f1": metrics.f1_score(y, model.predict(features), pos_label=positive),
        }
        for key, each in lo.scorer(list(expected), positive=positive).items():
            assert each(model, features, y) == pytest.approx(expected[key])
        area = metrics.roc_auc_score(y == positive, scores)
        assert lo.scorer("auc")(model, features, y) == pytest.approx(area)
        with pytest.raises(lo.InputError, match="positive="):
            lo.scorer("average_precision")(model, features, y)


def test_a_fold_may_lack_a_class():
    model = DummyClassifier().fit(X, list("aabc"))
    assert lo.scorer("log_loss")(model, X, list("aabb")) == pytest.approx(-1.0397207708)
    with pytest.warns(lo.LossaryWarning, match="without 'd'"):
        assert lo.scorer("log_loss")(model, X[:1], ["d"]) == pytest.approx(-52 * np.log(2))


def test_raw_scores_are_never_a_silent_fallback(cancer):
    features, y, *_ = cancer
    model = RidgeClassifier().fit(features, y)
    with pytest.raises(lo.InputError, match="decision_function"):
        lo.scorer("hinge")(model, features, y)
    value = lo.scorer("hinge", operation="decision_function")(model, features, y)
    assert value == pytest.approx(-metrics.hinge_loss(y, model.decision_function(features)))


def test_a_measure_without_a_direction_is_refused_at_once():
    with pytest.raises(lo.InputError, match="direction="):
        lo.scorer(metrics.mean_absolute_error)
    with pytest.raises(lo.InputError, match="Neither"):
        lo.scorer(lo.measure(lambda y, p: p - y, direction="none"))


@pytest.mark.parametrize("name", ["weights", "sample_weight"])
def test_weights_given_to_the_scorer_itself_point_to_routing(name):
    with pytest.raises(lo.InputError, match="metadata routing"):
        lo.scorer("mae", **{name: [1, 2]})


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("f1", "f1"), ("mcc", "matthews_corrcoef"), ("misclassification_rate", "accuracy")],
)
def test_it_tunes_a_threshold_as_scikit_learns_own_scorers_do(ours, theirs):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 1))
    y = (X[:, 0] + rng.normal(size=120) > 1) * 1
    found, expected = (
        TunedThresholdClassifierCV(LogisticRegression(), scoring=each, cv=2, thresholds=9).fit(X, y)
        for each in (lo.scorer(ours), theirs)
    )
    assert found.best_threshold_ == expected.best_threshold_
