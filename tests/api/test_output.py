"""Writing a result loses nothing, and a file holds what its name says."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from lossary import InputError
from lossary._cli import main
from lossary._cli.arguments.inputs import AS_SAVED, check_not_read, opened
from lossary._cli.printing.output import choose_format, write_text

ROWS = "y,p\n1,2\n3,5\n"
SCORE = ["score", "--target", "y", "--pred", "p", "-m", "mae", "--csv"]
LOSSARY = [sys.executable, "-m", "lossary"]

posix = pytest.mark.skipif(os.name != "posix", reason="needs /dev and signals")


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text(ROWS)


@pytest.mark.parametrize("out", ["in.csv", "./soft.csv", "hard.csv"])
@pytest.mark.parametrize("name", ["-", "in.csv", "i*.csv"])
def test_the_input_is_not_overwritten(monkeypatch, capsys, name, out):
    os.symlink("in.csv", "soft.csv")
    os.link("in.csv", "hard.csv")
    with open("in.csv") as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        assert main([*SCORE, name, "--out", out]) == 2
    assert "would overwrite" in capsys.readouterr().err
    assert Path(out).read_text() == ROWS


def test_every_output_is_checked_against_every_input():
    with pytest.raises(InputError, match="would overwrite"):
        opened("in.csv", (), AS_SAVED, None, Path("in.csv"))
    with pytest.raises(InputError, match="two outputs"):
        opened("in.csv", (), AS_SAVED, Path("a.json"), Path("./a.json"))
    with pytest.raises(InputError, match="would overwrite"):
        check_not_read(Path("in.csv"), "./in.csv")


@posix
@pytest.mark.parametrize("out", ["/dev/stdout", "log.txt"])
def test_a_log_that_is_standard_output_keeps_its_lines(out):
    Path("log.txt").write_text("earlier\n")
    with open("log.txt", "a") as log:
        subprocess.run([*LOSSARY, *SCORE, "in.csv", "--out", out], stdout=log, check=True)
    assert Path("log.txt").read_text().startswith("earlier\nmeasure,")


@posix
def test_another_open_stream_keeps_its_lines():
    Path("log.txt").write_text("earlier\n")
    with open("log.txt", "a") as log:
        write_text("later", Path(f"/dev/fd/{log.fileno()}"))
    assert Path("log.txt").read_text() == "earlier\nlater\n"


def test_a_read_only_file_is_kept(monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # the superuser may write to any file
    with pytest.raises(InputError, match="read-only"):
        write_text("new", Path("in.csv"))
    assert Path("in.csv").read_text() == ROWS


def test_the_longest_name_can_be_written():
    write_text("x", out := Path("n" * 251 + ".txt"))
    assert out.read_text() == "x\n"


@pytest.mark.parametrize("name", ["x.xlsx", "x.HTML", "x.parquet", "x.csv.gz", "x.png", "x.tsv"])
def test_a_name_that_promises_another_format_is_refused(name):
    with pytest.raises(InputError, match=r"cannot write .* \.json or \.csv"):
        choose_format(out=Path(name))


def test_names_that_fit():
    assert choose_format(out=Path("x.html"), html=True) == "html"
    assert choose_format(out=Path("x.log")) == choose_format(out=Path("x")) == "table"
    assert choose_format(json=True, out=Path("x.jsonl")) == "json"
    for name in ("x.html", "x.xlsx"):
        with pytest.raises(InputError, match=name):
            choose_format(json=True, out=Path(name), html=True)


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_no_signal_leaves_the_copy_of_standard_input(tmp_path, name):
    (folder := tmp_path / "temporary").mkdir()
    env = {**os.environ, "TMPDIR": str(folder)}
    with subprocess.Popen([*LOSSARY, *SCORE, "-"], stdin=subprocess.PIPE, env=env) as process:
        process.stdin.write(ROWS.encode() * 100_000)  # more than a pipe holds, so it is being read
        process.stdin.flush()
        process.send_signal(getattr(signal, name))
        assert process.wait(30) != 0
    assert list(folder.iterdir()) == []


def test_a_closed_standard_output_is_bad_input_and_no_failed_requirement(monkeypatch, capsys):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        assert main([*SCORE, "in.csv"]) == 2
    assert "Standard output is closed" in capsys.readouterr().err
