"""Equally likely draws from each row's predicted distribution, in any order."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array, column_names
from lossary.adapters.columns.classes import format_labels
from lossary.adapters.columns.families import names_a_normal
from lossary.adapters.columns.levels import Levels, named_levels, rising_order
from lossary.catalog.kinds.base import Example, Forecasts, Given, Matched
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.kinds.spread import NORMAL, Predictive, quantiles_at, two_draws
from lossary.losses.errors import InputError, Option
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

    def match(self, given: Given, options: Options) -> list[Matched]:
        if options.prediction is None:
            _check_names(column_names(given.inputs[1]))
        return super().match(given, options)

    def of_model(self, table: Array, names: list[Any] | None, targets: list[Any] | None) -> Array:
        _check_names(names)
        return table

    def shares_below(self, rows: Rows) -> tuple[Floats, Floats]:
        y = rows.y[:, None]
        return (rows.pred < y).mean(axis=1), (rows.pred <= y).mean(axis=1)

    def quantiles(self, matched: Matched, levels: Levels, key: str) -> Floats:
        return np.quantile(matched.pred, levels, axis=1).T

    def bounds(self, matched: Matched, alpha: float | None, key: str) -> Floats:
        if matched.pred.shape[1] == 2:
            raise two_draws(key)
        return super().bounds(matched, alpha, key)

    def means(self, matched: Matched, key: str) -> Floats:
        return matched.pred.mean(axis=1)  # type: ignore[no-any-return]

    def forecasts(self, rng: "np.random.Generator", width: int) -> Iterator[Forecasts]:
        """The truth is any one of some members, and lies move them, spread them or gather them."""
        for members in rng.lognormal(0, 1, (3, width)):
            mean = members.mean()
            lies = [mean + size * (members - mean) for size in (0, 0.8, 1.2)]
            lies += [members + rng.normal(0, size, width) for size in (0.05, 0.5)]
            honest, *dishonest = (np.tile(each, (width, 1)) for each in (members, *lies))
            yield Forecasts(members, np.ones(width), honest, dishonest)


def _check_names(names: list[Any] | None) -> None:
    """Refuse to take for draws what is named as something else."""
    if names_a_normal(names):
        what, advice = "a mean and its spread", Option("prediction", NORMAL)
    elif len(names or ()) > 1 and rising_order(names):
        kind = quantiles_at({"levels": sorted(named_levels(names) or ()) or None})
        what, advice = "quantiles", Option("prediction", kind.spec if kind else "quantiles")
    else:
        return
    raise InputError(
        f"The columns {format_labels(names or ())} are named like {what}, not like draws. Pass ",
        advice,
        ", or ",
        Option("prediction", "ensemble"),
        " if they are draws.",
    )


KIND = Ensemble()
