"""Measures as JSON. A user's function is code, so only what is known of it is kept."""

import contextlib
from typing import Any, NoReturn

from lossary.catalog.measures.builtin import all_measures
from lossary.catalog.measures.measure import Measure, NoRowValues
from lossary.catalog.measures.skipping import unskipped
from lossary.catalog.registry.specs import resolve_all
from lossary.evaluation.archive.values import from_json, to_json
from lossary.losses.errors import InputError
from lossary.losses.facts import About
from lossary.losses.stored import record

_FACTS = ("name", "prediction", "direction", "aggregation")


def measure_to_json(measure: Measure) -> dict[str, Any]:
    """By a name and parameters, where those make the same measure again in any process."""
    measure = unskipped(measure)
    with contextlib.suppress(InputError):
        ours = type(measure.loss).__module__ == "lossary"
        if ours or measure.name in all_measures():
            given = {name: to_json(measure.params[name]) for name in measure._given}
            stored = {"name": repr(measure.loss) if ours else measure.name, "parameters": given}
            if measure_from_json(stored) == measure:
                return stored
    facts = {name: getattr(measure, name) for name in _FACTS}
    return {"function": facts | {"meaning": measure.about.meaning}}


def measure_from_json(stored: dict[str, Any]) -> Measure:
    if "function" in stored:
        return stand_in(*(stored["function"][name] for name in (*_FACTS, "meaning")))
    given = {name: from_json(value) for name, value in stored["parameters"].items()}
    return resolve_all(stored["name"], given)[stored["name"]]


@record
def stand_in(name: str, prediction: Any, direction: Any, aggregation: Any, meaning: str) -> Measure:
    """A measure whose saved values can be shown, but which cannot score anything."""

    def refuse(*_: Any) -> NoReturn:
        raise NoRowValues(
            f"A saved result holds the values of {name}, but not its code or parameters. Pass the "
            "function or the measure itself."
        )

    return Measure(
        name=name,
        about=About(meaning=meaning),
        prediction=prediction,
        direction=direction,
        aggregation=aggregation,
        _finish=refuse,
        _recipes_for=refuse,
        _origin=(stand_in, name, prediction, direction, aggregation, meaning),
    )


def is_stand_in(measure: object) -> bool:
    return isinstance(measure, Measure) and measure._origin[0] is stand_in
