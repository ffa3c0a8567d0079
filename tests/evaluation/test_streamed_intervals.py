"""Intervals and comparisons of files, LazyFrames and Dask frames are those of rows in memory."""

import json

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
import svy

import lossary as lo
from lossary._cli import main

pytestmark = pytest.mark.filterwarnings("ignore:.*may be too narrow")
DESIGN = {"weights": "w", "strata": "region", "clusters": "home"}


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr("lossary.catalog.sources.lazy_frames.BATCH_ROWS", 32)
    monkeypatch.setattr("lossary.adapters.files.formats.columnar.BLOCK_ROWS", 32)


@pytest.fixture
def frame():
    """The first batches lack a class, a group, weight or a fraction; clusters span batches."""
    rng = np.random.default_rng(0)
    p, late = rng.uniform(0.05, 0.95, 400), np.arange(400) >= 100
    y = (rng.random(400) < p) & late
    pets = np.array(["cat", "dog", "ant"])
    columns = {"y": 1 * y, "p": p, "q": p**2, "share": np.where(late, np.sqrt(p), 1.0)}
    columns |= {"pet": pets[rng.integers(2 + late)], "guess": pets[rng.integers(2 + late)]}
    columns |= {"other": np.where(p > 0.9, "owl", columns["guess"])}
    columns |= {"w": rng.uniform(1, 2, 400) * (np.arange(400) >= 40)}
    columns |= {"region": rng.choice([*"NSE"], 400), "home": rng.integers(12, size=400)}
    return pl.DataFrame(columns | {"shop": np.where(late & (p > 0.5), "a", "b")})


@pytest.fixture(params=["lazy", "parquet", "dask"])
def data(request, frame, tmp_path):
    frame.write_parquet(path := tmp_path / "rows.parquet")
    parts = dd.from_pandas(frame.to_pandas(), npartitions=11)
    return {"lazy": frame.lazy(), "parquet": path, "dask": parts}[request.param]


@pytest.fixture
def never_whole(monkeypatch):
    for name in (
        "lazy_frames.LazySource",
        "files.FileSource",
        "dask_collections.DaskSource",
    ):
        monkeypatch.setattr(f"lossary.catalog.sources.{name}.whole", None)


def same(found, expected):
    assert vars(found) == pytest.approx(vars(expected))


@pytest.mark.parametrize("design", [{}, DESIGN], ids=["rows", "design"])
@pytest.mark.parametrize(
    ("measures", "y", "a", "b"),
    [
        (["log_loss", "f1", "d2_brier"], "y", "p", "q"),
        (["rms", "r2", "pearson"], "share", "p", "q"),
        (["CrossEntropyLoss()"], "share", "p", "q"),
        (["accuracy", "f1(average='macro')"], "pet", "guess", "other"),
    ],
)
def test_analytic_limits_stream(data, frame, never_whole, measures, y, a, b, design):
    for function, names in ((lo.interval, (y, a)), (lo.compare, (y, a, b))):
        found = function(measures, *names, data=data, method="analytic", **design)
        columns = {role: frame[name] for role, name in design.items()}
        expected = function(measures, *frame[list(names)], method="analytic", **columns)
        for key in measures:
            same(found[key], expected[key])


def test_a_reports_groups_are_domains(data, frame, never_whole):
    found = lo.report("mae", "y", "p", by="shop", data=data, ci=0.95, method="analytic", **DESIGN)
    rows = frame.filter(pl.col("w") > 0).with_columns(error=(pl.col("y") - pl.col("p")).abs())
    sample = svy.Sample(rows, svy.Design(stratum="region", psu="home", wgt="w"))
    theirs = sample.estimation.mean("error", by="shop").to_polars().sort("shop")
    assert found["value"] == pytest.approx(theirs["est"].to_list())
    assert found["standard_error"] == pytest.approx(theirs["se"].to_list(), rel=1e-8)
    assert "resamples" not in str(found)


@pytest.mark.parametrize("method", ["bootstrap", "analytic"])
def test_what_needs_all_the_rows_gathers_them(data, frame, method):
    options = {"method": method, "resamples": 99, "rng": 0}
    found = lo.compare("auc", "y", "p", "share", data=data, **DESIGN, **options)
    columns = {role: frame[name] for role, name in DESIGN.items()}
    same(found, lo.compare("auc", *frame["y", "p", "share"], **columns, **options))


def test_a_row_that_one_prediction_lacks_is_dropped_once_from_both(frame, tmp_path):
    at = pl.int_range(pl.len())
    gaps = frame.with_columns(pl.when(at % 7 > 0).then("p"), pl.when(at >= 70).then("q"))
    gaps.write_csv(tmp_path / "gaps.csv")
    expected = lo.compare("mae", "y", "p", "q", data=gaps.drop_nulls(), method="analytic")
    for data in (gaps.lazy(), tmp_path / "gaps.csv"):
        with pytest.warns(lo.LossaryWarning, match="Dropped 118 of 400") as caught:
            found = lo.compare("mae", "y", "p", "q", data=data, method="analytic", missing="drop")
        same(found, expected)
        assert len(caught) == 1


def test_faults_of_a_streamed_design_are_named(frame):
    def refused(rows, words, *predictions):
        with pytest.raises(lo.InputError, match=words):
            lo.compare("mae", "y", *predictions, data=rows, method="analytic", **DESIGN)

    last, lazy = pl.int_range(pl.len()) == 399, frame.lazy()
    lonely = pl.when(last).then(pl.lit("W")).otherwise("region").alias("region")
    refused(lazy.with_columns(lonely), "stratum 'W' has only one cluster", "p", "q")
    refused(lazy.with_columns(pl.when(~last).then("home")), "399.*a cluster", "p", "q")
    refused(lazy.with_columns(pl.when(~last).then("q")), "y_pred_b.*position 399", "p", "q")
    readings = iter([400, 399])
    changing = pl.defer(lambda: frame.head(next(readings)), schema=frame.schema)
    refused(changing, "400 rows when first read, and then 399", "p", "q")


@pytest.mark.parametrize("method", ["bootstrap", "analytic"])
def test_a_difference_that_is_only_rounding_is_none(method):
    y = np.random.default_rng(0).uniform(1, 2, 500)
    a = y + np.random.default_rng(1).uniform(1, 2, 500)
    found = lo.compare(["mae", "r2"], y, a, np.nextafter(a, 9), method=method, rng=0)
    for each in found.values():
        assert (each.estimate, each.low, each.high, each.p_value) == (0, 0, 0, 1)
    assert lo.compare("rms", y, a, a + 1e-9, method=method, rng=0).p_value < 0.01


def test_the_shell(frame, tmp_path, capsys, never_whole):
    frame.write_csv(tmp_path / "rows.csv")
    flags = "--target y --pred p -m brier --weights w --clusters home --strata region"
    command = ["score", str(tmp_path / "rows.csv"), *flags.split(), "--method", "analytic"]
    assert main(command) == 2
    assert "--method changes only intervals" in capsys.readouterr().err
    assert main([*command, "--against", "q", "--json"]) == 0
    (line,) = json.loads(capsys.readouterr().out)["results"]
    expected = lo.compare("brier", "y", "p", "q", data=frame, method="analytic", **DESIGN)
    for name in ("low", "high", "standard_error", "p_value"):
        assert line[name] == pytest.approx(getattr(expected, name))
