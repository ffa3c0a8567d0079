"""Some quantiles of each row's predicted distribution, at the levels that a measure is told."""

from lossary.catalog.kinds.base import Example, Spread


class Quantiles(Spread):
    name, title, noun, per_row = "quantiles", "Quantiles", "quantiles", "quantiles"
    layout, widths = "one per quantile", (3, *range(1, 100))
    example = Example(
        "Delivery times in days, with three predicted quantiles, weighted by parcels",
        [3, 5, 9],
        [[2, 3, 4], [3, 4, 6], [4, 5, 7]],
        [4, 1, 2],
    )


KIND = Quantiles()
