"""Columns named in frames and files, and LazyFrames, give the results of arrays in memory."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics

import lossary as lo

MEASURES = ["auc", "log_loss", "f1"]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr("lossary.catalog.sources.lazy_frames.BATCH_ROWS", 16)
    monkeypatch.setattr("lossary.adapters.files.formats.columnar.BLOCK_ROWS", 16)


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    p, sizes = rng.uniform(0.05, 0.95, 300), ["small", "medium", "large"]
    columns = {"y": np.where(rng.random(300) < p, "churn", "stay"), "p": p, "q": 1 - p}
    size = pl.Series(rng.choice(sizes, 300), dtype=pl.Enum(sizes))
    others = {"w": rng.random(300), "size": size, "year": rng.choice([9, 10], 300)}
    return pl.DataFrame(columns | others).sort("y", "year", descending=True)


@pytest.fixture(params=["lazy", "polars", "pandas", "arrow", "dict", "parquet", "csv"])
def data(request, frame, tmp_path):
    if request.param in ("parquet", "csv"):
        getattr(frame, f"write_{request.param}")(tmp_path / "rows")
        return tmp_path / "rows"
    ways = {"lazy": frame.lazy, "pandas": frame.to_pandas, "arrow": frame.to_arrow}
    return {**ways, "polars": frame.clone, "dict": frame.to_dict}[request.param]()


def same(found, expected):
    assert list(found) == [pytest.approx(line) for line in expected]


def test_named_columns(data, frame):
    y, p, w = frame["y"] == "churn", frame["p"], frame["w"]
    expected = {
        "auc": metrics.roc_auc_score(y, p, sample_weight=w),
        "log_loss": metrics.log_loss(y, p, sample_weight=w),
        "f1": metrics.f1_score(y, p >= 0.5, sample_weight=w),
    }
    for pred in ("p", {"stay": "q", "churn": "p"}):
        found = lo.score(MEASURES, "y", pred, weights="w", data=data, positive="churn")
        assert found == pytest.approx(expected)
    with pytest.raises(lo.InputError, match="no column 'z'"):
        lo.mae("p", "z", data=data)


@pytest.mark.parametrize("ci", [None, 0.9])
def test_reports(data, frame, ci):
    options = {"positive": "churn", "ci": ci, "rng": 0, "resamples": 40}
    same(
        lo.report("brier", "y", "p", weights="w", by="year", data=data, **options),
        lo.report("brier", frame["y"], frame["p"], weights=frame["w"], by=frame["year"], **options),
    )


def test_lazy_columns_keep_the_order_of_groups(frame):
    def report(table):
        y, p, w, by = (table.select(names) for names in ("y", "p", "w", ["size", "year"]))
        return lo.report(MEASURES, y, p, weights=w, by=by, positive="churn")

    same(report(frame.lazy()), report(frame))
    assert report(frame.lazy())["size"][0] == "small"


def test_a_group_whose_batches_are_all_dropped_stays_in_view():
    rows = pl.DataFrame({"y": [1.0] * 40, "p": [None] * 32 + [3.0] * 8})
    rows = rows.with_columns(g=pl.Series(["b"] * 32 + [None] * 8))
    with pytest.warns(lo.LossaryWarning, match="Dropped 32 of 40"):
        found = lo.report("mae", "y", "p", by="g", data=rows.lazy(), missing="drop", undefined=-1)
    assert (found["g"], found["rows"], found["value"]) == (["b", None], [0, 8], [-1, 2])


def test_several_targets_and_an_array_beside_names():
    table = pd.DataFrame({"a": [1, 2], "b": [0, 0], "pa": [2, 2], "pb": [0, 8]})
    found = lo.mae(["a", "b"], ["pa", "pb"], weights=[3, 1], data=table, per_target=True)
    assert found == {"a": 0.75, "b": 2}


def test_what_cannot_be_paired_is_refused(frame):
    lazy = frame.lazy()
    p, q, joined = lazy.select("p"), lazy.select("q"), lazy.join(lazy, on="w")
    gap = lazy.with_columns(pl.col("q").replace(frame["q"][100], None))
    for arguments, options, words in [
        ((p, q.head(299)), {"missing": "drop"}, "number of rows"),
        ((p, frame["q"]), {}, "among LazyFrames"),
        ((joined.select("p"), joined.select("q")), {}, "another order"),
        (("p", "q"), {"data": gap}, "position 100"),
        (("p", "q"), {"data": lazy, "weights": frame["w"]}, "must name its column"),
        (("p", "q"), {"data": lazy.head(0)}, "no rows"),
        (("p", "q"), {"data": [1]}, "must be a dataframe"),
    ]:
        with pytest.raises(lo.InputError, match=words):
            lo.mae(*arguments, **options)


def test_too_many_groups(frame, monkeypatch):
    monkeypatch.setattr("lossary.catalog.scoring.groups.MAX_GROUPS", 20)
    with pytest.raises(lo.InputError, match="more than 20 groups"):
        lo.report("mae", "p", "q", by="w", data=frame.lazy())
