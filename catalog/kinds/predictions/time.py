"""A predicted time to each row's event, or any number that rises with it."""

from collections.abc import Mapping
from typing import Any, ClassVar

from lossary.catalog.kinds.predictions.risk import Risk
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.kinds.survival.kind import OfSurvival
from lossary.losses.facts import Floats


class Time(OfSurvival):
    name, title, noun, per_row = "time", "Times to an event", "predicted times", "a time"
    serves: ClassVar = {"risk": "time"}
    example = Risk.example._replace(
        story="Months until customers left or were last seen, and as predicted, by revenue",
        pred=[1.5, 6, 4, 3, 9],
        options=', prediction="time"',
    )

    def risks(self, rows: Rows, times: tuple[float, ...] = ()) -> Floats:
        return -rows.pred

    def sentence(self, columns: Mapping[Any, str]) -> str | None:
        return f"{next(iter(columns.values()))!r} is a time: higher means a later event."

    def columns(self, values: Floats, width: int) -> Floats:
        return values[:, 0].copy()


KIND = Time()
