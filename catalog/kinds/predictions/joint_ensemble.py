"""Equally likely draws of several targets together: rows by members by targets."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array, column_names, numbers
from lossary.adapters.columns.classes import format_labels
from lossary.adapters.columns.containers import to_numpy
from lossary.adapters.columns.levels import words_of
from lossary.adapters.columns.names import match_targets
from lossary.catalog.kinds.base import Example, Forecasts, Given, Matched
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.kinds.spread import Spread
from lossary.catalog.kinds.truths import Truth
from lossary.losses.errors import Y_PRED, Y_TRUE, InputError
from lossary.losses.facts import Floats
from lossary.losses.tensors import without_tensors

_TARGETS = 2


class _Vector(Truth):
    def level(self, values: Array) -> Array:
        return values.reshape(len(values), -1)[:, 0]


class JointEnsemble(Spread):
    """Its table holds the first member's targets, then the second's, and so on."""

    name, title, noun = "joint_ensemble", "Joint ensembles", "ensembles of several targets"
    per_row = "an ensemble's members, each with every target"
    truth, widths, methods = _Vector(), (4, 1), ("predict",)
    usual = ("energy_score",)
    example = Example(
        "Wind speed to the east and to the north, with three simulated pairs, weighted by capacity",
        [[3, 1], [0, 4]],
        [[[2, 1], [4, 0], [3, 3]], [[1, 1], [2, 5], [3, 2]]],
        [3, 1],
    )

    def convert(self, column: Any, options: Options) -> Array:
        if (
            isinstance(column, Mapping)
            and len({np.shape(each)[1:] for each in column.values()}) > 1
        ):
            raise InputError(Y_PRED, " must have the same number of members for each target.")
        with contextlib.suppress(ValueError):  # `numbers` says what is wrong
            column = to_numpy(column, Y_PRED)
            if column.ndim == 3:
                column = column.reshape(len(column), column.shape[1] * column.shape[2])
        return numbers(column, Y_PRED)

    def arranged(self, table: Array, names: list[Any] | None, targets: list[Any] | None) -> Array:
        if not names or len(names) < 2:
            return table
        places = np.arange(table.shape[1])
        if len(names) < len(places):  # each name has a table of one target's members
            order = match_targets(targets, names) if targets else range(len(names))
            if len(order) != len(names):
                raise InputError(Y_PRED, f" has draws of {len(names)} targets, not {len(order)}.")
            return table[:, places.reshape(len(names), -1)[order].T.ravel()]
        if not targets or len(targets) < 2:
            return table
        meant = [_target_of(name, targets) for name in names]
        if all(each is None for each in meant):
            return table
        own = [[at for at, each in enumerate(meant) if each == target] for target in targets]
        if None in meant or len(set(map(len, own))) > 1:
            raise InputError(
                "Some columns of ",
                Y_PRED,
                f" are named for the targets {format_labels(targets)}, but not equally many for "
                "each, and no others.",
            )
        return table[:, np.ravel(own, "F")]

    def match(self, given: Given, options: Options) -> list[Matched]:
        y, shape = given.y, np.shape(without_tensors(given.inputs[1], Y_PRED))
        names = column_names(given.inputs[1]) or ()
        count = 1 if y.ndim == 1 else y.shape[1]
        width = 1 if given.pred.ndim == 1 else given.pred.shape[1]
        tables = len(names) if 1 < len(names) < width else count
        if width % count or shape[2:] not in ((), (count,)) or tables != count:
            raise InputError(
                f"{given.key} needs ",
                Y_PRED,
                f" of shape (rows, members, {count}) for the {count} columns of ",
                Y_TRUE,
                f", not {shape or given.pred.shape}.",
            )
        return super().match(given, options)

    def fits(self, y: Array, pred: Array) -> bool:
        return True

    def arguments(self, rows: Rows) -> tuple[Any, ...]:
        y = rows.y.reshape(len(rows), -1)
        return y.copy(), rows.pred.reshape(len(y), -1, y.shape[1]).copy()

    def columns(self, values: Floats, width: int) -> Floats:
        return np.tile(values.reshape(len(values), -1), width)

    def placeholder(self, rows: int, targets: tuple[int, ...]) -> Array:
        return self.columns(np.full((rows, *targets), 0.5), self.widths[0])

    def samples(
        self, rng: "np.random.Generator", rows: int, width: int, allowed: Callable[[Floats], Floats]
    ) -> Iterator[tuple[Array, Array]]:
        for rounded in (np.copy, np.ceil):
            y = rng.lognormal(0.5, 0.7, (rows, _TARGETS))
            pred = self.columns(y, width) * rng.lognormal(0, 0.5, (rows, width * _TARGETS))
            yield allowed(rounded(y)), allowed(rounded(pred))

    def forecasts(self, rng: "np.random.Generator", width: int) -> Iterator[Forecasts]:
        """One lie keeps each target's own draws, and pairs them wrongly."""
        members = rng.normal(size=(width, _TARGETS))
        lies = [members * 0.8, members + 0.1, np.c_[members[:, 0], members[::-1, 1]]]
        honest, *dishonest = (np.tile(each.ravel(), (width, 1)) for each in (members, *lies))
        yield Forecasts(members, np.ones(width), honest, dishonest)


def _target_of(name: Any, targets: list[Any]) -> Any:
    """The target whose name is part of a column's, as in "wind_3"; the longest, if several are."""
    spaced = {each: f" {' '.join(words_of(each))} " for each in (name, *targets)}
    found = [target for target in targets if spaced[target] in spaced[name]]
    return max(found, key=lambda target: len(spaced[target]), default=None)


KIND = JointEnsemble()
