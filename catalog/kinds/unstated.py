"""The columns of a bare function, which gets them as they came."""

from collections.abc import Callable
from typing import Any

from lossary.adapters.columns.arrays import as_array
from lossary.adapters.columns.labels import Column
from lossary.adapters.columns.missing import refuse_missing
from lossary.catalog.kinds.base import Given, Kind, Matched
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.kinds.truths import AS_GIVEN
from lossary.losses.errors import Y_PRED, Y_TRUE


class Unstated(Kind):
    name = numeric = None
    title, noun, per_row = "Not stated", "predictions", "a prediction"
    truth = AS_GIVEN

    def convert(self, column: Any, options: Options) -> Column:
        return as_array(column, Y_PRED)

    def match(self, given: Given, options: Options) -> list[Matched]:
        refuse_missing(given.y, Y_TRUE, options.where)
        refuse_missing(given.pred, Y_PRED, options.where)
        return [Matched(given.y, given.pred)]

    def check(self, rows: Rows, where: Callable[[int], str]) -> None:
        return


KIND = Unstated()
