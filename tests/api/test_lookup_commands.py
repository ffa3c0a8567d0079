"""`lossary info`, `search` and `translate`."""

import json
import subprocess
import sys

import pytest

import lossary as lo
from lossary._cli import main
from lossary._cli.printing.shape import shape_lines


@pytest.fixture
def run(capsys):
    def run(*arguments, code=0):
        assert main(arguments) == code
        shown = capsys.readouterr()
        return shown.err if code else shown.out

    return run


def dots(line):
    return [place for place, character in enumerate(line) if "\u2801" <= character <= "\u28ff"]


def test_info_explains_and_draws_a_loss(run):
    text = run("info", "huber")
    assert text.startswith("HuberLoss")
    assert "lower is better" in text
    assert any(map(dots, text.split("\n")))
    assert not dots(run("info", "auc"))


def test_a_name_of_several_words_needs_no_quotes(run):
    assert run("info", "mean", "squared", "error").startswith("mse")


def test_the_drawing_has_the_shape_of_the_loss():
    top, *_, bottom = (line[:37] for line in shape_lines(lo.L2DistLoss())[1:-2])
    assert (top.split()[0], bottom.split()[0]) == ("9", "0")
    assert (dots(top)[0], dots(top)[-1]) == (9, 36)
    assert 15 < min(dots(bottom)) < max(dots(bottom)) < 30
    top, *_, bottom = (line[:37] for line in shape_lines(lo.L1HingeLoss())[1:-2])
    assert max(dots(top)) < 14 < 25 <= min(dots(bottom))


def test_every_loss_of_numbers_is_drawn_within_80_columns():
    for entry in lo.measures(kind="loss"):
        lines = shape_lines(entry.loss)
        assert bool(lines) == (entry.name != "MisclassLoss")
        assert max(map(len, lines), default=0) <= 80


def test_a_loss_without_a_derivative_is_drawn_alone():
    class CubicLoss(lo.DistanceLoss):
        def at(self, r):
            return abs(r) ** 3

    assert shape_lines(CubicLoss())[0].split() == ["loss"]


def test_a_foreign_name_shows_its_conversion_first(run):
    assert run("info", "neg_log_loss").startswith("scikit-learn scorer neg_log_loss = −log_loss")
    assert "huber(alpha=2.0)" in run("info", "HuberLoss(2)", "--to", "lightgbm")


def test_info_as_json(run):
    document = json.loads(run("info", "rmse", "--json"))
    assert document == {"format": 1, "results": [lo.info("rms").to_dict()]}
    document = json.loads(run("info", "rsq", "--json"))
    assert [each["name"] for each in document["results"]] == ["r2", "pearson"]
    assert [each["power"] for each in document["translation"]["matches"]] == [1, 2]


def test_search(run):
    assert run("search", "hinge").startswith("L1HingeLoss")
    filters = "--task", "regression", "--without", "convex", "--trait", "bounded"
    document = json.loads(run("search", "robust", "to", "outliers", *filters, "--json"))
    assert [each["name"] for each in document["results"]] == ["TukeyLoss"]
    assert json.loads(run("search", "qzxwv", "--json"))["results"] == []
    assert run("search", "qzxwv") == ""


def test_search_shows_conversions_and_says_what_it_lacks(run, capsys):
    assert "change its sign" in " ".join(run("search", "scoring='neg_log_loss'").split())
    assert "sacreBLEU" in json.loads(run("search", "bleu", "--json"))["notes"][0]
    assert main(["search", "bleu", "score"]) == 0
    shown = capsys.readouterr()
    assert (shown.out, "sacreBLEU" in shown.err) == ("", True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("info", "hubber"), "Did you mean HuberLoss"),
        (("info", "mae", "--to", "caffe"), "Choose from"),
        (("search", "--trait", "shiny"), "no trait 'shiny'"),
        (("search", "--trait", "convex", "--without", "convex"), "Drop one"),
        (("search", "--task", "cooking"), "regression"),
    ],
)
def test_bad_input_exits_2(run, arguments, message):
    assert message in run(*arguments, code=2)


def test_lookup_imports_nothing_heavy():
    script = (
        "import sys; from lossary._cli import main; main(['info', 'mae']); main(['search', 'auc']);"
        "sys.exit(len({'pandas', 'polars', 'scipy', 'sklearn', 'rich'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_translate_goes_both_ways(run):
    assert "−mse" in run("translate", "neg_mean_squared_error")
    assert "huber(alpha=2.0)" in run("translate", "HuberLoss(2)", "--to", "lightgbm")
