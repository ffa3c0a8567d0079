"""Evaluating, tuning and ranking models of several labels a row."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score, cross_validate
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import lossary as lo

RNG = np.random.default_rng(0)
X = RNG.normal(size=(90, 3))
Y = (X + RNG.normal(size=X.shape) > [0.5, 0, -0.5]).astype(int)
LABELS, FOLDS = ["art", "law", "tax"], KFold(3)
SETS = [{label for label, has in zip(LABELS, row, strict=True) if has} for row in Y]
SCORERS = {"f1(average=micro)": "f1_micro", "subset_accuracy": "accuracy", "auc": "roc_auc"}


def each_label():
    return MultiOutputClassifier(LogisticRegression())


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (each_label(), Y),
        (KNeighborsClassifier(), SETS),
        (ClassifierChain(LogisticRegression()), pd.DataFrame(Y, columns=LABELS)),
        (OneVsRestClassifier(LinearSVC()), sparse.csr_array(Y)),
    ],
    ids=lambda each: type(each).__name__,
)
def test_each_fold_matches_scikit_learn(model, y):
    found = lo.evaluate(model, X, y, resampling=FOLDS, measure=list(SCORERS))
    theirs = cross_validate(model, X, Y, cv=FOLDS, scoring=SCORERS)
    for key in SCORERS:
        assert found.per_fold[key] == pytest.approx(theirs[f"test_{key}"])


def test_a_label_that_a_fold_never_saw_has_probability_zero():
    y = np.column_stack([Y, np.arange(90) == 0])
    found = lo.evaluate(
        DecisionTreeClassifier(), X, y, resampling=FOLDS, measure="brier", multilabel=True
    )
    assert not found.out_of_fold()[1][:30, 3].any()


def test_what_follows_an_evaluation_works(tmp_path):
    measures = ["f1(average=macro)", "hamming_loss", "log_loss"]
    found = lo.evaluate(each_label(), X, SETS, resampling=FOLDS, measure=measures, multilabel=True)
    said = cross_val_predict(each_label(), X, Y, cv=FOLDS)
    assert found.pooled[measures[0]] == pytest.approx(metrics.f1_score(Y, said, average="macro"))
    half = np.arange(90) < 45
    lines = {(each["group"], each["measure"]): each["value"] for each in found.by(half)}
    assert lines[True, "hamming_loss"] == pytest.approx(metrics.hamming_loss(Y[half], said[half]))
    (worst,) = found.worst(1)
    assert set(worst["y_true"]) == SETS[worst["position"]]
    assert worst["value"] == (said != Y).mean(axis=1).max()
    assert "hamming_loss" in found.to_html()

    found.save(tmp_path / "run.lossary")
    loaded = lo.load(tmp_path / "run.lossary")
    assert loaded.pooled == found.pooled
    recalls = loaded.score("recall", average="per_class").pooled["recall"]
    assert recalls == pytest.approx(
        dict(zip(LABELS, metrics.recall_score(Y, said, average=None), strict=True))
    )
    chances = found.out_of_fold("predict_proba")[1]
    cut = found.score("f1(average=micro)", threshold=0.3).pooled["f1(average=micro)"]
    assert cut == pytest.approx(metrics.f1_score(Y, chances >= 0.3, average="micro"))


def test_a_leaderboard_has_a_baseline_and_a_tuned_model():
    neighbours = lo.Range("n_neighbors", values=[1, 15])
    tuned = lo.TunedModel(
        KNeighborsClassifier(), range=neighbours, measure="brier(multilabel=True)"
    )
    models = {"tuned": tuned, "fixed": KNeighborsClassifier(15)}
    board = lo.leaderboard(models, X, SETS, measure="brier", multilabel=True, resampling=FOLDS)
    assert board["tuned"].per_fold == board["fixed"].per_fold
    constant = [((Y[test] - Y[train].mean(axis=0)) ** 2).mean() for train, test in FOLDS.split(X)]
    assert board["baseline"].per_fold["brier"] == pytest.approx(constant)


def test_the_default_measure_suits_the_model():
    for model, name in (
        (each_label(), "log_loss"),
        (OneVsRestClassifier(LinearSVC()), "hamming_loss"),
    ):
        assert list(lo.evaluate(model, X, Y, resampling=2, multilabel=True).measurement) == [name]


def test_stratified_folds_share_out_a_rare_label():
    y = np.column_stack([Y, np.arange(90) < 6])
    found = lo.evaluate(
        KNeighborsClassifier(), X, y, resampling=lo.StratifiedCV(3), measure="subset_accuracy"
    )
    assert [y[test, 3].sum() for _, test in found.train_test_rows] == [2, 2, 2]


def test_a_scorer_serves_scikit_learn():
    for spec, name in SCORERS.items():
        ours = cross_val_score(
            each_label(), X, Y, cv=FOLDS, scoring=lo.scorer(spec, multilabel=True)
        )
        assert ours == pytest.approx(cross_val_score(each_label(), X, Y, cv=FOLDS, scoring=name))


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (Y, {}, "pass multilabel=True"),
        (SETS, {"measure": "f1"}, "pass multilabel=True"),
        (2 * Y, {"multilabel": True}, "0 or 1 for each label"),
        (Y, {"measure": "auc", "multilabel": True, "operation": "predict"}, "holds class labels"),
    ],
)
def test_what_cannot_be_evaluated_is_named(y, options, message):
    with pytest.raises(lo.InputError, match=message):
        lo.evaluate(each_label(), X, y, **options)
