"""The HTML page of an evaluation or a leaderboard, in Chromium."""

import os
import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from sklearn.datasets import load_diabetes, load_wine
from sklearn.linear_model import BayesianRidge, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB

import lossary as lo

MARKUP = '</title></text><script>window.ran=1</script><img src=x onerror="window.ran=1">'
X, Y = load_diabetes(return_X_y=True)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        give_up = pytest.fail if os.environ.get("LOSSARY_REQUIRE_BROWSER") == "1" else pytest.skip
        give_up("The browser tests need `chromium` on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )


@pytest.fixture
def show(browser, tmp_path):
    """Open a result's page, offline. The test fails on any error or further request."""
    context, path, faults = browser.new_context(offline=True), tmp_path / "page.html", []

    def show(result, **options):
        assert result.to_html(path, **options) is None
        page = context.new_page()
        page.on("console", lambda line: faults.append(line.text))
        page.on("request", lambda sent: sent.url == path.as_uri() or faults.append(sent.url))
        page.goto(path.as_uri())
        return page

    yield show
    context.close()
    assert faults == []


def cells(page, section, line):
    return page.locator(f"#{section} tbody tr").nth(line).locator("td").all_inner_texts()


def titles(page, section):
    return [each.get_attribute("aria-label") for each in page.locator(f"#{section} svg").all()]


def test_a_regression_page_has_the_evaluation_s_numbers(show):
    weights = np.repeat([3, 1], 221)
    e = lo.evaluate(Ridge(), X, Y, measure=["mae", "r2"], weights=weights)
    page, limits = show(e), e.interval("mae")
    assert cells(page, "results", 0)[1:4] == [
        f"{x:.4g}" for x in (limits.estimate, limits.low, limits.high)
    ]
    assert cells(page, "folds", 0)[:5] == ["1", "368", "74", "222", f"{e.per_fold['mae'][0]:.4g}"]
    assert cells(page, "worst-rows", 0)[0] == str(e.worst(1)["position"][0])
    assert cells(page, "segments", 0)[:2] == ["up to 87", str((Y <= 87).sum())]
    assert "as precise as 354 rows" in page.inner_text("#weights")  # 884² / 2210
    assert lo.mae.about.meaning in page.inner_text("#measures")
    assert len(titles(page, "curves")) == 2
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_users_text_stays_text(show):
    y = np.where(Y > 140, MARKUP, "b")
    models = {MARKUP: LogisticRegression(), "other": GaussianNB()}
    board = lo.leaderboard(models, X, y, measure={MARKUP: "brier"}, positive=MARKUP)
    page = show(board, by={MARKUP: y}, title=MARKUP)
    assert page.title() == page.inner_text("h1") == MARKUP
    assert page.locator("script, img").count() == 0
    assert titles(page, "curves")[0] == f"ROC curve for the class {MARKUP}"
    assert page.locator("#curves svg").first.locator("polyline").count() == 3 + 1
    assert page.inner_text(".verdict") == repr(board).splitlines()[-1]
    assert MARKUP in cells(page, "segments", 0)


def test_several_classes_each_have_a_curve(show):
    X, y = load_wine(return_X_y=True)
    page = show(lo.evaluate(GaussianNB(), X, y, resampling=lo.Holdout(0.5, rng=0)))
    assert page.locator("#curves svg").first.locator("polyline").count() == 3
    assert page.locator("#folds").count() == 0
    assert "bootstrap" in page.inner_text("#results")


def test_values_that_are_not_finite_are_explained(show):
    with pytest.warns(lo.LossaryWarning):
        board = lo.leaderboard({"a": Ridge(), "b": Ridge(-1)}, X, Y - 151, measure=["mape", "mae"])
    page = show(board)
    assert "mape has no finite value" in page.inner_text("#results")
    assert "b failed" in page.inner_text("#results")


def test_a_page_does_not_grow_with_the_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50_000, 1))
    e = lo.evaluate(GaussianNB(), X, X[:, 0] > rng.normal(size=50_000), resampling=2)
    assert len(e.to_html()) < 100_000


def test_given_predictions_have_a_page_with_their_worst_rows(show):
    y, p = np.tile([0, 0, 1, 1], 20), np.tile([0.1, 0.6, 0.3, 0.9], 20)
    p[5] = 0.99
    page = show(lo.Evaluation.of_predictions(["auc", "recall"], y, p))
    assert cells(page, "confusion-matrix", 1) == ["1", "20", "20"]
    assert cells(page, "worst-rows", 0) == ["5", "0", "0.99", "4.605"]  # by log_loss: -ln(0.01)
    assert len(titles(page, "curves")) == 4


def test_a_backtest_s_page_has_its_horizons_and_series(show):
    options = {"groups": np.arange(442) // 2, "series": ["a", "b"] * 221, "measure": "mase"}
    e = lo.evaluate(Ridge(), X, Y, resampling=lo.TimeSeriesCV(horizon=3), **options)
    page = show(e)
    assert titles(page, "segments") == ["mase at each horizon"]
    assert cells(page, "segments", 2)[::3] == ["3", f"{e.by_horizon()['value'][2]:.4g}"]
    assert cells(page, "segments", 4)[0] == "b"


def test_distributions_have_their_pit_histogram(show):
    page = show(lo.leaderboard([BayesianRidge()], X, Y, measure="crps", resampling=3))
    assert ["PIT" in title for title in titles(page, "curves")] == [True]
