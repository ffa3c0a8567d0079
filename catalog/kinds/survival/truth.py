"""A time with whether the event happened then. Converted, it is the two columns (time, event)."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import (
    Array,
    as_array,
    check_rows,
    column_names,
    numbers,
)
from lossary.adapters.columns.indexes import check_indexes
from lossary.adapters.columns.labels import Column, encode
from lossary.adapters.columns.missing import check_finite, missing_rows
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.survival.kaplan_meier import KaplanMeier
from lossary.catalog.kinds.truths import JointTruth
from lossary.losses.errors import Y_TRUE, InputError, Message, Option, warn
from lossary.losses.stored import public

_BOTH = Option("y_true", ["time", "event"], "lossary.Survival(time, event)")
_EVENT = "1 or True where the event happened, and 0 or False where the time is censored"
_CENSORED = re.compile(r"((is|was|right)[ _.]?)?censor(ed|ing)?", re.IGNORECASE)


@public
class Survival(dict[str, Any]):
    """The truth of the survival measures: each row's `time`, and whether its `event` came then.

    `event` is 1 or True where it did, and 0 or False where the row was only followed that long.
    With `data=`, the two are names of columns.

    >>> import lossary as lo
    >>> truth = lo.Survival(time=[5, 8, 8, 20], event=[1, 1, 0, 0])
    >>> lo.concordance(truth, [3, 1, 2, 0], prediction="risk")
    0.8
    """

    def __init__(self, time: Any, event: Any) -> None:
        super().__init__(time=time, event=event)

    @property
    def time(self) -> Any:
        """The time of each row's event or censoring."""
        return self["time"]

    @property
    def event(self) -> Any:
        """Whether each row's time is that of its event."""
        return self["event"]

    def to_numpy(self) -> Array:
        """The structured array that scikit-survival's models are fitted on. It is a truth too."""
        return TIME_TO_EVENT.for_model(self, checked(self, Y_TRUE))  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"Survival(time={self.time!r}, event={self.event!r})"


class _TimeToEvent(JointTruth):
    task = "survival"

    def convert(self, column: Any, options: Options, name: str = Y_TRUE) -> Array:
        columns = _two_columns(column, name)
        keys = _time_and_event(columns)
        time, event = (columns[key] for key in keys)
        if _CENSORED.fullmatch(str(keys[1])):
            warn(
                f"The column {keys[1]!r} is read as the event, which is {_EVENT}. If it marks the "
                "censored rows, pass its opposite; if not, name it 'event'."
            )
        check_rows(len(event), "event", len(time), "time")
        if time.dtype.kind in "mM":
            raise InputError(
                "The times in ",
                name,
                f" are {time.dtype} values. Give them as numbers in one unit, such as days.",
            )
        try:
            event = numbers(event, name)
        except InputError:
            raise InputError("The event in ", name, f" must be {_EVENT}, not text.") from None
        return np.array([numbers(time, Message("The time in ", name)), event], np.float64).T

    def check(self, values: Array, name: str, where: Callable[[int], str]) -> None:
        check_finite(values, name, where)
        time, event = values.T
        if (wrong := (event != 0) & (event != 1)).any():
            row = int(wrong.argmax())
            raise InputError(
                "The event in ",
                name,
                f" must be {_EVENT}, but {int(wrong.sum()):,} of its values are not; the first is "
                f"{event[row]:g} at {where(row)}. Of two columns, the time comes first.",
            )
        if (wrong := time < 0).any():
            row = int(wrong.argmax())
            raise InputError(
                "A time cannot be negative, but ",
                name,
                f" has {int(wrong.sum()):,} such; the first is {time[row]:g} at {where(row)}.",
            )

    def level(self, values: Array) -> Array:
        return values[:, 0]

    def found_in(self, y: Any) -> bool:
        fields = getattr(getattr(y, "dtype", None), "names", None) or ()
        return isinstance(y, Survival) or (len(fields) == 2 and y.dtype[0].kind == "b")

    def read(self, y: Any, options: Options) -> tuple[Array, None]:
        return self.convert(y, options, "y"), None

    def for_model(self, y: Any, values: Array) -> Any:
        """As scikit-survival wants it, under the caller's own names."""
        names = _time_and_event(_two_columns(y, "y")) if column_names(y) else ("time", "event")
        time, event = map(str, names)
        table = np.empty(len(values), [(event, bool), (time, np.float64)])
        table[time], table[event] = values[:, 0], values[:, 1] == 1
        return table

    def strata(self, values: Array) -> Column:
        return encode(np.where(missing_rows(values), np.nan, values[:, 1] == 1), "y")

    def constant_model(self) -> Any:
        return KaplanMeier()


TIME_TO_EVENT = _TimeToEvent()


def checked(truth: Any, name: str) -> Array:
    """A truth outside any call to `score`, converted and checked."""
    options = Options()
    if isinstance(truth, dict):
        check_indexes(**{name: truth})
    values = TIME_TO_EVENT.convert(truth, options, name)
    TIME_TO_EVENT.check(values, name, options.where)
    return values


def _two_columns(truth: Any, name: str) -> dict[Any, Array]:
    if isinstance(truth, Mapping) and any(isinstance(each, str) for each in truth.values()):
        raise InputError(name, " holds names of columns. Pass their table as data=.")
    names = column_names(truth) or []
    if len(names) > 1:
        columns = {key: as_array(truth[key], name) for key in names}
    else:
        table = as_array(truth, name)
        columns = dict(enumerate(table.T)) if table.shape[1:] == (2,) else {}
    if len(columns) != 2 or any(each.ndim > 1 for each in columns.values()):
        raise InputError(
            "A survival measure needs two columns in ",
            name,
            ": each row's time, and whether its event happened then. Pass ",
            _BOTH,
            ".",
        )
    return columns


def _time_and_event(columns: Mapping[Any, Array]) -> tuple[Any, Any]:
    """Their keys. The time is the first, unless a name or a boolean type says otherwise."""
    first, second = columns
    swapped = str(first).casefold() == "event" or str(second).casefold() == "time"
    swapped |= columns[first].dtype == bool and str(first).casefold() != "time"
    return (second, first) if swapped else (first, second)
