"""A user's function or loss works like a built-in one."""

import numpy as np
import pytest
from sklearn import metrics

import lossary as lo

Y, P, W = ["churn", "stay", "churn", "stay"], [0.9, 0.2, 0.6, 0.7], [1, 2, 3, 4]


@pytest.mark.parametrize("per_row", [None, True])
def test_per_row_values_are_weighted_for_the_function(per_row):
    mine = lo.measure(lambda y, p: (p - y) ** 2, prediction="probability", per_row=per_row)
    options = {"weights": W, "positive": "churn"}
    assert mine(Y, P, **options) == pytest.approx(lo.brier(Y, P, **options))
    ours = lo.per_observation("brier", Y, P, **options)
    assert lo.per_observation(mine, Y, P, **options) == pytest.approx(ours)


def test_weights_reach_a_function_that_takes_them():
    mine = lo.measure(metrics.roc_auc_score, prediction="score", direction="maximize")
    assert mine(Y, P, weights=W, positive="churn") == pytest.approx(0.5)
    assert lo.score(metrics.mean_absolute_error, [0, 0, 0], [2, 1, 6], weights=[1, 5, 2]) == 19 / 8


def test_weights_are_never_dropped():
    def worst(y, pred, **ignored):
        return np.abs(pred - y).max()

    assert lo.score([worst], [0, 0], [1, 2]) == {"worst": 2}
    with pytest.raises(lo.InputError, match="worst cannot take weights"):
        lo.score(worst, [0, 0], [1, 2], weights=[1, 2])


def test_a_function_of_labels_gets_the_labels():
    churners = lo.measure(lambda y, pred: pred == "churn", prediction="label")
    assert churners(Y, P, positive="churn", threshold=0.65) == 0.5


def test_a_function_cannot_change_the_callers_data():
    def careless(y, pred):
        pred -= y
        return pred

    pred = np.array([3.0, 5.0])
    assert lo.score(careless, [1, 1], pred) == 3
    assert pred.tolist() == [3, 5]


def test_a_wrong_shape_is_refused():
    with pytest.raises(lo.InputError, match="one number per row"):
        lo.measure(lambda y, pred: y[:, None] - pred)([1, 2], [1, 2])


def test_a_users_loss():
    class Unhinged(lo.MarginLoss):
        def at(self, a):
            return 1 - a

    assert lo.score([Unhinged()], Y, P, positive="churn") == pytest.approx({"Unhinged": 0.7})


def test_a_function_that_requires_weights_gets_ones_without_them():
    assert lo.score(lambda y, pred, weights: weights @ (pred - y), [0, 0], [1, 2]) == 3


@pytest.mark.parametrize("f1", [metrics.f1_score, lo.measure(metrics.f1_score, prediction="label")])
def test_a_functions_own_positive_class_must_agree(f1):
    with pytest.raises(lo.InputError, match="pos_label"):
        lo.score([f1, "f1"], [0, 1, 1, 0], [0, 1, 0, 0], positive=0)


def test_a_scorer_is_not_a_measure():
    with pytest.raises(lo.InputError, match="scikit-learn scorer"):
        lo.score(metrics.get_scorer("f1"), [0, 1], [0, 1])


def test_keyword_only_arguments_are_parameters():
    def errors(y, p, *, power=2):
        return abs(p - y) ** power

    powered = lo.measure(errors, direction="minimize")
    assert powered([0, 0], [1, 3], weights=[3, 1]) == 3
    assert powered([0, 0], [1, 3], power=3) == lo.score(powered(power=3), [0, 0], [1, 3]) == 14
    with pytest.raises(lo.InputError, match="power"):
        powered(exponent=3)
