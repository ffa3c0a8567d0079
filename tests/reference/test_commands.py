"""Where `site` writes and where `serve` listens, with a stand-in for the build itself."""

import json
import socket
import sys

import pytest

from lossary._cli import main
from lossary.reference import build


@pytest.fixture
def write(monkeypatch):
    def run(folder, *names):
        def render(draft):
            for name in names:
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_text(f"one of {len(names)}")

        monkeypatch.setattr(build, "render", render)
        return main(["site", str(folder)])

    return run


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name[0] != ".")
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_a_second_build_replaces_its_own_files_and_keeps_the_rest(write, tmp_path):
    folder = tmp_path / "new" / "site"
    assert write(folder, "index.html", "gone/a/index.html", "shared/index.html") == 0
    (folder / "CNAME").write_text("mine")
    (folder / "shared" / "notes.txt").write_text("mine")
    assert write(folder, "index.html") == 0
    assert contents(folder) == {
        "index.html": "one of 1",
        "CNAME": "mine",
        "shared/notes.txt": "mine",
    }
    assert not (folder / "gone").exists()


@pytest.mark.parametrize("mine", ["index.html", "api"])
def test_a_file_in_the_way_stops_it_before_any_change(write, tmp_path, capsys, mine):
    (tmp_path / mine).write_text("mine")
    assert write(tmp_path, "index.html", "api/measures.json") == 2
    assert f"would overwrite {tmp_path / mine}" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == [mine]
    assert contents(tmp_path) == {mine: "mine"}


def test_the_list_of_files_cannot_reach_outside_the_folder(write, tmp_path):
    folder, outside = tmp_path / "site", tmp_path / "notes.txt"
    folder.mkdir()
    outside.write_text("mine")
    (folder / ".lossary-site.json").write_text(
        json.dumps({"files": ["../notes.txt", str(outside)]})
    )
    assert write(folder, "index.html") == 0
    assert outside.read_text() == "mine"


def test_a_file_or_a_damaged_list_is_refused(write, tmp_path, capsys):
    (tmp_path / ".lossary-site.json").write_text("{")
    assert write(tmp_path, "index.html") == 2
    assert "is damaged" in capsys.readouterr().err
    assert write(tmp_path / ".lossary-site.json", "index.html") == 2
    assert "is a file" in capsys.readouterr().err


def test_a_missing_extra_gives_the_install_command(monkeypatch, tmp_path, capsys):
    monkeypatch.setitem(sys.modules, "mkdocs", None)
    assert main(["site", str(tmp_path / "site")]) == 2
    assert 'pip install "lossary[site]"' in capsys.readouterr().err
    assert not (tmp_path / "site").exists()


def test_a_taken_or_impossible_port_is_explained(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert main(["serve", "--port", str(port)]) == 2
    assert capsys.readouterr().err.startswith(f"error: Port {port} is taken.")
    assert main(["serve", "--port", "70000"]) == 2
    assert "0 to 65535" in capsys.readouterr().err
