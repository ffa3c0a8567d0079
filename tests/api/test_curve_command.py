"""`lossary curve`."""

import json
from pathlib import Path

import pytest

from lossary._cli import main

TWO = "y,churn,stay,w\nchurn,.9,.1,1\nstay,.2,.8,1\nchurn,.6,.4,3\nstay,.7,.3,1\n"
THREE = "y,LOW,mid,high\nlow,.7,.2,.1\nmid,.1,.6,.3\nhigh,.2,.7,.1\n"
CHURN = "two.csv --target y --pred churn --positive churn"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("two.csv").write_text(TWO)
    Path("three.csv").write_text(THREE)

    def run(line, code=0):
        assert main(["curve", *line.split()]) == code
        shown = capsys.readouterr()
        return shown.err if code else shown.out

    return run


@pytest.mark.parametrize("kind", ["roc", "pr", "calibration", "gain", "lift", "threshold"])
def test_each_kind_is_drawn_and_summed_up(run, kind):
    assert "curve for the class churn" in run(f"{kind} {CHURN} --out curve.png")
    assert Path("curve.png").read_bytes().startswith(b"\x89PNG")


def test_json_holds_the_weighted_points(run):
    (result,) = json.loads(run(f"roc {CHURN} --weights w --json"))["results"]
    assert result == {
        "class": "churn",
        "auc": 0.625,
        "fpr": [0, 0, 0.5, 0.5, 1],
        "tpr": [0, 0.25, 0.25, 1, 1],
        "threshold": [None, 0.9, 0.7, 0.6, 0.2],
    }


def test_points_are_written_as_csv(run):
    run(f"calibration {CHURN} --bins 2 --strategy quantile --out points.csv")
    assert Path("points.csv").read_text().split()[:2] == [
        "predicted,observed,weight",
        "0.4,0.5,2.0",
    ]


def test_the_best_threshold_for_costs_is_printed(run):
    text = run(f"threshold {CHURN} -m expected_cost({{'stay':{{'churn':9}},'churn':{{'stay':1}}}})")
    assert text.endswith("is 0.25: predict churn where its score ≥ 0.9\n")


def test_columns_are_matched_to_classes_by_name(run):
    text = run("roc three.csv --target y --pred high --pred low --pred mid --json")
    areas = {each["class"]: each["auc"] for each in json.loads(text)["results"]}
    assert areas == {"high": 0.25, "low": 1, "mid": 0.5}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("roc two.csv --target y --pred churn", "--positive 'churn'"),
        ("roc two.csv --target y --pred stay --positive churn", "named 'stay'"),
        ("calibration two.csv --target y --pred w --positive churn", "two.csv, line 4"),
        ("roc three.csv --target y --pred low --pred LOW", "must name each class once"),
        ("roc three.csv --target y --pred low --pred mid", "none is named 'high'"),
        ("roc two.csv --target churn --pred stay", "0.2, which is not a class label"),
        (f"roc {CHURN} --out roc.doc", ".png"),
        (f"roc {CHURN} --out nowhere/roc.png", "no folder"),
        (f"roc {CHURN} -m f1", "threshold curve"),
        (f"pr {CHURN} --bins 3", "calibration curve"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(run, line, message):
    assert message in run(line, code=2)
    assert sorted(path.name for path in Path().iterdir()) == ["three.csv", "two.csv"]
