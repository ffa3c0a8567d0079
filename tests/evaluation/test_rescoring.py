"""Other measures from the predictions that an evaluation kept, or that were given to it."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.svm import LinearSVC

import lossary as lo

X, Y = make_classification(120, 5, flip_y=0.3, random_state=0)
WORDS, W = np.array(["cat", "dog"])[Y], np.random.default_rng(0).uniform(1, 3, 120)
P = cross_val_predict(LogisticRegression(), X, Y, cv=KFold(3), method="predict_proba")[:, 1]
Q = 1 / (1 + np.exp(-X[:, 3]))


def evaluated(measure, model=None, y=Y, **options):
    options = {"resampling": 3, "weights": W} | options
    return lo.evaluate(model or LogisticRegression(), X, y, measure=measure, **options)


@pytest.mark.parametrize(
    ("first", "measure", "options"),
    [
        ({"measure": "auc"}, ["brier", "L1HingeLoss"], {}),
        ({"measure": "auc"}, "recall", {"threshold": 0.3}),
        ({"measure": "auc"}, "recall", {"operation": "predict_proba", "positive": 0}),
        ({"measure": "auc", "threshold": None}, "fscore", {"threshold": 0.6, "beta": 2}),
        ({"measure": "f1", "threshold": 0.2}, "precision", {}),
        ({"measure": "f1", "operation": "predict_proba"}, "mcc", {}),
        ({"measure": "auc", "operation": "decision_function", "prediction": "logit"}, "brier", {}),
        ({"measure": "accuracy"}, ["mae", "mcc"], {}),
        ({"measure": "accuracy"}, metrics.f1_score, {"operation": "predict"}),
        ({"measure": "auc", "model": LinearSVC(), "y": WORDS}, "lift", {"positive": "cat"}),
        ({"measure": "rms", "model": Ridge()}, ["r2", "mase", lo.HuberLoss(1)], {}),
        ({"measure": "rms", "model": Ridge()}, "auc", {"operation": "predict"}),
        ({"measure": "rms", "model": Ridge(), "y": X[:, :2]}, "mae", {"per_target": True}),
    ],
)
def test_it_equals_a_new_evaluation(first, measure, options):
    old = evaluated(**first)
    before = repr(old)
    again, new = old.score(measure, **options), evaluated(**first | options | {"measure": measure})
    assert (again.per_fold, again.pooled) == (new.per_fold, new.pooled)
    assert (repr(again), repr(old)) == (repr(new), before)
    assert again.score(first["measure"]).measurement.keys() == old.measurement.keys()


def test_an_output_that_was_not_kept_is_named_with_what_to_ask_for():
    with pytest.raises(lo.InputError, match=r"only what predict gave.* with brier among"):
        evaluated("accuracy").score("recall", threshold=0.3)
    with pytest.raises(lo.InputError, match=r"with auc among the measures\.$"):
        evaluated("accuracy").by(Y, "auc")
    with pytest.raises(lo.InputError, match='operation="predict_proba" for the likeliest class'):
        evaluated("auc").confusion_matrix()
    with pytest.raises(lo.InputError, match="weights= cannot change"):
        evaluated("auc").score(weights=W)


def test_by_compare_and_the_confusion_matrix_do_likewise():
    e, other, group = evaluated("log_loss"), evaluated("auc", DummyClassifier()), X[:, 0] > 0
    expected = lo.report("recall", Y, P, weights=W, by=group, threshold=0.3)
    assert e.by(group, "recall", threshold=0.3)["value"] == pytest.approx(expected["value"])
    direct = evaluated("brier").compare(evaluated("brier", DummyClassifier()), "brier")
    assert e.compare(other, "brier") == direct
    assert e.interval("brier").estimate == direct.a
    assert e.worst(1, "brier")["position"] == [np.abs(P - Y).argmax()]
    expected = metrics.confusion_matrix(Y, P >= 0.3, sample_weight=W)
    assert e.confusion_matrix(threshold=0.3).matrix == pytest.approx(expected)
    repeated = evaluated("accuracy", resampling=lo.CV(3, rng=0), repeats=4, weights=None)
    assert repeated.confusion_matrix().matrix.sum(axis=1).tolist() == np.bincount(Y).tolist()


def test_a_leaderboard_is_ranked_anew_without_the_models_that_lack_the_output():
    models = {"logit": LogisticRegression(), "svm": LinearSVC()}
    board = lo.leaderboard(models, X, Y, measure="auc", resampling=3, weights=W)
    with pytest.warns(lo.LossaryWarning, match="'svm' is left out. brier reads predict_proba"):
        again = board.score("brier")
    assert list(again) == ["logit", "baseline"]
    assert again["logit"].per_fold == evaluated("brier").per_fold


class TestPooledRanks:
    @pytest.mark.parametrize(
        ("model", "measure", "value"),
        [(DummyClassifier(), "auc", 0), (DummyRegressor(), "pearson", -1)],
    )
    def test_the_bias_of_leaving_one_out_is_warned_of(self, model, measure, value):
        with pytest.warns(lo.UndefinedMeasureWarning, match="`pooled` has a value, but a biased"):
            e = lo.evaluate(model, X[:12], Y[:12], measure=measure, resampling=lo.LeaveOneOut())
        with pytest.warns(lo.LossaryWarning, match="different models against each other"):
            assert e.pooled[measure] == pytest.approx(value)
        with pytest.warns(lo.LossaryWarning, match="different models against each other"):
            e.by([0] * 12)
        assert "different models" in repr(e)
        assert "different models" in e.to_json()

    def test_so_is_a_curve_and_a_value_that_no_fold_bears_out(self):
        e = lo.evaluate(DummyClassifier(), X[:12], Y[:12], resampling=lo.LeaveOneOut())
        with pytest.warns(lo.LossaryWarning, match="A curve of all the folds ranks"):
            e.roc_curve()
        with pytest.warns(lo.LossaryWarning, match="Pooled, auc"):
            assert evaluated("auc", DummyClassifier()).pooled["auc"] < 0.49

    def test_ordinary_folds_give_no_warning(self):
        assert evaluated("auc").pooled["auc"] == pytest.approx(lo.auc(Y, P, weights=W))


class TestPredictions:
    @pytest.mark.parametrize("method", ["bootstrap", "analytic"])
    def test_two_columns_give_their_comparison(self, method):
        options = {"weights": W, "clusters": np.arange(120) // 2, "strata": np.arange(120) < 60}
        options |= {"method": method, "resamples": 99, "rng": 1, "positive": "dog"}
        board = lo.Leaderboard.of_predictions("brier", WORDS, {"q": Q, "p": P}, **options)
        best, other = board.to_polars().iter_rows(named=True)
        pair, own = (
            lo.compare("brier", WORDS, Q, P, **options),
            lo.interval("brier", WORDS, P, **options),
        )
        assert (best["model"], best["value_low"]) == ("p", pytest.approx(own.low))
        assert (other["low"], other["p_value"]) == pytest.approx((pair.low, pair.p_value))

    def test_all_lose_a_row_that_any_lacks(self):
        gaps = pd.DataFrame({"a": P, "b": Q, "c": (P + Q) / 2})
        gaps.loc[3, "a"] = gaps.loc[7, "c"] = np.nan
        with pytest.raises(lo.InputError, match=r"^'a' "):
            lo.Leaderboard.of_predictions("auc", Y, gaps)
        with pytest.warns(lo.LossaryWarning, match="2 "):
            board = lo.Leaderboard.of_predictions("auc", Y, gaps, missing="drop", method="analytic")
        kept = gaps.dropna().index
        assert board["b"].measurement["auc"] == metrics.roc_auc_score(Y[kept], Q[kept])
        assert board["b"].by(np.arange(120) < 60)["rows"] == [60, 58]

    def test_columns_can_be_named_in_a_file(self, tmp_path):
        pl.DataFrame({"y": WORDS, "p": P, "q": Q}).write_csv(path := tmp_path / "a.csv")
        options = {"data": path, "positive": "dog", "method": "analytic"}
        board = lo.Leaderboard.of_predictions(["auc", "f1"], "y", ["p", "q"], **options)
        assert board["q"].measurement["f1"] == pytest.approx(metrics.f1_score(Y, Q >= 0.5))
        assert board.score("log_loss")["p"].measurement == {"log_loss": lo.log_loss(Y, P)}

    def test_one_column_is_read_as_score_reads_it(self):
        e = lo.Evaluation.of_predictions("auc", WORDS, P, positive="dog", weights=W)
        assert repr(e).startswith("Predictions on 120 rows\n")
        expected = lo.score(["brier", "recall"], Y, P, weights=W, threshold=0.3)
        assert e.score(["brier", "recall"], threshold=0.3).measurement == expected
        assert e.confusion_matrix()["cat", "dog"] == pytest.approx(W[(Y == 0) & (P >= 0.5)].sum())
        with pytest.raises(lo.InputError, match="needs scale="):
            lo.Evaluation.of_predictions("mae", Y, P).score("mase")
