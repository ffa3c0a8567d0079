"""The probability that each row has no event up to a time, with a column for each time."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from lossary.adapters.columns.arrays import Array, column_names, numbers
from lossary.adapters.columns.classes import format_labels
from lossary.adapters.columns.labels import plain_label
from lossary.adapters.columns.missing import by_row
from lossary.adapters.models.estimators import Operation
from lossary.catalog.kinds.base import Forecasts, Given, Matched, Wanted
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.predictions.risk import Risk
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.kinds.survival.kind import OfSurvival, times_in
from lossary.losses.errors import Y_PRED, InputError, Option
from lossary.losses.facts import UNIT, Floats

_ROUNDING = 1e-6  # a float32 curve may rise by this much where it is level
_ENDS_IN_NUMBER = re.compile(r"(.*?)(\d+(?:\.\d*)?(?:e[-+]\d+)?)\)?")


class SurvivalCurves(OfSurvival):
    name, title = "survival", "Survival curves"
    noun, per_row = "probabilities of surviving", "probabilities of surviving"
    methods = ("predict_survival_function",)
    serves: ClassVar = {"risk": "survival"}
    usual, by_name = (), True
    example = Risk.example._replace(
        story="Months until customers left or were last seen, and their chances of staying",
        pred=[0.2, 0.8, 0.6, 0.5, 0.9],
        options="",
    )

    def at(self, rows: Rows, times: Sequence[float]) -> Floats:
        """A column for each of these times."""
        own = rows.reading.columns or ()
        return rows.pred[:, [own.index(time) for time in times]]

    def risks(self, rows: Rows, times: tuple[float, ...] = ()) -> Floats:
        table = self.at(rows, times) if times else rows.pred
        if table.shape[1] > 1:
            raise InputError(
                "Rows are put in order by one column of ",
                Y_PRED,
                f", but it has {table.shape[1]}, and curves may cross. Pass one of them, or risks.",
            )
        return -table[:, 0]

    def for_function(self, rows: Rows) -> Floats:
        table = self.at(rows, self.times) if self.times else rows.pred
        return table[:, 0] if table.shape[1] == 1 else table

    def output(self, model: Any, operation: Operation, X: Any, wanted: Wanted) -> Array:
        """Only at the measures' times, which name its fields."""
        times, curves = times_in(wanted.parameters.values()), getattr(model, operation)(X)
        key = next(iter(wanted.parameters))
        if not times:
            raise InputError(f"{key} has no time at which to read the curves of {operation}.")
        table = _at_times(self.convert(curves, Options()), column_names(curves), times, key)
        fields = [(str(plain_label(time)), np.float64) for time in times]
        return np.ascontiguousarray(table, np.float64).view(fields)[:, 0]

    def convert(self, column: Any, options: Options) -> Any:
        """Numbers, or a function of the time for each row."""
        listed = isinstance(column, list | tuple) or getattr(column, "dtype", None) == np.dtype("O")
        if not (listed and len(column) and all(map(callable, column))):
            return numbers(column, Y_PRED)
        # Comparing scikit-survival's functions, in search of missing values, is slow.
        return np.fromiter((each.__call__ for each in column), object, len(column))

    def match(self, given: Given, options: Options) -> list[Matched]:
        times = times_in(given.parameters.values())
        table = _at_times(given.pred, column_names(given.inputs[1]), times, given.key)
        return [Matched(given.y, table, columns=times)]

    def check(self, rows: Rows, where: Callable[[int], str]) -> None:
        super().check(rows, where)
        if (outside := by_row(UNIT.excludes(rows.pred))).any():
            row = int(outside.argmax())
            value = rows.pred[row][UNIT.excludes(rows.pred[row])][0]
            raise InputError(
                Y_PRED,
                f" must hold probabilities of surviving, from 0 to 1, but has {value:g} at "
                f"{where(row)}. Risks are scored by concordance, with ",
                Option("prediction", "risk"),
                ".",
            )
        if (rising := by_row(np.diff(rows.pred, axis=1) > _ROUNDING)).any():
            raise InputError(
                "A survival curve cannot rise with time, but ",
                Y_PRED,
                f" does in {int(rising.sum()):,} of its rows, the first at "
                f"{where(int(rising.argmax()))}. Put its columns in order of time; if they are "
                "probabilities of the event, pass 1 minus them.",
            )

    def sentence(self, columns: Mapping[Any, str]) -> str | None:
        return f"{format_labels(columns.values())}: the probability of no event so far."

    def columns(self, values: Floats, width: int) -> Floats:
        time, event = values[:, :1], values[:, 1:]
        return np.where((time > np.array(self.times or [self.scale])) | (event == 0), 1.0, 0.0)

    def guessed(self, times: Floats) -> Floats:
        return np.exp(-np.array(self.times or [self.scale]) / times[:, None])  # type: ignore[no-any-return]

    def forecasts(self, rng: "np.random.Generator", width: int) -> Iterator[Forecasts]:
        """Every time of an event is crossed with every time of censoring."""
        grid = self.scale * np.array([0.1, 0.25, 0.5, 0.75, 1, 1.5])
        event, censoring = np.repeat(grid, len(grid)), np.tile(grid, len(grid))
        y = np.column_stack([np.minimum(event, censoring), event <= censoring])
        for _ in range(3):
            shares, lost = rng.dirichlet(np.full(len(grid), 2.0), 2)
            true = np.minimum(shares @ (grid[:, None] > np.array(self.times or [self.scale])), 1)
            honest = np.tile(true, (len(y), 1))
            lies = [honest**power for power in (0.5, 0.95, 1.05, 2)]
            yield Forecasts(y, np.outer(shares, lost).ravel(), honest, lies)


def _at_times(pred: Array, names: list[Any] | None, times: tuple[float, ...], key: str) -> Array:
    """A table with a column for each time; without times, with those that it has."""
    if pred.dtype == object:
        return _called(pred, times, key)
    table = pred.reshape(len(pred), -1)
    if not times:
        return table
    if names and (places := _named_times(names, times)) is not None:
        return table[:, places]
    if table.shape[1] != len(times):
        raise InputError(
            f"{key} needs a column of ",
            Y_PRED,
            f" for each of the times {_listed(times)}, but there are {table.shape[1]}. Give those "
            "in order, or name each column for its time.",
        )
    return table


def _named_times(names: list[Any], times: tuple[float, ...]) -> list[int] | None:
    """The column of each time, where the names are times: 365, or surv_365."""
    parts = [found for name in names if (found := _ENDS_IN_NUMBER.fullmatch(str(name)))]
    if len(parts) < len(names):
        return None
    own = [float(found[2]) for found in parts]
    if len(set(own)) == len(own) and set(times) <= set(own):
        return [own.index(time) for time in times]
    bare = not any(found[1] for found in parts)
    # p0, p1 and s_1, s_2 only count the columns, and model_2 is no time either.
    lone = len(own) == 1 and "surv" not in parts[0][1].casefold()
    numbered = not bare and (lone or own == [*range(1, len(own) + 1)])
    if own == [*range(len(own))] or (numbered and set(own).isdisjoint(times)):
        return None
    raise InputError(
        "The columns of ",
        Y_PRED,
        f" are named for the times {_listed(own)}, but the measures ask for {_listed(times)}. "
        "Ask for those times, or name each column for the time that it holds.",
    )


def _called(curves: Array, times: tuple[float, ...], key: str) -> Floats:
    if not times:
        raise InputError(f"{key} has no time at which to read the curves in ", Y_PRED, ".")
    at = np.array(times)
    try:
        return np.array([np.broadcast_to(each(at), at.shape) for each in curves], np.float64)
    except ValueError as error:
        raise InputError(
            f"The survival curves have no value at some of the times {_listed(times)}: {error}"
        ) from error


def _listed(times: Sequence[float]) -> str:
    return format_labels(map(plain_label, times))


KIND = SurvivalCurves()
