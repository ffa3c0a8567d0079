"""Margin losses on more than two classes."""

import math
import pickle

import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.svm import LinearSVC

import lossary as lo
from lossary import losses
from lossary.adapters import to_margins
from lossary.catalog.registry.specs import resolve

RNG = np.random.default_rng(5)
Y, W = np.arange(45) % 3, RNG.integers(0, 4, 45)
SCORES = RNG.normal(size=(45, 3)) + np.eye(3)[Y]
P = softmax(SCORES, axis=1)
RAW = {"prediction": "score"}
MARGIN_LOSSES = [
    cls(*[0.5] * bool(cls.about.example))
    for cls in dict.fromkeys(getattr(losses, name) for name in losses.__all__)
    if issubclass(cls, lo.MarginLoss) and cls is not lo.MarginLoss
] + [3 * lo.ExpLoss()]


def by_loop(loss, table, multiclass):
    values = []
    for y, row in zip(Y, table.tolist(), strict=True):
        if multiclass == "ovr":
            values.append(sum(loss(1 if k == y else -1, score) for k, score in enumerate(row)))
        else:
            others = row[:y] + row[y + 1 :]
            rival = max(others) if multiclass == "rival" else math.log(sum(map(math.exp, others)))
            values.append(loss(1, row[y] - rival))
    return np.average(values, weights=W)


@pytest.mark.parametrize("loss", MARGIN_LOSSES, ids=repr)
@pytest.mark.parametrize("multiclass", ["rival", "ovr", "softmax"])
def test_every_margin_loss_on_scores_and_probabilities(loss, multiclass):
    linear = {"rival": P, "ovr": 2 * P - 1, "softmax": np.log(P)}[multiclass]
    logit = np.log(P / (1 - P) if multiclass == "ovr" else P)
    for given, options, scores in (
        (SCORES, RAW, SCORES),
        (P, {}, linear),
        (P, {"link": "logit"}, logit),
    ):
        expected = by_loop(loss, scores, multiclass)
        found = lo.score(loss, Y, given, weights=W, multiclass=multiclass, **options)
        assert found == pytest.approx(expected, rel=1e-12)
        margins = to_margins(Y, given, multiclass=multiclass, **options)
        by_row = loss(1, margins).reshape(45, -1).sum(axis=1)
        assert np.average(by_row, weights=W) == pytest.approx(expected, rel=1e-12)


def test_against_scikit_learn():
    hinge = lo.score("hinge", Y, SCORES, weights=W, multiclass="rival", **RAW)
    assert hinge == pytest.approx(metrics.hinge_loss(Y, SCORES, sample_weight=W))
    log_loss = lo.score("LogitMarginLoss", Y, SCORES, weights=W, multiclass="softmax", **RAW)
    assert log_loss == pytest.approx(metrics.log_loss(Y, P, sample_weight=W))


def test_class_weights_in_a_loss_need_one_against_the_rest():
    loss = lo.WeightedMarginLoss(lo.HingeLoss(), 0.8)
    found = lo.score(loss, Y, SCORES, weights=W, multiclass="ovr", **RAW)
    assert found == pytest.approx(by_loop(loss, SCORES, "ovr"))
    with pytest.raises(lo.InputError, match='multiclass="ovr", or weight the rows'):
        lo.score(loss, Y, SCORES, multiclass="rival", **RAW)


@pytest.mark.parametrize("positive", [0, 1])
def test_two_classes(positive):
    y, p = [0, 1, 1], np.array([0.25, 0.5, 1])
    column = p if positive else 1 - p
    for given in (column, np.c_[1 - p, p]):
        for multiclass, total in ((None, 1.5), ("rival", 1.5), ("ovr", 3)):
            assert (
                lo.score("hinge", y, given, positive=positive, multiclass=multiclass) == total / 3
            )
    table = [[2, 1.5], [0, 3]]
    assert lo.score("hinge", [0, 1], table, multiclass="rival", **RAW) == 0.25
    with pytest.raises(lo.InputError, match='multiclass="rival"'):
        lo.score("hinge", [0, 1], table, **RAW)


def test_without_a_form_the_error_names_them():
    for call in (
        lambda: lo.score("hinge", Y, P),
        lambda: to_margins(Y, P),
        lambda: lo.evaluate(LinearSVC(), SCORES, Y, measure="hinge", operation="decision_function"),
    ):
        with pytest.raises(lo.InputError, match=r'multiclass="rival".*multiclass="ovr"'):
            call()
    with pytest.raises(lo.InputError, match="'rival', 'ovr'"):
        lo.score("hinge", Y, P, multiclass="ovo")
    with pytest.raises(lo.InputError, match="neither an option nor a parameter of HuberLoss"):
        lo.score("HuberLoss", Y, Y, multiclass="ovr")
    with pytest.raises(lo.InputError, match="given twice"):
        lo.score("hinge(multiclass=ovr)", Y, P, multiclass="rival")


def test_auc_beside_a_loss_keeps_its_own_forms():
    found = lo.score(["auc", "hinge"], Y, P, multiclass="rival")
    assert found == {"auc": lo.auc(Y, P), "hinge": pytest.approx(lo.multiclass_hinge(Y, P))}


def test_the_form_is_kept_in_specs_pickles_and_streams():
    spec, loss = "SmoothedL1HingeLoss(gamma=0.5, multiclass='ovr')", lo.SmoothedL1HingeLoss(0.5)
    expected = by_loop(loss, SCORES, "ovr")
    running = lo.Accumulator(loss, multiclass="ovr", **RAW)
    for rows in (slice(20), slice(20, None)):
        running = pickle.loads(pickle.dumps(running))
        running.update(Y[rows], SCORES[rows], weights=W[rows])
    assert running.result() == pytest.approx(expected)
    assert lo.score(spec, Y, SCORES, weights=W, **RAW) == pytest.approx(expected)
    assert repr(resolve(spec)) == spec
    assert lo.per_observation(spec, Y, SCORES, weights=W, **RAW).mean() == pytest.approx(expected)


def test_evaluate_and_scorer():
    folds, model = StratifiedKFold(3), LinearSVC(multi_class="crammer_singer", random_state=0)
    theirs = metrics.make_scorer(metrics.hinge_loss, response_method="decision_function")
    expected = cross_val_score(model, SCORES, Y, cv=folds, scoring=theirs)
    how = {"operation": "decision_function", "multiclass": "rival"}
    found = lo.evaluate(model, SCORES, Y, resampling=folds, measure="hinge", **how)
    assert found.per_fold["hinge"] == pytest.approx(expected)
    ours = cross_val_score(model, SCORES, Y, cv=folds, scoring=lo.scorer("hinge", **how))
    assert ours == pytest.approx(-expected)


def test_a_sum_over_the_classes_leaves_the_range_of_a_bounded_loss():
    spec, wrong = "ZeroOneLoss(multiclass=ovr)", -3 * SCORES
    found = lo.interval(spec, Y, wrong, weights=W, method="analytic", **RAW)
    assert found.estimate == pytest.approx(by_loop(lo.ZeroOneLoss(), wrong, "ovr"))
    assert 1 < found.low < found.estimate < found.high
    assert lo.info(spec).range == (0, math.inf)
    assert lo.info("ZeroOneLoss(multiclass=rival)").range == (0, 1)
