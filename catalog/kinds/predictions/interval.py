"""A lower and an upper bound for each row."""

from collections.abc import Callable

from lossary.catalog.kinds.base import Example, Spread
from lossary.catalog.kinds.rows import Rows
from lossary.losses.errors import Y_PRED, InputError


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

    def check(self, rows: Rows, where: Callable[[int], str]) -> None:
        super().check(rows, where)
        if (crossed := rows.pred[:, 0] > rows.pred[:, 1]).any():
            raise InputError(
                "The columns of ",
                Y_PRED,
                " must be the lower and the upper bound, in that order, "
                f"but the first is the larger at {where(int(crossed.argmax()))}.",
            )


KIND = Bounds()
