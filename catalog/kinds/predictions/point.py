"""A predicted number for each row, or one for each of several targets."""

from typing import Any, ClassVar

from lossary.adapters.columns.arrays import LooseNames, column_names
from lossary.adapters.columns.classes import format_labels
from lossary.adapters.columns.names import match_targets
from lossary.catalog.kinds.base import Example, Given, Kind, Matched
from lossary.catalog.kinds.options import Options
from lossary.losses.errors import Y_PRED, Y_TRUE, InputError, Option


class Point(Kind):
    name, title, noun, per_row = "point", "Numbers", "numbers", "a number"
    serves: ClassVar = {"label": "label"}
    usual = ("rms", "mae", "r2")
    example = Example(
        "Delivery times in days, weighted by the parcels in each shipment",
        [3, 5, 2, 8, 4],
        [2.5, 5, 3.5, 6, 4.5],
        [3, 1, 3, 1, 2],
    )

    def check_threshold(self, threshold: float) -> None:
        raise InputError(Option("threshold"), " does not apply to point predictions.")

    def match(self, given: Given, options: Options) -> list[Matched]:
        y, pred = given.y, given.pred
        if y.ndim == pred.ndim == 1:
            return [Matched(y, pred)]
        if y.shape != pred.shape:
            raise InputError(
                f"{given.key} needs one prediction for each true value, but ",
                Y_TRUE,
                f" has shape {y.shape} and ",
                Y_PRED,
                f" {pred.shape}.",
            )
        own, other = map(column_names, given.inputs)
        stated = (each for each in (own, other) if each and not isinstance(each, LooseNames))
        names = next(stated, list(range(y.shape[1])))
        if len(set(names)) < len(names):
            raise InputError(f"The targets' names repeat: {format_labels(names)}.")
        if own and other and set(own) & set(other) and _folded(own) != _folded(other):
            raise InputError(
                Y_TRUE,
                f" has the columns {format_labels(own)}, but ",
                Y_PRED,
                f" has {format_labels(other)}. Name them alike.",
            )
        places = match_targets(own, other) if own and other else range(len(names))
        return [
            Matched(y[:, at], pred[:, place], target=name)
            for at, (name, place) in enumerate(zip(names, places, strict=True))
        ]


def _folded(names: list[Any]) -> set[str]:
    return {str(name).casefold() for name in names}


KIND = Point()
