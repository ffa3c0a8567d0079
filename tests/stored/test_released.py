"""What a release pickled loads with plain `pickle.loads`, and gives what that release gave."""

import io
import json
import pickle
import runpy
from pathlib import Path

import pytest

import lossary as lo

HERE = Path(__file__).parent
SCRIPT = runpy.run_path(HERE / "objects.py")
PICKLES = sorted(HERE.glob("*/*.pickle"))


@pytest.mark.parametrize("path", PICKLES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_released_pickle_goes_on_working(path):
    _, use = SCRIPT["OBJECTS"][path.stem]
    found = SCRIPT["flattened"](use(pickle.loads(path.read_bytes())))
    expected = json.loads(path.with_suffix(".json").read_text())
    assert {key: found.get(key) for key in expected} == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("name", SCRIPT["OBJECTS"])
def test_a_new_pickle_names_only_public_classes_and_gives_the_same_results(name):
    make, use = SCRIPT["OBJECTS"][name]
    named = set()

    class Watching(pickle.Unpickler):
        def find_class(self, module, name):
            named.add((module, name))
            return super().find_class(module, name)

    loaded = Watching(io.BytesIO(pickle.dumps(make()))).load()
    ours = {each for each in named if each[0].startswith("lossary")}
    assert ours
    assert ours <= {("lossary", name) for name in lo.__all__}
    found = SCRIPT["flattened"](use(loaded))
    expected = json.loads((HERE / "30e8286" / f"{name}.json").read_text())
    assert {key: found.get(key) for key in expected} == pytest.approx(expected, nan_ok=True)


def test_every_public_class_belongs_to_the_top_module():
    classes = [each for name in lo.__all__ if isinstance(each := getattr(lo, name), type)]
    assert {each.__module__ for each in classes} == {"lossary"}


def test_a_pickle_of_a_later_format_is_refused():
    loss = lo.HuberLoss.__new__(lo.HuberLoss)
    with pytest.raises(ValueError, match=r"format 99.*Upgrade"):
        loss.__setstate__((99, {}))
