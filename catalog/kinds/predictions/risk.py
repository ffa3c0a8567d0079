"""A number for each row that is higher where its event is expected sooner."""

from collections.abc import Collection, Mapping
from typing import Any

from lossary.catalog.kinds.base import Description, Example, Kind, kind_named
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.kinds.survival.kind import OfSurvival
from lossary.losses.errors import Y_PRED, InputError, Option
from lossary.losses.facts import Floats


class Risk(OfSurvival):
    name, title, noun, per_row = "risk", "Risks of an event", "risks", "a risk or a time"
    wanted = "risks, predicted times or probabilities of surviving"
    example = Example(
        "Months until customers left or were last seen, with their risks, weighted by revenue",
        [[1, 1], [2, 0], [3, 1], [5, 1], [8, 0]],
        [2.1, 0.3, 0.8, 1.2, -0.5],
        [1, 2, 3, 2, 1],
        ', prediction="risk"',
    )

    def implied(
        self,
        beside: Collection[Kind],
        columns: Description,
        options: Options,
        parameters: Mapping[str, Any],
    ) -> Kind:
        curves = kind_named("survival")
        return curves if curves in beside else self

    def check_implied(self, key: str) -> None:
        raise InputError(
            f"{key} must be told which way ",
            Y_PRED,
            " runs. Pass ",
            Option("prediction", "risk"),
            " if a higher number means an earlier event, ",
            Option("prediction", "time"),
            " if it means a later one, or ",
            Option("prediction", "survival"),
            " for probabilities of surviving.",
        )

    def risks(self, rows: Rows, times: tuple[float, ...] = ()) -> Floats:
        return rows.pred

    def for_function(self, rows: Rows) -> Floats:
        return rows.reading.kind.risks(rows, self.times)  # type: ignore[no-any-return]

    def sentence(self, columns: Mapping[Any, str]) -> str | None:
        return f"{next(iter(columns.values()))!r} is a risk: higher means an earlier event."

    def columns(self, values: Floats, width: int) -> Floats:
        return -values[:, 0]


KIND = Risk()
