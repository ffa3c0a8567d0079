"""What a release pickled loads with plain `pickle.loads`, and gives what that release gave."""

import json
import pickle
import runpy
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SCRIPT = runpy.run_path(HERE / "objects.py")
PICKLES = sorted(HERE.glob("*/*.pickle"))


@pytest.mark.parametrize("path", PICKLES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_released_pickle_goes_on_working(path):
    _, use = SCRIPT["OBJECTS"][path.stem]
    found = SCRIPT["flattened"](use(pickle.loads(path.read_bytes())))
    expected = json.loads(path.with_suffix(".json").read_text())
    assert {key: found.get(key) for key in expected} == pytest.approx(expected, nan_ok=True)
