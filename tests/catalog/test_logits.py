"""prediction="logit" gives what the probabilities give, and holds where they round to 0 or 1."""

import math
import pickle

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, log_softmax, softmax
from sklearn.linear_model import LogisticRegression

import lossary as lo
from lossary.adapters import to_margins

RNG = np.random.default_rng(3)
W = RNG.integers(0, 4, 60)
LOGIT = {"prediction": "logit"}
ANY = ["log_loss", "d2_log_loss", "brier", "spherical_score", "calibration_error", "accuracy"]
ANY += ["auc", "auc(multiclass=ovo)", "top_k_accuracy(1)"]
MARGINS = ["multiclass_hinge", *(f"hinge(multiclass={each})" for each in ("rival", "ovr"))]


def sample(width):
    y = RNG.permutation(np.arange(60) % max(width, 2))
    if width == 1:
        logits = RNG.normal(size=60) + y
        return y, logits, expit(logits)
    # A number added to a whole row must change nothing.
    logits = RNG.normal(size=(60, width)) + np.eye(width)[y] + 5 * RNG.normal(size=(60, 1))
    return y, logits, softmax(logits, axis=1)


@pytest.mark.parametrize("width", [1, 2, 4])
def test_every_measure_has_the_value_that_it_has_on_the_probabilities(width):
    y, logits, p = sample(width)
    asked = ANY + MARGINS + ["L2HingeLoss", "CrossEntropyLoss", "f1"] * (width < 3)
    asked += ["average_precision(average=micro)"] * (width > 1)
    expected = lo.score(asked, y, p, weights=W, link="logit")
    assert lo.score(asked, y, logits, weights=W, **LOGIT) == pytest.approx(expected, rel=1e-9)
    running = lo.Accumulator(asked, **LOGIT)
    for rows in (slice(25), slice(25, None)):
        running = pickle.loads(pickle.dumps(running))
        running.update(y[rows], logits[rows], weights=W[rows])
    assert running.result() == pytest.approx(expected, rel=1e-9)


@pytest.mark.filterwarnings("ignore:.* is infinite")
@pytest.mark.parametrize("measure", ["log_loss", "CrossEntropyLoss", "LogitMarginLoss"])
@pytest.mark.parametrize(
    ("logit", "loss"), [(800, 800), (-40, math.exp(-40)), (math.inf, math.inf), (-math.inf, 0)]
)
def test_the_tails_are_exact(measure, logit, loss):
    for logits in ([logit], [[0, logit]]):
        found = lo.score(measure, [0], logits, classes=[0, 1], **LOGIT)
        assert found == pytest.approx(loss, rel=1e-12, abs=0)


def test_a_table_far_in_the_tails():
    y, logits, _ = sample(4)
    expected = -log_softmax(900 * logits, axis=1)[np.arange(60), y]
    assert lo.log_loss(y, 900 * logits, **LOGIT) == pytest.approx(expected.mean(), rel=1e-12)
    clipped = np.minimum(expected, math.log(100)).mean()
    assert lo.log_loss(y, 900 * logits, clip=0.01, **LOGIT) == pytest.approx(clipped)


def test_ranks_survive_where_probabilities_tie_at_one():
    assert lo.auc([0, 1, 0, 1], [50, 60, 800, 900], **LOGIT) == 0.75
    table = [[900, 0, 0], [800, 0, 0], [0, 900, 0], [0, 0, 900]]
    assert lo.auc([0, 1, 1, 2], table, average="per_class", **LOGIT) == {0: 1, 1: 1, 2: 1}


def test_soft_labels_stay_in_log_space():
    twice = 2 * lo.CrossEntropyLoss()
    assert lo.score(twice, [0.25, 0.5], [800, 0], **LOGIT) == pytest.approx(600 + math.log(2))


def test_a_loss_or_a_function_of_ones_own():
    class Squared(lo.CrossEntropyLoss):
        def row_value(self, y, yhat):
            return (y - yhat) ** 2

    y, logits, p = sample(2)
    assert lo.score(Squared(), y, logits, **LOGIT) == pytest.approx(lo.brier(y, p))
    for prediction, expected in (("probability", p[:, 1]), ("logit", np.diff(logits))):
        mean = lo.measure(lambda y, pred: pred.mean(), prediction=prediction)
        assert mean(y, logits, **LOGIT) == pytest.approx(expected.mean())


def test_a_masked_class_has_no_probability():
    table = [[0, 0, -math.inf], [-math.inf, 5, -math.inf], [0, 1, math.inf]]
    found = lo.score(["log_loss", "brier", "auc"], [0, 1, 2], table, **LOGIT)
    assert found == pytest.approx({"log_loss": math.log(2) / 3, "brier": 0.25 / 3, "auc": 1})


def test_a_threshold_is_a_probability_in_measures_and_curves():
    y, logits, p = sample(1)
    assert lo.f1(y, logits, threshold=0.7, **LOGIT) == lo.f1(y, p, threshold=0.7)
    for curve in (lo.roc_curve, lambda *data, **how: lo.threshold_curve("f1", *data, **how)):
        assert curve(y, logits, **LOGIT).thresholds == pytest.approx(curve(y, p).thresholds)


@pytest.mark.parametrize("measure", ["log_loss", "brier", "auc"])
def test_rows_without_an_answer(measure):
    good = [[1, 0], [0, 2]]
    for row in ([math.inf, math.inf], [-math.inf, -math.inf]):
        with pytest.raises(lo.InputError, match="position 2 give no probabilities"):
            lo.score(measure, [0, 1, 1], [*good, row], missing="drop", **LOGIT)
    with pytest.raises(lo.InputError, match="missing"):
        lo.score(measure, [0, 1, 1], [*good, [0, None]], **LOGIT)
    with pytest.warns(UserWarning, match="1 "):
        found = lo.score(measure, [0, 1, 1], [*good, [0, None]], missing="drop", **LOGIT)
    assert found == lo.score(measure, [0, 1], good, **LOGIT)


@pytest.mark.parametrize(
    ("measure", "options", "message"),
    [
        ("mae", LOGIT, "holds logits"),
        ("PoissonLoss", LOGIT, "holds logits"),
        ("f1", {"threshold": 0, **LOGIT}, "threshold=0.5"),
        ("f1", {"threshold": 2, **LOGIT}, "is a probability"),
        ("hinge", {"link": "logit", **LOGIT}, 'prediction="logit" has none'),
        ("log_loss", {"prediction": "score"}, 'If they are logits, pass prediction="logit"'),
        ("log_loss", {}, 'if they are logits, prediction="logit"'),
    ],
)
def test_what_is_refused(measure, options, message):
    with pytest.raises(lo.InputError, match=message):
        lo.score(measure, [0, 1], [-1.5, 2], **options)


def test_files_groups_and_intervals(tmp_path):
    y, logits, p = sample(3)
    names = np.array(["a", "b", "c"])
    columns = {"y": names[y], "g": np.arange(60) % 2, "w": W}
    pl.DataFrame(columns | dict(zip(names, logits.T, strict=True))).write_csv(tmp_path / "a.csv")
    asked, order = ["log_loss", "brier", "auc"], ["c", "a", "b"]
    found = lo.report(asked, "y", order, weights="w", by="g", data=tmp_path / "a.csv", **LOGIT)
    assert found["value"] == pytest.approx(
        lo.report(asked, y, p, weights=W, by=columns["g"])["value"]
    )
    for how in ({"method": "analytic"}, {"rng": 0, "resamples": 200}):
        ours, theirs = (
            lo.interval("log_loss", y, *each[:1], **each[1], **how)
            for each in ((logits, LOGIT), (p, {}))
        )
        assert (ours.low, ours.high) == pytest.approx((theirs.low, theirs.high))


@pytest.mark.parametrize("width", [1, 3])
def test_a_decision_function_that_is_said_to_give_logits(width):
    y, logits, _ = sample(width)
    call = LogisticRegression(), logits.reshape(60, -1), y
    asked = {"measure": ["log_loss", "auc", "brier"], "resampling": 3}
    ours = lo.evaluate(*call, operation="decision_function", **asked, **LOGIT)
    assert ours.measurement == pytest.approx(lo.evaluate(*call, **asked).measurement)
    with pytest.raises(lo.InputError, match='operation="decision_function"'):
        lo.evaluate(*call, **asked, **LOGIT)


def test_to_margins():
    table = np.log([[0.5, 0.3, 0.2]]) + 7
    margins = to_margins([1], table, classes=[0, 1, 2], multiclass="ovr", **LOGIT)
    assert margins[0] == pytest.approx(np.log([1, 3 / 7, 4]))
