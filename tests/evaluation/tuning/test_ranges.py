"""Which values ranges and searches give a model."""

import numpy as np
import pytest
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Lasso, Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from xgboost import XGBRegressor

import lossary as lo


def history(spy, ranges, tuning):
    tuned = lo.TunedModel(spy.model, range=ranges, tuning=tuning, resampling=lo.Holdout())
    return tuned.fit(spy.X(4), [1.0, 2, 3, 4]).history_


@pytest.mark.parametrize(
    ("given", "resolution", "expected"),
    [
        (lo.Range("level", 0.1, 0.5), 5, [0.1, 0.2, 0.3, 0.4, 0.5]),
        (lo.Range("level", 0.01, 10, scale="log"), 4, [0.01, 0.1, 1.0, 10.0]),
        (lo.Range("level", 0, 1), 3, [0.0, 0.5, 1.0]),
        (lo.Range("level", 0, 2, scale="integer"), 30, [0, 1, 2]),
        (lo.Range("depth", 1, 4), 30, [1, 2, 3, 4]),
        (lo.Range("depth", 1.0, 2), 3, [1.0, 1.5, 2.0]),
        (lo.Range("depth", 1, 1000, scale="log"), 4, [1, 10, 100, 1000]),
        (lo.Range("random_state", np.int64(1), np.int64(5)), 3, [1, 3, 5]),
        (lo.Range("depth", values=np.array([3, 1, 2])), 2, [3, 1, 2]),
        (lo.Range("depth", values=[None, "all", (1, 2)]), 2, [None, "all", (1, 2)]),
    ],
)
def test_a_grid_gives_these_values_with_these_types(spy, given, resolution, expected):
    values = history(spy, given, lo.Grid(resolution))[given.name]
    assert repr(values) == repr(expected)
    assert [getattr(fit.model, given.name) for fit in spy.fits[:-1]] == expected


def test_a_float_default_keeps_floats_though_the_model_was_given_an_int(diabetes):
    model, alphas = make_pipeline(Ridge(alpha=1)), lo.Range("ridge__alpha", 1, 2)
    curve = lo.learning_curve(model, *diabetes, range=alphas, resolution=3)
    assert curve.parameter_values == [1, 1.5, 2]


CATBOOST = CatBoostRegressor(1, verbose=0, thread_count=1, allow_writing_files=False)
XGBOOST = XGBRegressor(n_estimators=1, n_jobs=1)


@pytest.mark.parametrize(
    ("model", "name", "upper", "expected"),
    [
        (XGBOOST, "reg_lambda", 1, [0.0, 0.5, 1.0]),
        (XGBOOST, "gamma", 3, [0.0, 1.5, 3.0]),
        (XGBOOST, "min_child_weight", 3, [0.0, 1.5, 3.0]),
        (XGBOOST, "max_depth", 1, [0, 1]),
        (lo.Booster(XGBOOST, loss="l2"), "estimator__reg_alpha", 3, [0.0, 1.5, 3.0]),
        (LGBMRegressor(n_estimators=1, verbose=-1), "reg_lambda", 1, [0.0, 0.5, 1.0]),
        (CATBOOST, "l2_leaf_reg", 3, [0.0, 1.5, 3.0]),
        (CATBOOST, "depth", 3, [0, 2, 3]),
        (make_pipeline(SVR()), "svr__gamma", 1, [0.0, 0.5, 1.0]),
        (DummyRegressor(strategy="constant"), "constant", 3, [0, 2, 3]),
    ],
)
def test_a_parameter_without_a_default_is_known_to_take_fractions(
    diabetes, model, name, upper, expected
):
    curve = lo.learning_curve(model, *diabetes, range=lo.Range(name, 0, upper), resolution=3)
    assert repr(curve.parameter_values) == repr(expected)


def test_a_grid_has_every_combination(spy):
    found = history(spy, [lo.Range("level", 0, 1), lo.Range("depth", values=[5, 6, 7])], lo.Grid(2))
    pairs = list(zip(found["level"], found["depth"], strict=True))
    assert pairs == [(0, 5), (0, 6), (0, 7), (1, 5), (1, 6), (1, 7)]


def test_random_draws_are_uniform_on_the_scale(spy):
    ranges = [lo.Range("level", 1e-4, 1, scale="log"), lo.Range("depth", 1, 4)]
    found = history(spy, ranges, lo.RandomSearch(600, rng=0))
    decades, _ = np.histogram(found["level"], [1e-4, 1e-3, 1e-2, 1e-1, 1])
    assert decades.sum() == 600
    assert decades == pytest.approx([150] * 4, abs=35)
    assert np.bincount(found["depth"]) == pytest.approx([0, *[150] * 4], abs=35)


def test_a_random_search_follows_its_seed_and_tries_nothing_twice(spy):
    levels = lo.Range("level", 0, 1)
    a, b, c = (history(spy, levels, lo.RandomSearch(5, rng=seed))["level"] for seed in (1, 1, 2))
    assert a == b != c
    listed = history(spy, lo.Range("depth", values=[1, 1.0, [1]]), lo.RandomSearch(50, rng=0))
    assert sorted(map(repr, listed["depth"])) == ["1", "1.0", "[1]"]


def test_a_step_is_swapped_before_its_parameters_are_set(diabetes):
    steps = [Ridge(), Lasso()]
    ranges = [lo.Range("last__alpha", values=[0.02]), lo.Range("last", values=steps)]
    tuned = lo.TunedModel(Pipeline([("last", "passthrough")]), range=ranges).fit(*diabetes)
    expected = [lo.evaluate(kind(0.02), *diabetes).measurement["rms"] for kind in (Ridge, Lasso)]
    assert tuned.history_["value"] == pytest.approx(expected)
    assert [(step.alpha, hasattr(step, "coef_")) for step in steps] == [(1, False)] * 2


def test_a_model_without_get_params_is_tuned_by_its_attributes():
    class Plain:
        def __init__(self):
            self.level = 0.0

        def fit(self, X, y):
            pass

        def predict(self, X):
            return [self.level] * len(X)

    tuned = lo.TunedModel(Plain(), range=lo.Range("level", 0, 9), resampling=2)
    assert tuned.fit(range(4), [3.0] * 4).predict([0]) == [3]


@pytest.mark.parametrize(
    ("model", "name", "message"),
    [
        (Ridge(), "alhpa", "Ridge has no parameter 'alhpa'. Did you mean 'alpha'"),
        (make_pipeline(StandardScaler(), Ridge()), "alpha", r"mean 'ridge__alpha'\?"),
        (make_pipeline(StandardScaler(), Ridge()), "ridge.alpha", r"mean 'ridge__alpha'\?"),
        (RandomForestRegressor(), "zzz", "It has 'bootstrap', "),
    ],
)
def test_a_misspelt_parameter_gets_suggestions(diabetes, model, name, message):
    with pytest.raises(lo.InputError, match=message):
        lo.learning_curve(model, *diabetes, range=lo.Range(name, 1, 2))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: lo.Range(Ridge(), 0, 1), "starts with a parameter's name"),
        (lambda: lo.Range("a", 1), "finite numbers"),
        (lambda: lo.Range("a", 1, np.inf), "finite numbers"),
        (lambda: lo.Range("a", [1, 2]), "a list as values="),
        (lambda: lo.Range("a", 2, 1), "lower < upper"),
        (lambda: lo.Range("a", 0, 1, scale="log"), "above 0"),
        (lambda: lo.Range("a", 0.5, 3, scale="integer"), "whole numbers"),
        (lambda: lo.Range("a", 0, 1, scale="sqrt"), "scale must be"),
        (lambda: lo.Range("a", 0, 1, values=[1]), "not both"),
        (lambda: lo.Range("a", values=[]), "must list"),
        (lambda: lo.Range("a", values="rbf"), "must list"),
        (lambda: lo.Range("a", values=[None, 2], simpler="lower"), "'first' or 'last', not"),
        (lambda: lo.Range("a", 0, 1, simpler="first"), "'lower' or 'higher', not"),
        (lambda: lo.Grid(1), "whole number from 2"),
        (lambda: lo.Grid(10**12), "limit is 10,000"),
        (lambda: lo.RandomSearch(10_001), "limit is 10,000"),
        (lambda: lo.RandomSearch(rng="seed"), "rng must be"),
    ],
)
def test_bad_ranges_and_searches_are_refused_when_made(make, message):
    with pytest.raises(lo.InputError, match=message):
        make()
