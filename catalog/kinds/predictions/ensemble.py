"""Equally likely draws from each row's predicted distribution, in any order."""

from collections.abc import Iterator

import numpy as np

from lossary.adapters.columns.levels import Levels
from lossary.catalog.kinds.base import Example, Forecasts, Matched
from lossary.catalog.kinds.spread import Predictive
from lossary.losses.facts import Floats


class Ensemble(Predictive):
    name, title, noun, per_row = "ensemble", "Ensembles", "ensembles", "an ensemble's members"
    layout, widths = "one per member", (4, 1)
    usual = ("crps",)
    example = Example(
        "Rainfall in millimetres, with four simulated values, weighted by the area of each cell",
        [2, 0, 7],
        [[1, 2, 2, 6], [0, 0, 1, 3], [2, 3, 5, 6]],
        [4, 1, 2],
    )

    def quantiles(self, matched: Matched, levels: Levels, key: str) -> Floats:
        return np.quantile(matched.pred, levels, axis=1).T

    def means(self, matched: Matched, key: str) -> Floats:
        return matched.pred.mean(axis=1)  # type: ignore[no-any-return]

    def forecasts(self, rng: np.random.Generator, width: int) -> Iterator[Forecasts]:
        """The truth is any one of some members, and lies move them, spread them or gather them."""
        for members in rng.lognormal(0, 1, (3, width)):
            mean = members.mean()
            lies = [mean + size * (members - mean) for size in (0, 0.8, 1.2)]
            lies += [members + rng.normal(0, size, width) for size in (0.05, 0.5)]
            honest, *dishonest = (np.tile(each, (width, 1)) for each in (members, *lies))
            yield Forecasts(members, np.ones(width), honest, dishonest)


KIND = Ensemble()
