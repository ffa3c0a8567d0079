"""Every candidate that a tuner tried, as a table and as a picture."""

import math
from collections.abc import Sequence
from typing import Any

from lossary.adapters.columns.arrays import is_number
from lossary.adapters.columns.classes import format_labels
from lossary.adapters.display.plots import Line
from lossary.evaluation.folds.setup import Setup
from lossary.evaluation.tables.plot_axis import measure_label
from lossary.evaluation.tables.table import Table
from lossary.evaluation.tuning.choice import SIGNS
from lossary.evaluation.tuning.parameter_plot import ParameterAxis
from lossary.evaluation.tuning.range import Range
from lossary.evaluation.tuning.searches import Candidate
from lossary.evaluation.tuning.trials import Trial, settings_text, value_text
from lossary.losses.errors import InputError
from lossary.losses.stored import public

_OWN_COLUMNS = ("value", "standard_error", "per_fold", "chosen", "reason")
_MOST_JOINED = 10


@public
class TuningHistory(Table):
    """The `history_` of a `TunedModel`: a line for each candidate, in the order tried.

    The columns are the parameters, the deciding `measure`'s `value`, `standard_error` and
    `per_fold`, any further measures, `chosen`, and the `reason` for a value that is not finite.
    `history["value"]` is a column, and iterating gives each line as a dict.
    """

    def __init__(
        self,
        setup: Setup,
        ranges: Sequence[Range],
        candidates: Sequence[Candidate],
        trials: dict[str, list[Trial]],
        best: int,
        chosen: int,
    ) -> None:
        self.measure, *others = trials
        self._direction = setup.fold_scorer.measures[self.measure].direction
        self._resampling, self._weighting = setup.resampling, setup.weighting
        self._ranges = {each.name: each for each in ranges}
        self._candidates, self._best, self._chosen = candidates, best, chosen
        self._parameters = {
            f"param_{name}" if name in (*_OWN_COLUMNS, *others) else name: name
            for name in self._ranges
        }
        deciding = trials[self.measure]
        super().__init__(
            {
                **{c: [each[name] for each in candidates] for c, name in self._parameters.items()},
                "value": [each.value for each in deciding],
                "standard_error": [each.standard_error for each in deciding],
                "per_fold": [each.per_fold for each in deciding],
                **{
                    f"measure_{key}" if key in _OWN_COLUMNS else key: [e.value for e in trials[key]]
                    for key in others
                },
                "chosen": [at == chosen for at in range(len(candidates))],
                "reason": [f"{self.measure} {e.reason}" if e.reason else None for e in deciding],
            }
        )

    def plot(self, ax: Any = None, *, parameter: str | None = None) -> Any:
        """Draw the values against one parameter, by default the first, and return the axes."""
        name = next(iter(self._ranges)) if parameter is None else parameter
        if name not in self._ranges:
            raise InputError(
                f"parameter must be among {format_labels(self._ranges)}, not {name!r}."
            )
        axis = ParameterAxis(self._ranges[name], [each[name] for each in self._candidates])
        values, errors = self["value"], self["standard_error"]
        sets: dict[str, list[int]] = {}
        for at, each in enumerate(self._candidates):
            sets.setdefault(settings_text({k: each[k] for k in each if k != name}), []).append(at)
        if len(sets) == 1 and any(map(math.isfinite, errors)):
            lines = [axis.line(values, "Measurement ± one standard error", spread=errors)]
        elif len(sets) <= min(_MOST_JOINED, len(self) / 2):
            lines = [axis.line(values, text or "Measurement", only=at) for text, at in sets.items()]
        else:
            lines = [Line(axis.places, values, "Candidates", "mark")]
        if self._chosen != self._best:
            limit = values[self._best] + SIGNS[str(self._direction)] * errors[self._best]
            ends = [axis.places.min(), axis.places.max()]
            lines.append(Line(ends, [limit] * 2, "One standard error from the best", "limit"))
        label = f"Chosen: {settings_text(self._candidates[self._chosen])}"
        lines.append(Line([axis.places[self._chosen]], [values[self._chosen]], label, "star"))
        title = f"Tuning by {self._resampling}"
        return axis.draw(ax, lines, measure_label(self.measure, self._direction), title, values)

    def _about(self) -> dict[str, Any]:
        return {
            "measure": self.measure,
            "direction": self._direction,
            "resampling": self._resampling,
            "weights": self._weighting,
        }

    def _header(self) -> list[str]:
        hidden = ["per_fold", "reason"]
        hidden += ["standard_error"] * all(map(math.isnan, self["standard_error"]))
        return [name for name in self.columns if name not in hidden]

    def _cell(self, name: str, line: int) -> Any:
        cell = self._columns[name][line]
        if name == "chosen":
            return "*" * cell
        return value_text(cell) if name in self._parameters and not is_number(cell) else cell

    def _notes(self) -> list[str]:
        chosen = f"Chosen: {settings_text(self._candidates[self._chosen])}"
        if self._chosen != self._best:
            best = settings_text(self._candidates[self._best])
            chosen += f", the simplest within one standard error of the best, {best}"
        return [
            f"The value is {measure_label(self.measure, self._direction)}, by {self._resampling}.",
            f"{chosen}.",
            self._weighting,
        ]
