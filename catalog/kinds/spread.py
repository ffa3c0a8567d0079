"""What the kinds share that predict one number by several, and how one is read as another."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array, column_names
from lossary.adapters.columns.labels import Column
from lossary.adapters.columns.levels import Levels
from lossary.adapters.models.estimators import Operation
from lossary.adapters.models.features import row_count
from lossary.adapters.models.outputs import raw_prediction
from lossary.catalog.kinds.base import Given, Kind, Matched, Wanted, kind_named, unpack
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.rows import Reading, Rows
from lossary.losses.errors import Y_PRED, Y_TRUE, InputError, Option
from lossary.losses.facts import Floats

NORMAL = "distribution(norm)"
"""What a model gives with its standard deviations."""


class Spread(Kind):
    """Several numbers in each row, which together predict one."""

    layout: str
    """The columns that it needs, for an error: "one per quantile"."""
    methods: tuple[str, ...] = ("predict_std", "predict")

    def given_by(self, model: Any, operation: Operation) -> str | None:
        return NORMAL if operation == "predict_std" else None

    def output(self, model: Any, operation: Operation, X: Any, wanted: Wanted) -> Array:
        output = raw_prediction(model, X)
        if not hasattr(output, "__len__"):
            output = self._columns_of(output, X)
        table = _as_table(self.convert(output, Options()))
        table = self.of_model(table, column_names(output), wanted.names)
        return table[:, 0] if table.shape[1] == 1 else table

    def _columns_of(self, output: Any, X: Any) -> Any:
        """The columns of an object that a model gave. Its kind must be known before any fit."""
        kind, table = unpack(output, np.empty(row_count(X))) or (self, output)
        if kind.spec != self.spec:
            raise InputError(f"It gives {kind.noun}. Pass ", Option("prediction", kind.spec), ".")
        return table

    def of_model(self, table: Array, names: list[Any] | None, targets: list[Any] | None) -> Array:
        """A model's table, whose names are not kept."""
        return self.arranged(table, names, targets)

    def arranged(self, table: Array, names: list[Any] | None, targets: list[Any] | None) -> Array:
        """The columns in the order that measures read them, where their names say it."""
        return table

    def match(self, given: Given, options: Options) -> list[Matched]:
        targets, names = map(column_names, given.inputs)
        y, pred = given.y, self.arranged(_as_table(given.pred), names, targets)
        if not self.fits(y, pred):
            raise InputError(
                f"{given.key} needs one column in ",
                Y_TRUE,
                ", and in ",
                Y_PRED,
                f" {self.layout}; their shapes are {y.shape} and {pred.shape}.",
            )
        return [Matched(y, pred)]

    def fits(self, y: Array, pred: Array) -> bool:
        return y.ndim == 1 and (self.has_any_width or pred.shape[1:] == self.widths)

    def columns(self, values: Floats, width: int) -> Floats:
        return np.repeat(values[:, None], width, axis=1)

    def around(self, centres: Floats, widths: Floats) -> Floats:
        """Predictions that reach so far to either side of their centres."""
        return centres[:, None] + widths[:, None] * np.linspace(-1, 1, self.widths[0])

    def extremes(self, width: int) -> Iterator[tuple[Array, Array]]:
        y = np.array([1.0, 2.0, 3.0, 5.0])
        for miss in (0, 0.5, -3, 1e30, -1e30):
            yield y, self.columns(y + miss, width)
            if width == self.widths[0]:
                yield from ((y, self.around(y + miss, size * y)) for size in (1e-3, 1, 1e30))

    def placeholder(self, rows: int, targets: tuple[int, ...]) -> Array:
        return self.columns(np.full(rows, 0.5), self.widths[0])


def _as_table(column: Any) -> Array:
    return column.reshape(len(column), -1)  # type: ignore[no-any-return]


class Predictive(Spread):
    """A whole distribution for each row, from which a point, an interval or quantiles follow."""

    def quantiles(self, matched: Matched, levels: Levels, key: str) -> Floats:
        """A column for each level. `key` is a measure to name in an error."""
        raise NotImplementedError

    def means(self, matched: Matched, key: str) -> Floats:
        raise NotImplementedError

    def shares_below(self, rows: Rows) -> tuple[Floats, Floats]:
        """The probability that each row gave to less than its truth, and to no more than it."""
        raise NotImplementedError

    def bounds(self, matched: Matched, alpha: float | None, key: str) -> Floats:
        """The central interval that leaves out the share `alpha`."""
        if alpha is None:
            raise InputError(
                f"{key} must be told which interval of the {self.noun} to read. For the central "
                f'90%, ask for "{key}(alpha=0.1)".'
            )
        return self.quantiles(matched, (alpha / 2, 1 - alpha / 2), key)

    def named(self, names: list[Any] | None) -> "Predictive":
        """This kind, with any arguments that the columns' names give it."""
        return self

    def whole(self, y_pred: Any, rows: int) -> tuple[Kind, Array]:
        """A caller's prediction as a table without names, and the kind that then says it all."""
        _, y_pred = unpack(y_pred, np.empty(rows)) or (self, y_pred)
        kind = self.named(names := column_names(y_pred))
        return kind, kind.arranged(_as_table(kind.convert(y_pred, Options())), names, None)

    def said_by(self, parameters: Mapping[str, Any]) -> Kind | None:
        return quantiles_at(parameters) or self

    def derived(
        self, own: Kind, parameters: Mapping[str, Any], estimates: str | None
    ) -> Kind | None:
        if own.name == "point":
            tau = parameters.get("tau", 0.5) if estimates == "quantile" else 0.5
            return _derived(self, own, tau if estimates in ("median", "quantile") else None)
        if own.name == "interval":
            return _derived(self, own, parameters.get("alpha"))
        if own.name == "quantiles" and (wanted := quantiles_at(parameters)):
            return self if wanted is self else _derived(self, wanted, None)
        return self if own.name == self.name else None


def two_draws(key: str) -> InputError:
    return InputError(
        f"{key} reads two columns as a lower and an upper bound, but another measure takes them "
        "for draws. If they are bounds, give their levels, as in ",
        Option("prediction", "quantiles(0.1, 0.9)"),
        ".",
    )


def quantiles_at(parameters: Mapping[str, Any]) -> Kind | None:
    """The kind of the quantiles at a measure's `levels`, if it has any."""
    levels = parameters.get("levels")
    if not isinstance(levels, tuple | list):
        return None
    return kind_named(f"quantiles({', '.join(repr(float(level)) for level in levels)})")


class Derived(Kind):
    """The columns of `source` as a measure of `target` reads them. Its rows are of that kind."""

    def __init__(self, source: Predictive, target: Kind, level: float | None) -> None:
        """`level` is that of a point, with None for the mean; or the alpha of an interval."""
        self.source, self.target, self.level = source, target, level
        self.name, self.noun, self.methods = target.name, target.noun, target.methods

    @property
    def spec(self) -> str | None:
        return self.target.spec

    def convert(self, column: Any, options: Options) -> Column:
        return self.source.convert(column, options)

    def match(self, given: Given, options: Options) -> list[Matched]:
        source, key, level = self.source, given.key, self.level
        (matched,) = source.match(given, options)
        matched = matched._replace(pred=matched.pred.astype(np.float64, copy=False))
        source.check(Rows(matched.y, matched.pred, None, Reading(source.spec)), options.where)
        with np.errstate(all="ignore"):
            if self.name == "interval":
                pred = source.bounds(matched, level, key)
            elif self.name == "quantiles":
                pred = source.quantiles(matched, self.target.levels, key)  # type: ignore[attr-defined]
            elif level is None:
                pred = source.means(matched, key)
            else:
                pred = source.quantiles(matched, (level,), key)[:, 0]
        return [Matched(matched.y, pred)]


_derived = cache(Derived)
