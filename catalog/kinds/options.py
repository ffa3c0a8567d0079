"""The options that every way of scoring shares."""

import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any, Final, Literal, NamedTuple

from lossary.adapters.columns.classes import warn_if_coded_differently
from lossary.adapters.columns.missing import position
from lossary.adapters.columns.probabilities import check_link
from lossary.catalog.kinds.names import check_kind_name, load_kind
from lossary.losses.errors import Argument, InputError
from lossary.losses.stored import record

SKIP: Final = "skip"
IfUndefined = float | Literal["skip"] | None
"""What `undefined=` may be: a value to stand in, or to leave out of an average what has none."""


def stand_in(undefined: IfUndefined) -> float | None:
    """The number to give in place of one that is undefined, if there is such a number."""
    return None if undefined is None or isinstance(undefined, str) else float(undefined)


@record
class Options(NamedTuple):
    """See `score`. `classes` may also be `Classes` that the caller has already fixed."""

    class_weights: Any = None
    positive: Any = None
    classes: Any = None
    prediction: str | None = None
    threshold: float | None = None
    link: str = "linear"
    missing: str = "raise"
    undefined: IfUndefined = None
    per_target: bool = False
    where: Callable[[int], str] = position
    """How errors name a row."""
    check_coding: Callable[[Sequence[Any], Sequence[Any]], None] = warn_if_coded_differently
    """Gets the true and the predicted labels. A stream puts this off until it has seen them all."""
    aligned: bool = False
    """Whether y_pred already has a column for each of `classes`, or is that of their pivot."""

    def check(self) -> None:
        if self.prediction is not None:
            check_kind_name(self.prediction)
        if self.missing not in ("raise", "drop"):
            raise InputError(f'missing must be "raise" or "drop", not {self.missing!r}.')
        if not isinstance(self.undefined, Real | None) and str(self.undefined) != SKIP:
            raise InputError(
                Argument("undefined"), f' must be a number or "skip", not {self.undefined!r}.'
            )
        if self.link != "linear":
            check_link(self.link)
            load_kind(self.prediction).check_link()
        if self.threshold is not None:
            if not isinstance(self.threshold, Real) or math.isnan(self.threshold):
                raise InputError(
                    Argument("threshold"), f" must be a number, not {self.threshold!r}."
                )
            load_kind(self.prediction).check_threshold(self.threshold)


PUBLIC = frozenset(Options._fields) - {"where", "check_coding", "aligned"}


def split_options(keywords: Mapping[str, Any]) -> tuple[Options, dict[str, Any]]:
    """The options among `keywords`, checked, and the rest: parameters of the measures."""
    options = Options(**{name: value for name, value in keywords.items() if name in PUBLIC})
    options.check()
    return options, {name: value for name, value in keywords.items() if name not in PUBLIC}
