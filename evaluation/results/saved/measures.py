"""Measures as JSON. A user's function is code, so only what is known of it is kept."""

import contextlib
from typing import Any, NoReturn

from lossary.catalog.measures.builtin import builtin_measure
from lossary.catalog.measures.measure import Measure, NoRowValues
from lossary.catalog.measures.multilabel.twins import multilabel_twin
from lossary.catalog.registry.specs import resolve
from lossary.evaluation.archive.values import from_json, to_json
from lossary.losses.errors import InputError
from lossary.losses.facts import About
from lossary.losses.stored import record

_FACTS = ("name", "prediction", "direction", "aggregation")


def measure_to_json(measure: Measure) -> dict[str, Any]:
    origin = measure._origin
    # The parameter multilabel makes a twin again.
    maker, *arguments = origin[1:] if origin[0] is multilabel_twin else origin
    with contextlib.suppress(InputError):
        if maker is builtin_measure:
            given = {name: to_json(measure.params[name]) for name in measure._given}
            return {"builtin": arguments[0], "parameters": given}
        ours = type(measure.loss).__module__ == "lossary"
        if ours and resolve(spec := repr(measure._named(""))) == measure:
            return {"loss": spec}
    facts = {name: getattr(measure, name) for name in _FACTS}
    return {"function": facts | {"meaning": measure.about.meaning}}


def measure_from_json(stored: dict[str, Any]) -> Measure:
    if "function" in stored:
        return stand_in(*(stored["function"][name] for name in (*_FACTS, "meaning")))
    if "loss" in stored:
        return resolve(stored["loss"])
    given = {name: from_json(value) for name, value in stored["parameters"].items()}
    return resolve(stored["builtin"])._with(**given)


@record
def stand_in(name: str, prediction: Any, direction: Any, aggregation: Any, meaning: str) -> Measure:
    """A measure whose saved values can be shown, but which cannot score anything."""

    def refuse(*_: Any) -> NoReturn:
        raise NoRowValues(
            f"{name} is a function, and a saved result holds its values but not its code. "
            "Pass the function itself as the measure."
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
