"""A distribution from one of SciPy's families for each row, as a table of its parameters."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.families import Family, columns_of, family_named
from lossary.adapters.columns.levels import Levels
from lossary.adapters.columns.missing import check_finite
from lossary.adapters.models.deviations import means_and_deviations
from lossary.adapters.models.estimators import Operation
from lossary.catalog.kinds.base import Example, Forecasts, Kind, Matched, Wanted, kind_named
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.kinds.spread import NORMAL, Predictive
from lossary.losses.errors import Y_TRUE, InputError, Option
from lossary.losses.facts import Floats

_NARROW = 1e-20


class Distribution(Predictive):
    """Its columns are the family's shapes, then `loc`, then `scale` unless it is of counts."""

    name, title, noun = "distribution", "Distributions", "distributions"
    per_row, layout = "a distribution", "one per parameter"
    usual, screens = ("crps", "log_density_loss"), True
    example = Example(
        "Temperatures, with a predicted mean and standard deviation, weighted by population",
        [21, 17, 26],
        [[20, 2], [18, 1], [22, 3]],
        [4, 1, 2],
        f', prediction="{NORMAL}"',
    )

    def __init__(self, family: str | None = None) -> None:
        self._family = family
        self.widths = (2,) if family is None else (len(self.family.parameters),)

    @cached_property
    def family(self) -> Family:
        if self._family is None:
            raise InputError(
                "The family of the distributions is not known. Pass one from SciPy, such as "
                "scipy.stats.norm(means, deviations); or for a table of parameters ",
                Option("prediction", NORMAL),
                ", with SciPy's name for the family.",
            )
        return family_named(self._family)

    @property
    def spec(self) -> str | None:
        return self.name if self._family is None else f"{self.name}({self._family})"

    def with_arguments(self, arguments: tuple[str, ...]) -> Kind:
        return _of_family(", ".join(arguments))

    def said_by(self, parameters: Mapping[str, Any]) -> Kind | None:
        """A table without a family is of draws, for the measures that can read those."""
        return kind_named("ensemble")

    def unpacked(self, y_pred: Any, y_true: Any) -> tuple[Kind, Any] | None:
        found = columns_of(y_pred, y_true)
        return found and (_of_family(found[0].name), found[1])

    def output(self, model: Any, operation: Operation, X: Any, wanted: Wanted) -> Array:
        if operation == "predict_std":
            return means_and_deviations(model, X)
        return super().output(model, operation, X, wanted)

    def arranged(self, table: Array, names: list[Any] | None, targets: list[Any] | None) -> Array:
        return self.family.completed(table, names)

    def check(self, rows: Rows, where: Callable[[int], str]) -> None:
        check_finite(rows.y, Y_TRUE, where)
        self.family.check(rows.pred, where)

    def arguments(self, rows: Rows) -> tuple[Any, ...]:
        return rows.y.copy(), self.family.scipy(*rows.pred.T.copy())

    def sentence(self, columns: Mapping[Any, str]) -> str | None:
        roles = self.family.roles([*columns], len(columns))
        read = ", ".join(
            f"{name!r} as {role}" for name, role in zip(columns.values(), roles, strict=True)
        )
        return f"The parameters of {self._family}: {read}."

    def quantiles(self, matched: Matched, levels: Levels, key: str) -> Floats:
        shapes, loc, scale = self.family.split(matched.pred)
        return (loc + scale * self.family.scipy.ppf(np.array(levels)[:, None], *shapes)).T  # type: ignore[no-any-return]

    def means(self, matched: Matched, key: str) -> Floats:
        shapes, loc, scale = self.family.split(matched.pred)
        means: Floats = loc + scale * self.family.scipy.mean(*shapes)
        if not np.isfinite(means).all():
            raise InputError(f"{key} reads each distribution's mean, but some have none. Use mae.")
        return means

    def shares_below(self, rows: Rows) -> tuple[Floats, Floats]:
        shapes, loc, scale = self.family.split(rows.pred)
        standard = (rows.y - loc) / scale
        upper = self.family.scipy.cdf(standard, *shapes)
        if self.family.counts:
            return self.family.scipy.cdf(np.ceil(standard) - 1, *shapes), upper
        certain = np.isnan(standard)  # no scale, and no miss
        return np.where(certain, 0, upper), np.where(certain, 1, upper)

    # Samples are of the normal family.

    def for_parameters(self, parameters: Mapping[str, Any]) -> Kind:
        return kind_named(NORMAL)

    @property
    def trial_options(self) -> dict[str, Any]:
        return {"prediction": self.spec}

    def columns(self, values: Floats, width: int) -> Floats:
        return self.around(values, np.full(len(values), _NARROW))

    def around(self, centres: Floats, widths: Floats) -> Floats:
        return np.column_stack([centres, widths])

    def placeholder(self, rows: int, targets: tuple[int, ...]) -> Array:
        return np.tile(self.family.valid_row(), (rows, 1))

    def samples(
        self, rng: "np.random.Generator", rows: int, width: int, allowed: Callable[[Floats], Floats]
    ) -> Iterator[tuple[Array, Array]]:
        for y, centres in kind_named("point").samples(rng, rows, 1, allowed):
            yield y, self.around(centres, rng.lognormal(0, 0.5, rows))

    def forecasts(self, rng: "np.random.Generator", width: int) -> Iterator[Forecasts]:
        grid = np.linspace(-8, 8, 801)
        said = ((3, 2), (3.2, 2), (2.8, 2), (3, 1.8), (3, 2.2), (3, 0.1))
        honest, *dishonest = (np.tile(each, (len(grid), 1)) for each in said)
        yield Forecasts(3 + 2 * grid, np.exp(-(grid**2) / 2), honest, dishonest)


_of_family = cache(Distribution)
KIND = Distribution()
