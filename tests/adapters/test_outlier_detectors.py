"""An outlier detector's -1 and low scores are matched to the class of the outliers."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import OneClassSVM

import lossary as lo

RNG = np.random.default_rng(0)
ODD = np.arange(80) % 8 == 0
X = RNG.normal(size=(80, 2)) * np.where(ODD, 4, 1)[:, None]
DETECTOR = OneClassSVM(nu=0.2)


@pytest.mark.parametrize("model", [DETECTOR, make_pipeline(FunctionTransformer(), DETECTOR)])
@pytest.mark.parametrize(
    ("y", "positive"),
    [(ODD, None), (ODD * 1, None), (1 - 2 * ODD, -1), (np.where(ODD, "fraud", "ok"), "fraud")],
)
def test_the_outliers_are_the_class_that_it_finds(model, y, positive):
    fitted = OneClassSVM(nu=0.2).fit(X[:40])
    expected = {
        "auc": metrics.roc_auc_score(ODD[40:], -fitted.decision_function(X[40:])),
        "recall": metrics.recall_score(ODD[40:], fitted.predict(X[40:]) == -1),
    }
    e = lo.evaluate(model, X, y, resampling=lo.Holdout(0.5), measure=[*expected], positive=positive)
    assert e.measurement == pytest.approx(expected)
    scorer = lo.scorer("auc", positive=positive)
    assert scorer(fitted, X[40:], y[40:]) == pytest.approx(expected["auc"])


def test_outliers_that_are_most_of_the_rows_get_a_warning():
    with pytest.warns(lo.LossaryWarning, match="88% of the rows"):
        lo.evaluate(DETECTOR, X, ~ODD, resampling=2, measure="auc")
