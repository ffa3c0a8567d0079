"""Queries, sensitive groups and clusters in scorers, boosters' metrics and given predictions."""

import lightgbm
import numpy as np
import pytest
import sklearn
import xgboost
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GroupKFold, cross_validate

import lossary as lo

rng = np.random.default_rng(0)
QUERY = np.arange(300) // 10
Y = (rng.random(300) < 0.3) | (np.arange(300) % 10 == 0)
Y = Y * 1
X, WEIGHTS = Y[:, None] + rng.normal(size=(300, 2)), rng.uniform(1, 3, 30)


@pytest.mark.parametrize(
    ("model", "measure", "column"),
    [
        (Ridge(), "ndcg", {"query": QUERY}),
        (LogisticRegression(), "mrr", {"query": QUERY}),
        (LogisticRegression(), "demographic_parity_ratio", {"sensitive": QUERY % 2}),
    ],
)
def test_a_scorer_asks_for_its_column(model, measure, column):
    folds = list(GroupKFold(3).split(X, groups=QUERY))
    expected = lo.evaluate(model, X, Y, measure=measure, resampling=folds, **column)
    with sklearn.config_context(enable_metadata_routing=True):
        found = cross_validate(model, X, Y, cv=folds, scoring=lo.scorer(measure), params=column)
    assert found["test_score"] == pytest.approx(expected.per_fold[measure])


def test_a_scorer_of_clusters():
    model, names = KMeans(3, n_init=1, random_state=0).fit(X), np.array(["no", "yes"])[Y]
    expected = adjusted_rand_score(Y, model.predict(X))
    assert lo.scorer("adjusted_rand")(model, X, names) == pytest.approx(expected)


def test_a_boosters_metric_reads_the_queries_of_its_data():
    metric, scores = lo.EvalMetric("ndcg(k=3)", objective=None), X[:, 0]
    expected = pytest.approx(lo.ndcg(Y, scores, query=QUERY, k=3, weights=WEIGHTS[QUERY]))
    data = lightgbm.Dataset(X, Y, group=[10] * 30, weight=WEIGHTS[QUERY], params={"verbose": -1})
    assert metric(scores, data.construct())[1] == expected
    assert metric(scores, xgboost.DMatrix(X, Y, qid=QUERY, weight=WEIGHTS))[1] == expected
    with pytest.raises(lo.InputError, match="group= or qid="):
        metric(scores, xgboost.DMatrix(X, Y))


def test_given_rankings_are_compared_by_query():
    options = {"query": QUERY, "method": "analytic"}
    both = {"a": X[:, 0], "b": X[:, 1]}
    board = lo.Leaderboard.of_predictions("ndcg", Y, both, **options)
    expected = lo.compare("ndcg", Y, X[:, 0], X[:, 1], **options)
    assert board.to_polars()["p_value"][1] == pytest.approx(expected.p_value)
    own = lo.Evaluation.of_predictions("ndcg", Y, X[:, 0], query=QUERY).interval()["ndcg"]
    assert own.method.endswith("of queries")


def test_given_clusterings_and_gaps():
    both = {"a": np.where(X[:, 0] > 0.5, "p", "q"), "b": QUERY % 4}
    board = lo.Leaderboard.of_predictions("adjusted_rand", Y, both, rng=0, resamples=100)
    assert board["a"].measurement["adjusted_rand"] == pytest.approx(
        adjusted_rand_score(Y, both["a"])
    )
    chosen, gap = (X[:, 0] > 0) * 1, "demographic_parity_difference"
    found = lo.Evaluation.of_predictions(gap, Y, chosen, sensitive=QUERY % 2)
    assert found.measurement[gap] == lo.score(gap, Y, chosen, sensitive=QUERY % 2)


@pytest.mark.filterwarnings("ignore:.* is not pooled")
@pytest.mark.parametrize(
    ("model", "measures", "column"),
    [
        (Ridge(), ("ndcg", "mrr"), {"query": QUERY}),
        (LogisticRegression(), ("auc", "mrr"), {"query": QUERY}),
        (LogisticRegression(), ("accuracy", "demographic_parity_ratio"), {"sensitive": QUERY % 2}),
        (KMeans(2, n_init=1, random_state=0), ("adjusted_rand", "v_measure"), {}),
    ],
)
def test_an_evaluation_is_saved_scored_anew_and_shown(model, measures, column, tmp_path):
    first, second = (lo.evaluate(model, X, Y, measure=m, resampling=3, **column) for m in measures)
    first.save(tmp_path / "run.lossary")
    again = lo.load(tmp_path / "run.lossary").score(measures[1])
    assert again.measurement[measures[1]] == pytest.approx(second.measurement[measures[1]])
    assert measures[1] in second.to_html()
