"""The survival measures against loops over the rows, against the peers, and under censoring."""

import itertools
import math

import numpy as np
import pytest
from lifelines.utils import concordance_index
from sksurv import metrics as sksurv

import lossary as lo

TIMES = [2, 3.5, 5]


def study(rows, seed, tied=True):
    """A truth, risks, survival curves at TIMES, and weights."""
    rng = np.random.default_rng(seed)
    risk = rng.normal(size=rows)
    event, censoring = rng.exponential(5 * np.exp(-risk)), rng.exponential(9, rows)
    if tied:
        event, censoring, risk = np.ceil(event), np.ceil(censoring), risk.round(1)
    curves = np.exp(-np.outer(np.exp(risk), TIMES) / 5)
    truth = lo.Survival(np.minimum(event, censoring), event <= censoring)
    return truth, risk, curves, rng.lognormal(size=rows)


def uncensored(truth, w, t, inclusive):
    """The reverse Kaplan-Meier curve, one time after another."""
    chance = 1.0
    for u in sorted(set(truth.time)):
        if u < t or (inclusive and u == t):
            lost = w[(truth.time == u) & ~truth.event].sum()
            chance *= 1 - lost / (lost + w[truth.time > u].sum()) if lost else 1
    return chance


def looped_concordance(truth, risk, w, factor):
    right = total = 0.0
    for i in np.flatnonzero(truth.event):
        own = w[i] * factor(truth.time[i])
        for j in range(len(w)):
            if truth.time[j] > truth.time[i] or (
                truth.time[j] == truth.time[i] and not truth.event[j]
            ):
                total += own * w[j]
                right += own * w[j] * (1 if risk[i] > risk[j] else 0.5 * (risk[i] == risk[j]))
    return right / total


def looped_brier(truth, surviving, w, t, followed):
    total = 0.0
    for time, event, s, weight in zip(truth.time, truth.event, surviving, w, strict=True):
        if time > t:
            total += weight * (1 - s) ** 2 / uncensored(*followed, t, True)
        elif event:
            total += weight * s**2 / uncensored(*followed, time, False)
    return total / w.sum()


@pytest.mark.parametrize("tied", [True, False])
@pytest.mark.parametrize("rows", [9, 33, 70])
def test_weighted_values_match_loops(rows, tied):
    truth, risk, curves, w = study(rows, rows, tied)
    given = {"weights": w, "prediction": "risk"}
    assert lo.concordance(truth, risk, **given) == pytest.approx(
        looped_concordance(truth, risk, w, lambda time: 1), rel=1e-12
    )
    other, _, _, other_w = study(200, 1, tied)
    for followed, censoring in (((truth, w), None), ((other, other_w), (other, other_w))):

        def chance(time, followed=followed):
            return uncensored(*followed, time, False)

        uno = looped_concordance(truth, risk, w, lambda time: (time <= 4) / chance(time) ** 2)
        found = lo.uno_concordance(truth, risk, tau=4, censoring=censoring, **given)
        assert found == pytest.approx(uno, rel=1e-12)

        cases = np.flatnonzero(truth.event & (truth.time <= 2))
        pairs = list(itertools.product(cases, np.flatnonzero(truth.time > 2)))
        area = np.average(
            [(risk[i] > risk[j]) + (risk[i] == risk[j]) / 2 for i, j in pairs],
            weights=[w[i] * w[j] / chance(truth.time[i]) for i, j in pairs],
        )
        found = lo.dynamic_auc(truth, risk, time=2, censoring=censoring, **given)
        assert found == pytest.approx(area, rel=1e-12)

        briers = [looped_brier(truth, curves[:, k], w, t, followed) for k, t in enumerate(TIMES)]
        found = lo.survival_brier(truth, curves[:, 0], time=2, weights=w, censoring=censoring)
        assert found == pytest.approx(briers[0], rel=1e-12)
        found = lo.integrated_brier(truth, curves, times=TIMES, weights=w, censoring=censoring)
        assert found == pytest.approx(np.trapezoid(briers, TIMES) / 3, rel=1e-12)


@pytest.mark.parametrize(("rows", "tied"), [(300, True), (20_000, True), (20_000, False)])
def test_harrell_matches_lifelines(rows, tied):
    truth, risk, *_ = study(rows, 0, tied)
    theirs = concordance_index(truth.time, -risk, truth.event)
    assert lo.concordance(truth, risk, prediction="risk") == pytest.approx(theirs, rel=1e-12)
    assert lo.concordance(truth, -risk, prediction="time") == pytest.approx(theirs, rel=1e-12)
    assert lo.concordance(truth, risk, prediction="time") == pytest.approx(1 - theirs, rel=1e-12)


def test_scikit_survival_agrees_where_no_times_tie():
    truth, risk, curves, _ = study(150, 2, tied=False)
    test, train = truth.to_numpy(), study(4000, 3, tied=False)[0].to_numpy()
    given = {"prediction": "risk", "censoring": train}
    pairs = [
        (
            lo.concordance(test, risk, prediction="risk"),
            sksurv.concordance_index_censored(truth.event, truth.time, risk)[0],
        ),
        (
            lo.uno_concordance(test, risk, tau=6, **given),
            sksurv.concordance_index_ipcw(train, test, risk, tau=6)[0],
        ),
        (
            lo.dynamic_auc(test, risk, time=3, **given),
            sksurv.cumulative_dynamic_auc(train, test, risk, [3])[1],
        ),
        (
            lo.survival_brier(test, curves[:, 0], time=2, censoring=train),
            sksurv.brier_score(train, test, curves[:, 0], 2)[1][0],
        ),
        (
            lo.integrated_brier(test, curves, times=TIMES),
            sksurv.integrated_brier_score(test, test, curves, TIMES),
        ),
    ]
    ours, theirs = zip(*pairs, strict=True)
    assert ours == pytest.approx(theirs, rel=1e-10)


@pytest.mark.parametrize("last", [5, 99])
def test_independent_censoring_changes_nothing(last):
    """Every row is crossed with every time of censoring, which its event may tie with."""
    rng = np.random.default_rng(0)
    time, risk = rng.integers(1, 9, 40), rng.integers(0, 6, 40)
    curves = np.exp(-np.outer(risk + 1, TIMES) / 20)
    lost = np.tile([1, 2, 2, 3, 5, last], 40)
    rows = np.arange(40).repeat(6)
    crossed = lo.Survival(np.minimum(time[rows], lost), time[rows] <= lost)
    whole = lo.Survival(time, np.ones(40))
    for spec, pred, kind in [
        ("uno_concordance(tau=5)", risk, "risk"),
        ("dynamic_auc(time=3)", risk, "risk"),
        ("dynamic_auc(time=5)", risk, "risk"),
        (f"integrated_brier(times={TIMES})", curves, None),
    ]:
        expected = lo.score(spec, whole, pred, prediction=kind)
        assert lo.score(spec, crossed, pred[rows], prediction=kind) == pytest.approx(expected)


def test_a_constant_half_has_a_brier_score_of_a_quarter():
    truth, _, _, w = study(60, 4)
    for time in np.unique(truth.time):
        value = lo.survival_brier(truth, np.full(60, 0.5), time=time, weights=w)
        assert value == pytest.approx(0.25, rel=1e-12)


def test_ties_and_ends():
    def harrell(time, event, risk):
        return lo.concordance(lo.Survival(time, event), risk, prediction="risk", undefined=-1)

    assert harrell([1, 1], [1, 0], [2, 1]) == 1
    assert harrell([1, 1], [1, 1], [2, 1]) == harrell([1, 2], [0, 1], [2, 1]) == -1
    assert harrell([1, 2], [1, 1], [1 + 1e-12, 1]) == 1
    assert harrell([1, 2, 3], [1, 1, 1], [math.inf, math.inf, -math.inf]) == pytest.approx(5 / 6)
    truth = lo.Survival([1, 2, 3], [1, 1, 1])
    assert lo.uno_concordance(truth, [3, 1, 2], tau=2, prediction="risk") == pytest.approx(2 / 3)


def test_a_heavy_row_that_is_in_no_pair_costs_no_digits():
    truth, risk, _, w = study(200, 5, tied=False)
    more = lo.Survival(np.append(truth.time, 0), np.append(truth.event, False))
    found = lo.concordance(more, np.append(risk, 0), weights=np.append(w, 1e30), prediction="risk")
    assert found == pytest.approx(lo.concordance(truth, risk, weights=w, prediction="risk"), 1e-12)


@pytest.mark.parametrize(
    ("spec", "censoring", "why"),
    [
        ("survival_brier(time=4)", None, "follow-up ends before"),
        ("dynamic_auc(time=4)", None, "no row lasts beyond"),
        ("dynamic_auc(time=0.5)", None, "no event comes by"),
        ("uno_concordance(tau=0.5)", None, "no event up to tau"),
        ("uno_concordance", lo.Survival([1.5], [0]), "a smaller tau"),
    ],
)
def test_what_the_rows_cannot_tell_is_undefined(spec, censoring, why):
    truth = lo.Survival([1, 2, 3], [1, 1, 0])
    with pytest.warns(lo.UndefinedMeasureWarning, match=why):
        value = lo.score(spec, truth, [0.2, 0.5, 0.9], prediction="survival", censoring=censoring)
    assert math.isnan(value)
