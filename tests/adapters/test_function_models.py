"""Models made of functions, on statsmodels' generalised linear models."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge

import lossary as lo

RNG = np.random.default_rng(0)
X = pd.DataFrame({"age": RNG.normal(size=90), "constant": 1.0}, index=np.arange(90)[::-1])
COUNTS = RNG.poisson(np.exp(X["age"] / 2))
CHURN = np.where(COUNTS > 1, "churn", "stay")
W = RNG.random(90) + 0.1


def predict(fitted, X):
    return fitted.predict(X)


def test_a_weighted_poisson_glm_matches_scikit_learns():
    def fit(X, y, weights):
        return sm.GLM(y, X, family=sm.families.Poisson(), var_weights=weights).fit()

    peer = PoissonRegressor(alpha=0, fit_intercept=False, tol=1e-10)
    for options in ({}, {"weights": W, "fit_weights": True}):
        ours, theirs = (
            lo.evaluate(each, X, COUNTS, resampling=3, measure="poisson_deviance", **options)
            for each in (lo.model(fit=fit, predict=predict), peer)
        )
        assert ours.per_fold["poisson_deviance"] == pytest.approx(
            theirs.per_fold["poisson_deviance"]
        )


@pytest.mark.parametrize("positive", ["churn", "stay"])
def test_one_column_of_probabilities_is_that_of_the_positive_class(positive):
    def fit(X, y):
        return sm.GLM(y == positive, X, family=sm.families.Binomial()).fit()

    glm = lo.model(fit=fit, predict_proba=predict, positive=positive)
    peer = LogisticRegression(C=1e9, fit_intercept=False, tol=1e-10)
    options = {"resampling": 3, "measure": ["log_loss", "accuracy"]}
    ours, theirs = (lo.evaluate(each, X, CHURN, **options).measurement for each in (glm, peer))
    assert ours == pytest.approx(theirs)
    ours, theirs = (lo.ThresholdModel(m, positive="churn").fit(X, CHURN) for m in (glm, peer))
    assert ours.threshold_ == pytest.approx(theirs.threshold_, 1e-5)
    with pytest.raises(lo.InputError, match="positive=, the class whose probability"):
        lo.evaluate(glm.set_params(positive=None), X, CHURN)


def test_named_columns_are_matched_to_the_classes():
    shares = lo.model(lambda X, y: 0, predict_proba=lambda _, X: {"stay": [0.9], "churn": [0.1]})
    assert shares.fit(X, CHURN).predict_proba(X[:1]).tolist() == [[0.1, 0.9]]


def test_the_arguments_of_its_fit_can_be_tuned():
    ridge = lo.model(lambda X, y, alpha=1.0: Ridge(alpha).fit(X, y), predict)
    alphas = {"range": lo.Range("alpha", 1, 100), "tuning": lo.Grid(3), "resampling": 2}
    ours, theirs = (lo.TunedModel(m, **alphas).fit(X, COUNTS).history_ for m in (ridge, Ridge()))
    assert list(ours) == list(theirs)


def test_what_is_refused():
    with pytest.raises(lo.InputError, match="give its fit function the argument weights"):
        lo.evaluate(lo.model(lambda X, y, **_: 0, predict), X, COUNTS, fit_weights=W)
    with pytest.raises(lo.InputError, match=r"probabilities or scores, pass operation=.predict"):
        lo.evaluate(lo.model(print, predict), X, COUNTS > 1, measure="log_loss")
    with pytest.raises(lo.InputError, match="gave None"):
        lo.model(lambda X, y: None, predict).fit(X, COUNTS)
    with pytest.raises(lo.InputError, match="Pass predict="):
        lo.model(print)
    with pytest.raises(lo.InputError, match="predict must be a function"):
        lo.model(print, "predict")
