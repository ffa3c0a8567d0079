"""A lower and an upper bound for each row."""

from typing import Any

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import format_labels
from lossary.adapters.columns.families import names_a_normal
from lossary.adapters.columns.levels import rising_order
from lossary.catalog.kinds.base import Example
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.kinds.spread import NORMAL, Spread
from lossary.losses.errors import Y_PRED, InputError, Message, Option, warn


class Bounds(Spread):
    name, title, noun, per_row = "interval", "Intervals", "intervals", "an interval"
    layout, widths = "two, the lower and the upper bound", (2,)
    usual = ("coverage",)
    example = Example(
        "Delivery times in days, with a lower and an upper bound, weighted by parcels",
        [3, 5, 9],
        [[2, 4], [3, 6], [4, 7]],
        [4, 1, 2],
    )

    def arranged(self, table: Array, names: list[Any] | None, targets: list[Any] | None) -> Array:
        if names_a_normal(names):
            warn(
                Message(
                    f"The columns {format_labels(names or ())} are read as a lower and an upper "
                    "bound, but are named like a mean and its spread. For those, pass ",
                    Option("prediction", NORMAL),
                    ".",
                )
            )
        return table[:, ::-1] if table.shape[1] == 2 and rising_order(names) == [1, 0] else table

    def suspect(self, rows: Rows) -> Array:
        return rows.pred[:, 0] > rows.pred[:, 1]

    def remark(self, count: int, rows: int | None) -> None:
        """Models that fit each end apart cross now and then. Most rows do only by mistake."""
        if rows is not None and 2 * count > rows:
            raise InputError(
                "The columns of ",
                Y_PRED,
                " must be the lower and the upper bound, in that order, but the first is the "
                f"larger in {count:,} of {rows:,} rows.",
            )
        some = "some rows" if rows is None else f"{count:,} of {rows:,} rows"
        warn(f"The lower bound is above the upper in {some}. Those intervals count as misses.")


KIND = Bounds()
