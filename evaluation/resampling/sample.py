"""What a resampling strategy knows of the rows, and the folds that it makes of them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array, as_array, check_length
from lossary.adapters.columns.classes import format_labels, in_order
from lossary.adapters.columns.labels import Labels, encode
from lossary.adapters.columns.missing import refuse_missing
from lossary.evaluation.resampling.allocation import by_first_row, quantile_bins, stable_order
from lossary.losses.errors import InputError, warn
from lossary.losses.stored import record

Seed = int | np.random.Generator | None

_YEAR_FIRST = re.compile(r"^(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?(?!\d)")
_YEAR_LAST = [f"{form} %Y" for month in "mbB" for form in (f"%d %{month}", f"%{month} %d")]


@record
class Fold(NamedTuple):
    """`Fold(test, train)`. Folds that share one `pool` take memory only for their test rows."""

    test: Array
    pool: Array
    held_out: Array | None = None
    """The positions in `pool` that do not train."""
    repeat: int = 0

    @property
    def train(self) -> Array:
        return self.pool if self.held_out is None else np.delete(self.pool, self.held_out)

    @property
    def train_size(self) -> int:
        return len(self.pool) - (0 if self.held_out is None else len(self.held_out))


class Sample(NamedTuple):
    """The rows to share out. `target` and `groups` have an entry for every row of the data."""

    rows: Array
    target: Labels | Array | None = None
    """Labels for classes, numbers for a continuous target."""
    groups: Labels | None = None

    @property
    def unit(self) -> str:
        return "rows" if self.groups is None else "groups"

    def units(self, rng: np.random.Generator | None = None) -> Array:
        """The number of each row's group, or its own: in order of appearance, or shuffled."""
        if self.groups is None:
            units = np.arange(len(self.rows))
        else:
            units = by_first_row(self.groups.codes[self.rows])
        return units if rng is None else rng.permutation(int(units.max()) + 1)[units]

    def periods(self) -> Array:
        """The rank of each row's date among the dates that occur, or its own position."""
        if self.groups is None:
            return np.arange(len(self.rows))
        ranks = np.array(_ranks(self.groups))[self.groups.codes[self.rows]]
        return np.unique(ranks, return_inverse=True)[1]

    def by_date(self) -> "Sample":
        """The same rows in time order, where the groups can only be dates."""
        if self.groups is None or not are_dates(self.groups.values):
            return self
        return self._replace(rows=self.rows[np.argsort(self.periods(), kind="stable")])

    def strata(self, parts: int) -> Array:
        if isinstance(self.target, Labels):
            return self.target.codes[self.rows].astype(np.intp)
        if self.target is None or self.target.ndim != 1:
            raise InputError("Stratifying needs a y of one column.")
        return quantile_bins(self.target[self.rows], parts)

    def warn_of_lost_classes(self, part: Array, parts: int, called: str) -> None:
        """After stratifying: name the classes that could not be put in every part."""
        if isinstance(self.target, Labels):
            pairs = np.unique(self.strata(parts) * parts + part)
            reached = np.bincount(pairs // parts)
            if len(lost := np.flatnonzero((reached > 0) & (reached < parts))):
                names = format_labels(self.target.values[code] for code in lost)
                warn(
                    f"Too few {self.unit} have the class{'es' * (len(lost) > 1)} {names} to put "
                    f"one in each of the {parts} {called}."
                )

    def folds(self, part: Array) -> list[Fold]:
        """One fold for each part, which trains on all the others."""
        order = stable_order(part)
        tests = np.split(order, np.bincount(part).cumsum()[:-1])
        return [Fold(self.rows[test], self.rows, test) for test in tests]


def group_labels(groups: Any, size: int) -> Labels | None:
    if groups is None:
        return None
    labels = encode(groups, "groups", limit=None)
    check_length(labels.codes, "groups", size, "X")
    refuse_missing(labels, "groups", advice="Every row needs a group.")
    return labels


def strata_column(y: Any, size: int, name: str) -> Labels | Array:
    """A column to stratify by, where no model says what it is: fractions make it continuous."""
    labels = encode(y, name, limit=None)
    check_length(labels.codes, name, size, "X")
    refuse_missing(labels, name, advice="Fill them in, or leave those rows out.")
    if not labels.declared and any(isinstance(value, float) for value in labels.values):
        return as_array(y, name).astype(np.float64)
    return labels


def whole_number(value: Any, name: str, least: int) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"{name} must be a whole number from {least}, not {value!r}.")


def generator_of(rng: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(
            f"rng must be a whole number from 0 or a NumPy Generator, not {rng!r}."
        ) from None


def are_dates(values: Sequence[Any]) -> bool:
    """Whether these can only be dates, and their order is known."""
    if all(isinstance(value, str) for value in values):
        return all(_YEAR_FIRST.match(each) and _time(each) for each in values) or bool(
            _ranks_by_year_last(values)
        )
    return all(
        isinstance(each, date | np.datetime64) or hasattr(each, "to_timestamp") for each in values
    )


def _ranks(dates: Labels) -> list[int]:
    """The place in time of each of `dates.values`. Text is never put in alphabetical order."""
    values = dates.values
    if not any(isinstance(value, str) for value in values):
        return _places(values)
    if None not in (times := [_time(str(value)) for value in values]):
        return _places(times)
    if ranks := _ranks_by_year_last(values):
        return ranks
    if dates.declared and values != in_order(values):
        return list(range(len(values)))
    raise InputError(
        f"The date {values[times.index(None)]!r} is text whose order in time is not known. "
        "Write dates with the year first, like 2024-01-31, or as numbers."
    )


def _places(times: Sequence[Any]) -> list[int]:
    place = {time: at for at, time in enumerate(in_order(set(times)))}
    return [place[time] for time in times]


def _ranks_by_year_last(values: Sequence[Any]) -> list[int] | None:
    """Those of dates such as 31/01/2024, if every form that fits them all gives one order."""
    orders = set()
    for form in _YEAR_LAST:
        with suppress(ValueError):
            words = (re.sub(r"[-/., ]+", " ", str(value)) for value in values)
            orders.add(tuple(_places([datetime.strptime(each, form) for each in words])))
    return list(orders.pop()) if len(orders) == 1 else None


def _time(text: str) -> datetime | None:
    """A date or month with the year first."""
    padded = _YEAR_FIRST.sub(lambda at: f"{at[1]}-{at[2]:0>2}-{at[3] or 1:0>2}", text)
    try:
        return datetime.fromisoformat(padded)
    except ValueError:
        return None
