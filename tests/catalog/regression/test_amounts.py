"""Rates and amounts, and the measures from yardstick, against loops and peers."""

import itertools
import json
import math
import pickle

import catboost.utils
import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from scores.categorical import BinaryContingencyManager
from sklearn import metrics
from xarray import DataArray

import lossary as lo
from lossary._cli import main

RNG = np.random.default_rng(3)
EXPOSURE = RNG.integers(1, 5, 80)
PREDICTED = RNG.gamma(2, 1, 80).round(0) + 0.5
RATE = RNG.poisson(PREDICTED * EXPOSURE) / EXPOSURE
Y, P = RATE.repeat(EXPOSURE) + 1, PREDICTED.repeat(EXPOSURE) + 1
EVENT = (RNG.random(80) < PREDICTED / 7).astype(int)


def area_in_order(y, w):
    x, share = (np.append(0, np.cumsum(each)) / sum(each) for each in (w, w * y))
    return 0.5 - np.trapezoid(share, x)


def test_tied_predictions_give_the_mean_gini_over_their_orders():
    y, w, pred = np.array([0, 3, 1, 0, 7.0]), np.array([1, 2, 0.5, 3, 1]), np.array([1, 1, 2, 1, 2])
    orders = [
        list(o) for o in itertools.permutations(range(5)) if (np.diff(pred[list(o)]) >= 0).all()
    ]
    areas, best = [area_in_order(y[o], w[o]) for o in orders], np.argsort(y)
    expected = np.mean(areas) / area_in_order(y[best], w[best])
    assert lo.normalized_gini(y, pred, weights=w) == pytest.approx(expected)
    assert lo.normalized_gini(y, 0 * pred, weights=w) == 0


def test_the_gini_of_two_values_is_that_of_a_classifier():
    expected = 2 * metrics.roc_auc_score(EVENT, PREDICTED, sample_weight=EXPOSURE) - 1
    assert lo.normalized_gini(EVENT, PREDICTED, weights=EXPOSURE) == pytest.approx(expected)
    theirs = catboost.utils.eval_metric(EVENT, PREDICTED, "NormalizedGini", weight=EXPOSURE)
    assert theirs == pytest.approx([expected])


def ideality(y, p):
    sizes = abs(y - p)[y < p].mean(), abs(y - p)[y >= p].mean()
    return np.corrcoef(y, p)[0, 1] * min(sizes) / max(sizes)


RMS = metrics.root_mean_squared_error(Y, P)
QUARTILES = np.quantile(Y, [0.25, 0.75], method="averaged_inverted_cdf")


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("actual_to_expected", Y.sum() / P.sum()),
        ("mpe", np.mean(1 - P / Y)),
        ("rpd", Y.std() / RMS),
        ("rpiq", np.ptp(QUARTILES) / RMS),
        ("iic", ideality(Y, P)),
        ("rmse_relative", RMS / np.ptp(Y)),
        ("rmse_relative(mean)", RMS / Y.mean()),
        ("rmse_relative(std)", RMS / Y.std()),
    ],
)
def test_a_weighted_value_is_the_formula_on_repeated_rows(spec, expected):
    assert lo.score(spec, RATE + 1, PREDICTED + 1, weights=EXPOSURE) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("spec", "y", "pred", "why"),
    [
        ("normalized_gini", [2, 2], [1, 3], "constant"),
        ("actual_to_expected", [1, 2], [0, 0], "adds up to 0"),
        ("mpe", [0, 1], [1, 1], "a 0 to divide by"),
        ("rpd", [2, 2], [2, 2], "no error"),
        ("rmse_relative", [2, 2], [1, 3], "constant"),
        ("rmse_relative(mean)", [-1, 1], [1, 3], "mean of y_true is 0"),
        ("iic", [1, 2, 3], [2, 3, 5], "one side"),
        ("sedi", [1, 1, 0, 0], [1, 0, 0, 0], "is empty"),
    ],
)
def test_a_measure_without_a_value_says_why(spec, y, pred, why):
    with pytest.warns(lo.UndefinedMeasureWarning, match=why):
        assert math.isnan(lo.score(spec, y, pred))


def test_the_measures_of_labels():
    said = (PREDICTED > 2).astype(int)
    table = BinaryContingencyManager(*(DataArray(x.repeat(EXPOSURE)) for x in (said, EVENT)))
    found = lo.score(["sedi", "roc_dist"], EVENT, said, weights=EXPOSURE)
    assert found["sedi"] == pytest.approx(float(table.symmetric_extremal_dependence_index()))
    assert type(found["sedi"]) is float
    corner = math.dist([table.false_alarm_rate(), table.hit_rate()], [0, 1])
    assert found["roc_dist"] == pytest.approx(corner)
    assert (lo.sedi([0, 1], [0, 1]), lo.sedi([0, 1], [1, 0])) == (1, -1)


def test_the_trapezoidal_area_is_scikit_learns():
    precisions, recalls, _ = metrics.precision_recall_curve(
        EVENT, PREDICTED, sample_weight=EXPOSURE
    )
    expected = metrics.auc(recalls, precisions)
    assert lo.pr_auc(EVENT, PREDICTED, weights=EXPOSURE) == pytest.approx(expected)


def test_costs_are_charged_by_probability_and_matched_by_name():
    costs = {"c": {"a": 1, "b": 1}, "a": {"b": 5, "c": 10}, "b": {"a": 2, "c": 3}}
    table = {"c": [0.4, 0.5], "b": [0.3, 0.25], "a": [0.3, 0.25]}
    assert lo.per_observation("classification_cost", ["a", "b"], table, costs=costs).tolist() == [
        5.5,
        2,
    ]
    assert lo.classification_cost([1, 0], [0.75, 0.5], costs=[[0, 1], [8, 0]]) == 1.25
    assert lo.classification_cost([1, 0], [0.75, 0.5]) == 0.375


@pytest.mark.parametrize(("curve", "sign"), [(lo.lorenz_curve, -1), (lo.gain_curve, 1)])
def test_each_point_holds_the_rows_up_to_its_threshold(curve, sign):
    found = curve(RATE, PREDICTED, weights=EXPOSURE)
    fractions, shares, thresholds = pickle.loads(pickle.dumps(found))
    taken = sign * thresholds[:, None] <= sign * PREDICTED
    assert fractions == pytest.approx(taken @ EXPOSURE / EXPOSURE.sum())
    assert shares == pytest.approx(taken @ (EXPOSURE * RATE) / (EXPOSURE @ RATE))
    best = np.argsort(RATE)
    area = sign * (np.trapezoid(shares, fractions) - 0.5)
    assert found.normalized_gini == pytest.approx(area / area_in_order(RATE[best], EXPOSURE[best]))
    assert len(found.plot(Figure().subplots()).lines) == 3


def test_calibration_of_amounts_has_bins_of_equal_weight_or_width():
    y, pred, w = [0.5, 2, 1, 30], [1, 2, 3, 20], [1, 1, 1, 1]
    assert [x.tolist() for x in lo.calibration_curve(y, pred, weights=w, bins=2)] == [
        [1.5, 11.5],
        [1.25, 15.5],
        [2, 2],
    ]
    wide = lo.calibration_curve(y, pred, weights=[2, 1, 1, 4], bins=2, strategy="uniform")
    assert (wide.predicted.tolist(), wide.observed.tolist()) == ([1.75, 20], [1, 30])


def test_whole_numbers_are_amounts_only_when_that_is_said():
    counts, pred = [0, 1, 3], [0.1, 0.2, 0.9]
    assert lo.gain_curve(counts, pred, prediction="point").gains.tolist() == [0, 0.75, 1, 1]
    with pytest.raises(lo.InputError, match='prediction="point"'):
        lo.gain_curve(counts, pred)
    with pytest.raises(lo.InputError, match="not a class label"):
        lo.gain_curve([0.5, 1], [1, 2], positive=1)


def test_a_lorenz_curve_needs_one_target_with_a_total():
    with pytest.raises(lo.InputError, match="at least 0"):
        lo.lorenz_curve([-1, 2], [1, 2])
    with pytest.raises(lo.InputError, match="one target"):
        lo.lorenz_curve([[1, 2]], [[1, 2]])
    with pytest.warns(lo.UndefinedMeasureWarning, match="0 in every row"):
        assert np.isnan(lo.lorenz_curve([0, 0], [1, 2]).shares).all()


@pytest.mark.parametrize("kind", ["lorenz", "gain", "calibration"])
def test_a_file_gives_the_same_curve(kind, tmp_path, capsys):
    frame = pl.DataFrame({"y": RATE, "p": PREDICTED, "w": EXPOSURE})
    frame.write_csv(path := tmp_path / "rows.csv")
    curve = getattr(lo, f"{kind}_curve")
    expected = [*curve(RATE, PREDICTED, weights=EXPOSURE)][1]
    assert [*curve("y", "p", weights="w", data=frame.lazy())][1] == pytest.approx(expected)
    flags = "--target y --pred p --weights w --json"
    assert main(["curve", kind, str(path), *flags.split()]) == 0
    (result,) = json.loads(capsys.readouterr().out)["results"]
    column = {"lorenz": "share", "gain": "gain", "calibration": "observed"}[kind]
    assert result[column] == pytest.approx(expected)
