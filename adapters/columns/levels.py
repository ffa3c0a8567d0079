"""Columns that are named for quantiles: 0.1, "q0.1", "p90", "97.5%", "lo-80", "lower"."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lossary.adapters.columns.classes import format_labels
from lossary.losses.errors import Y_PRED, InputError

Levels = tuple[float, ...]

_NUMBER = r"(0[_.]\d+|\d*\.\d+|\d+)"
_MARKED = re.compile(
    rf"(?<![a-z])(?:q|p|quantile|percentile|tau)[ _=:(\[-]?{_NUMBER}"
    rf"|{_NUMBER} ?%|(?<![\d.])(0?\.\d+)"
)
_LAST = re.compile(rf"{_NUMBER}\D*$")
_CONVENTIONS: tuple[Callable[[str], float], ...] = (
    float,
    lambda text: float(text) / 100,
    lambda text: float(f"0.{text.replace('.', '')}"),
)
_SIDES = {
    **dict.fromkeys(("lower", "low", "lo", "lwr", "lb", "min"), -1),
    **dict.fromkeys(("median", "mid", "med"), 0),
    **dict.fromkeys(("upper", "high", "hi", "upr", "ub", "max"), 1),
}


def words_of(name: Any) -> list[str]:
    """The words and numbers of a name, in lower case: "yhatLower_2" has yhat, lower and 2."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return re.findall(r"[^\W\d_]+|\d+", parted.casefold())


def checked_levels(given: Any) -> Levels:
    levels = np.atleast_1d(given)
    numeric = levels.ndim == 1 and levels.size and levels.dtype.kind == "f"
    if not (numeric and (np.diff(levels, prepend=0, append=1) > 0).all()):
        raise ValueError(
            "they must be increasing quantile levels between 0 and 1, such as [0.1, 0.5, 0.9], "
            f"not {given!r}."
        )
    return tuple(levels.tolist())


def place_of(level: float, levels: Sequence[float]) -> int | None:
    """Its position among `levels`, allowing for the rounding of single precision."""
    near = min(range(len(levels)), key=lambda at: abs(levels[at] - level))
    return near if math.isclose(levels[near], level, rel_tol=1e-6) else None


def named_levels(names: Sequence[Any] | None) -> Levels | None:
    """The level of each column, if the names can hardly mean anything else."""
    marked = (
        _MARKED.search(str(name).casefold()) or _side(name) is not None for name in names or ()
    )
    return next(iter(_readings(names)), None) if names and all(marked) else None


def columns_at(levels: Levels, names: Sequence[Any] | None) -> list[int] | None:
    """The column that is named for each level; None where the names do not say."""
    if not names:
        return None
    for reading in _readings(names):
        places = [place_of(level, reading) for level in levels]
        if None not in places:
            return [place for place in places if place is not None]
    if named := named_levels(names):
        raise InputError(
            "The columns of ",
            Y_PRED,
            f" are named for the levels {format_labels(named)}, but those asked for are "
            f"{format_labels(levels)}.",
        )
    return rising_order(names) if len(names) == len(levels) else None


def rising_order(names: Sequence[Any] | None) -> list[int] | None:
    """The columns from the lowest to the highest; None where the names do not say."""
    ranks: Sequence[Any] = named_levels(names) or [_side(name) for name in names or ()]
    if len(ranks) == 3 and set(ranks) == {-1, None, 1}:  # a forecast between its bounds
        ranks = [rank or 0 for rank in ranks]
    if not ranks or None in ranks or len(set(ranks)) < len(ranks):
        return None
    return sorted(range(len(ranks)), key=ranks.__getitem__)


def _side(name: Any) -> int | None:
    return next((_SIDES[word] for word in reversed(words_of(name)) if word in _SIDES), None)


def _readings(names: Sequence[Any]) -> list[Levels]:
    """What all the names may mean: as fractions, as percentages, or as in q025 and q975."""
    sides = [_side(name) for name in names]
    digits = {at: _digits(name) for at, name in enumerate(names) if sides[at] != 0}
    texts = {at: text for at, text in digits.items() if text}
    counted = sorted(map(float, texts.values()))
    if len(texts) < len(digits) or _only_count(counted):
        return []
    # The ends of a central interval may be named for its width, as lo-80 and hi-80 are.
    lower, upper = ({texts[at] for at in texts if sides[at] == side} for side in (-1, 1))
    found = []
    for read in _CONVENTIONS:
        levels = [0.5] * len(names)
        for at, text in texts.items():
            side = sides[at] if lower == upper else None
            levels[at] = round((1 + side * read(text)) / 2 if side else read(text), 12)
        if min(levels) > 0 and max(levels) < 1 and len(set(levels)) == len(levels):
            found.append(tuple(levels))
    return found


def _only_count(numbers: list[float]) -> bool:
    """Whether they number the columns, as q1, q2 and q3 do. 1 to 99 are the percentiles."""
    count = len(numbers)
    return count not in (0, 99) and numbers in ([*range(count)], [*range(1, count + 1)])


def _digits(name: Any) -> str | None:
    text = str(name).casefold()
    found = _MARKED.search(text) or _LAST.search(text)
    return found and next(filter(None, found.groups())).replace("_", ".")
