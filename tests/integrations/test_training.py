"""What the trained models are worth."""

import numpy as np
import pytest

import lossary as lo
from lossary.catalog.registry.names import definitions
from lossary.catalog.registry.specs import example_of

FLAT = [lo.ZeroOneLoss(), lo.PerceptronLoss(), lo.MisclassLoss()]
LOSSES = [example_of(each).loss for each in definitions() if isinstance(each, type)]
LOSSES = [loss for loss in LOSSES if loss not in FLAT and loss != lo.PeriodicLoss()]
LOSSES += [lo.QuantileLoss(0.9), lo.LPDistLoss(3), lo.ExpectileLoss(0.1)]


class Relative(lo.Loss):
    """With neither traits nor a second derivative."""

    def row_value(self, y, yhat):
        return abs(yhat / y - 1)

    def row_deriv(self, y, yhat):
        return np.sign(yhat - y) / y


@pytest.mark.parametrize("loss", [*LOSSES, Relative()], ids=repr)
def test_every_loss_beats_the_best_constant_on_held_out_rows(trees, loss, diabetes, cancer):
    if loss.reads == "point":
        X, y, X_test, y_test = diabetes
        y, y_test = y / 77, y_test / 77
        predicted = lo.Booster(trees(), loss=loss).fit(X, y).predict(X_test)
        measure = "poisson_deviance" if loss.link == "log" else loss
        constants, options = np.linspace(0.3, 4.5, 85), {}
    else:
        X, y, X_test, y_test = cancer
        model = lo.Booster(trees("Classifier"), loss=loss).fit(X, y)
        raw = loss.reads == "score"
        predicted = model.decision_function(X_test) if raw else model.predict_proba(X_test)
        constants = np.linspace(-3, 3, 61) if raw else np.linspace(0.01, 0.99, 50)
        measure, options = loss, {"prediction": "score"} if raw else {}
    best = min(lo.score(measure, y_test, np.full(len(y_test), c), **options) for c in constants)
    assert lo.score(measure, y_test, predicted, **options) < 0.9 * best


@pytest.mark.parametrize("scale", [1e-4, 1, 1e6])
@pytest.mark.parametrize("loss", ["LogCoshLoss", "l1", "huber"])
def test_robust_losses_train_on_any_scale(trees, loss, scale, diabetes):
    X, y, X_test, y_test = diabetes
    predicted = lo.Booster(trees(), loss=loss).fit(X, y * scale).predict(X_test) / scale
    assert abs(predicted - y_test).mean() < 0.85 * abs(np.median(y) - y_test).mean()


def test_l2_matches_the_built_in_objective(trees, diabetes, weights):
    X, y, X_test, _ = diabetes
    w = weights(y) + 1
    ours = lo.Booster(trees(reg_lambda=2), loss="l2").fit(X, y, w)
    theirs = trees(reg_lambda=2).fit(X, y, sample_weight=w)
    assert ours.predict(X_test) == pytest.approx(theirs.predict(X_test), rel=1e-4)


@pytest.mark.parametrize("loss", ["LogitMarginLoss", "CrossEntropyLoss"])
@pytest.mark.parametrize("kind", ["Classifier", "Regressor"])
def test_logistic_matches_the_built_in_objective(trees, loss, kind, cancer, weights):
    X, y, *_ = cancer
    w = weights(y) + 1
    ours = lo.Booster(trees(kind), loss=loss).fit(X, y, w)
    theirs = trees("Classifier").fit(X, y, sample_weight=w)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=1e-4)


def test_weights_reach_the_objective(trees):
    stump = trees(n_estimators=1, learning_rate=1, reg_lambda=0)
    X = np.array([[0], [0], [1], [1]])
    model = lo.Booster(stump, loss=lo.L2DistLoss()).fit(X, [0, 8, 10, 20], [3, 1, 1, 4])
    assert model.predict(X) == pytest.approx([2, 2, 18, 18], abs=1e-5)


@pytest.mark.parametrize(
    ("loss", "y", "best"),
    [
        ("l2", [0, 8, 10], 3.6),
        ("l1", [0, 8, 10], 0),
        ("QuantileLoss(0.7)", [0, 8, 10], 8),
        ("PoissonLoss", [0, 8, 10], np.log(3.6)),
        ("LinexLoss", [0, 1, 2], -np.log((3 + np.exp(-1) + np.exp(-2)) / 5)),
        ("TukeyLoss(1)", [50, 8, 10], 50),
        ("LogitMarginLoss", [0, 1, 1], np.log(2 / 3)),
        ("ExpLoss", [-1, 1, 1], np.log(2 / 3) / 2),
        ("SigmoidLoss", [0, 1, 1], 0),
    ],
)
def test_start_is_the_best_constant(loss, y, best):
    assert lo.Objective(loss).start(y, weights=[3, 1, 1]) == pytest.approx(best, abs=1e-7)


def test_a_quantile_covers_its_share(trees):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(6000, 1))
    y = 10 * X[:, 0] + rng.normal(size=6000)
    model = lo.Booster(trees(n_estimators=150), loss="QuantileLoss(0.9)").fit(X[::2], y[::2])
    assert np.mean(y[1::2] <= model.predict(X[1::2])) == pytest.approx(0.9, abs=0.025)


@pytest.mark.parametrize("loss", [*FLAT, lo.WeightedMarginLoss(lo.ExpLoss(), 1)], ids=repr)
def test_a_loss_with_nothing_to_follow_is_refused(loss):
    with pytest.raises(lo.InputError, match=r"cannot train on .*slope"):
        lo.Objective(loss)


def test_a_loss_needs_a_derivative_and_a_measure_is_no_loss():
    class Quartic(lo.DistanceLoss):
        def at(self, r):
            return r**4

    with pytest.raises(lo.InputError, match="deriv_at"):
        lo.Objective(Quartic())
    with pytest.raises(lo.InputError, match="auc is a measure"):
        lo.Objective("auc")


def test_an_overflow_is_an_error_and_a_constant_model_a_warning(trees, diabetes):
    X, y, *_ = diabetes
    with pytest.raises(lo.InputError, match="Rescale"):
        lo.Booster(trees(), loss="LinexLoss").fit(X, y * 1e4)
    with pytest.warns(lo.LossaryWarning, match="predicts a constant"):
        lo.Booster(trees(), loss="L1EpsilonInsLoss(1000)").fit(X, y)
