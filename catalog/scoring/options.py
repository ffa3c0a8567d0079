"""The options that every way of scoring shares."""

import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple, get_args

from lossary.adapters.columns.classes import warn_if_coded_differently
from lossary.adapters.columns.missing import position
from lossary.adapters.columns.probabilities import check_link
from lossary.catalog.kinds.rows import Prediction
from lossary.catalog.measures.measure import Measure
from lossary.losses.errors import InputError, warn
from lossary.losses.stored import record


@record
class Options(NamedTuple):
    """See `score`. `classes` may also be `Classes` that the caller has already fixed."""

    class_weights: Any = None
    positive: Any = None
    classes: Any = None
    prediction: Prediction | None = None
    threshold: float | None = None
    link: str = "linear"
    missing: str = "raise"
    undefined: float | None = None
    per_target: bool = False
    where: Callable[[int], str] = position
    """How errors name a row."""
    check_coding: Callable[[Sequence[Any], Sequence[Any]], None] = warn_if_coded_differently
    """Gets the true and the predicted labels. A stream puts this off until it has seen them all."""

    def check(self) -> None:
        if self.prediction is not None and self.prediction not in get_args(Prediction):
            choices = ", ".join(map(repr, get_args(Prediction)))
            raise InputError(f"prediction must be one of {choices}, not {self.prediction!r}.")
        if self.link != "linear":
            check_link(self.link)
            if self.prediction == "score":
                raise InputError(
                    'link= turns probabilities into scores; prediction="score" has none.'
                )
        if self.missing not in ("raise", "drop"):
            raise InputError(f'missing must be "raise" or "drop", not {self.missing!r}.')
        if self.undefined is not None and not isinstance(self.undefined, Real):
            raise InputError(f"undefined must be a number, not {self.undefined!r}.")
        if self.threshold is not None:
            if not isinstance(self.threshold, Real) or math.isnan(self.threshold):
                raise InputError(f"threshold must be a number, not {self.threshold!r}.")
            if self.prediction in ("label", "point"):
                raise InputError(f"threshold= does not apply to {self.prediction} predictions.")
            if self.prediction != "score" and not (
                0 <= self.threshold <= 1 or self.threshold == math.inf
            ):
                raise InputError(
                    f"A threshold on probabilities must be in [0, 1], not {self.threshold!r}. "
                    'For raw scores, pass prediction="score".'
                )

    def check_used(self, measures: Mapping[str, Measure]) -> None:
        """Warn of an option that none of the measures would heed."""
        each = measures.values()
        if self.threshold is not None and all(one.prediction != "label" for one in each):
            _warn_unused("threshold", measures, "measures of labels, such as accuracy")
        if self.link != "linear" and not any(
            one.prediction == "probability" and one._takes_scores for one in each
        ):
            _warn_unused("link", measures, "margin losses, such as L1HingeLoss")
        named = self.positive is not None
        listed = self.classes is not None and self.class_weights is None
        if (named or listed) and all(one.task != "classification" for one in each):
            readers = "measures of labels, probabilities or ranks"
            _warn_unused("positive" if named else "classes", measures, readers)


def _warn_unused(option: str, measures: Mapping[str, Measure], readers: str) -> None:
    bare = any(one.prediction is None for one in measures.values())
    advice = "Say what a function reads with lossary.measure." if bare else "Leave it out."
    warn(f"{option}= has no effect on {', '.join(measures)}: it is for {readers}. {advice}")


PUBLIC = frozenset(Options._fields) - {"where", "check_coding"}


def split_options(keywords: dict[str, Any]) -> tuple[Options, dict[str, Any]]:
    """The options among `keywords`, checked, and the rest: parameters of the measures."""
    names = [name for name in keywords if name in PUBLIC]
    options = Options(**{name: keywords[name] for name in names})
    options.check()
    return options, {name: value for name, value in keywords.items() if name not in names}
