"""What the kinds that predict a time to an event share."""

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Self

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.missing import refuse_missing
from lossary.adapters.models.estimators import Operation, model_name
from lossary.adapters.models.nesting import descends_from, layers
from lossary.catalog.kinds.base import Given, Kind, Matched, Wanted, kind_named
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.kinds.survival.truth import TIME_TO_EVENT, Survival
from lossary.losses.errors import Y_PRED, Y_TRUE, InputError, Option
from lossary.losses.facts import Floats


def times_in(parameters: Iterable[Mapping[str, Any]]) -> tuple[float, ...]:
    """Every `time` and `times` among some measures' parameters, in order."""
    stated = (own.get(name) for own in parameters for name in ("time", "times"))
    found = (np.ravel(each) for each in stated if each is not None)
    return tuple(
        sorted({float(time) for each in found if each.dtype.kind in "fiu" for time in each})
    )


class OfSurvival(Kind):
    """By default, one number for each row that only puts the rows in order."""

    truth = TIME_TO_EVENT
    usual: tuple[str, ...] = ("concordance",)
    times: tuple[float, ...] = ()
    """Those of one measure; see `for_parameters`."""

    def for_parameters(self, parameters: Mapping[str, Any]) -> Self:
        own = copy.copy(self)
        own.times = times_in([parameters])
        return own

    def risks(self, rows: Rows, times: tuple[float, ...] = ()) -> Floats:
        """A number for each row that is higher where the event is expected sooner, or by then."""
        raise NotImplementedError

    def check_threshold(self, threshold: float) -> None:
        raise InputError(Option("threshold"), f" does not apply to {self.noun}.")

    def given_by(self, model: Any, operation: Operation) -> str | None:
        """scikit-survival's models say whether they predict risks or times."""
        if operation != "predict":
            return "survival" if operation == "predict_survival_function" else None
        for each in layers(model):
            if hasattr(each, "_predict_risk_score"):
                return "risk" if each._predict_risk_score else "time"
        known = any(descends_from(each, "SurvivalAnalysisMixin") for each in layers(model))
        return "risk" if known else None

    def output(self, model: Any, operation: Operation, X: Any, wanted: Wanted) -> Array:
        if (given := self.given_by(model, operation)) not in (None, self.name):
            raise InputError(
                f"At these parameters {model_name(model)} predicts {kind_named(given).noun}, and "
                f"no longer {self.noun}. Tune the two sorts apart."
            )
        return super().output(model, operation, X, wanted)

    def match(self, given: Given, options: Options) -> list[Matched]:
        if given.pred.ndim > 1:
            raise InputError(
                f"{given.key} reads one column of {self.noun}, but ",
                Y_PRED,
                f" has {given.pred.shape[1]}.",
            )
        return [Matched(given.y, given.pred)]

    def check(self, rows: Rows, where: Callable[[int], str]) -> None:
        """A prediction may be infinite, as a median time that is never reached is."""
        TIME_TO_EVENT.check(rows.y, Y_TRUE, where)
        if math.isnan(rows.pred.min()):
            refuse_missing(rows.pred, Y_PRED, where)

    def arguments(self, rows: Rows) -> tuple[Any, ...]:
        return Survival(rows.y[:, 0].copy(), rows.y[:, 1] == 1), self.for_function(rows).copy()

    def for_function(self, rows: Rows) -> Floats:
        """The prediction that a user's function of this kind gets."""
        return rows.pred

    @property
    def trial_options(self) -> dict[str, Any]:
        return {"prediction": self.name}

    @property
    def scale(self) -> float:
        """A time that samples lie on both sides of."""
        return max(self.times, default=0) or 1.0

    def placeholder(self, rows: int, targets: tuple[int, ...]) -> Array:
        return self.columns(np.ones((rows, 2)), 1)

    def guessed(self, times: Floats) -> Floats:
        """An ordinary prediction that expects the events at about these times."""
        return self.columns(np.column_stack([times, np.ones(len(times))]), 1)

    def samples(
        self, rng: "np.random.Generator", rows: int, width: int, allowed: Callable[[Floats], Floats]
    ) -> Iterator[tuple[Array, Array]]:
        for tied in (False, True, True):
            event, censoring = rng.exponential([[1], [2]], (2, rows))
            times = np.array([event, censoring, event * rng.lognormal(0, 0.7, rows)])
            event, censoring, guess = self.scale * (np.ceil(4 * times) / 4 if tied else times)
            y = np.column_stack([np.minimum(event, censoring), event <= censoring])
            yield y, self.guessed(guess)

    def extremes(self, width: int) -> Iterator[tuple[Array, Array]]:
        steps = self.scale * np.array([0.3, 0.6, 0.9, 1.2, 1.5, 1.8])
        truths = [np.column_stack([steps * size, np.ones(6)]) for size in (1e-9, 1, 1e9)]
        for y in truths:
            for other in (*truths, y[::-1]):
                yield y, self.columns(other, width)
