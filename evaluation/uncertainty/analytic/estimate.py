"""Analytic intervals and comparisons, from the totals of the rows' influence."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.catalog.scoring.groups import Key
from lossary.catalog.scoring.tally import Outcome
from lossary.evaluation.uncertainty.analytic.influence import Linearisation, Totals
from lossary.evaluation.uncertainty.analytic.linearise import RocArea, Smooth, bounds_of
from lossary.evaluation.uncertainty.analytic.score_test import (
    ScoreTest,
    roc_dispersion,
    wilson_limits,
)
from lossary.evaluation.uncertainty.analytic.sums import GROUP, KeyedSums, design_variances
from lossary.evaluation.uncertainty.cells import Cell
from lossary.evaluation.uncertainty.results import Limits, no_limits
from lossary.evaluation.uncertainty.scarce_classes import ENOUGH, effective_sizes, scarce_class
from lossary.evaluation.uncertainty.spec import IntervalSpec
from lossary.losses.facts import Floats

_FLAT = 1e-13
_NO_DERIVATIVE = "has no analytic interval, because it has no finite derivative at these rows"


class _Classes(NamedTuple):
    """Sums over the true classes of each group, as groups by classes."""

    weights: Array
    row_squares: Array
    unit_squares: Array
    """The squared weights of the clusters, or again those of the rows."""


def analytic_limits(
    linear: Linearisation,
    totals: Totals | None,
    estimates: Mapping[Key, Mapping[Cell, Outcome]],
    spec: IntervalSpec,
) -> dict[Key, dict[Cell, Limits]]:
    """For each group."""
    found: dict[Key, dict[Cell, Limits]] = {key: {} for key in estimates}
    if totals is not None:
        with np.errstate(all="ignore"):
            limiter = _Limiter(linear, totals, spec)
            for cell, variances in zip(linear.terms, limiter.variances.values, strict=True):
                own = [estimates[key][cell] for key in linear.keys]
                for key, limits in zip(linear.keys, limiter.of(cell, own, variances), strict=True):
                    found[key][cell] = limits
    return {
        key: own or {cell: no_limits(each, spec.unit) for cell, each in estimates[key].items()}
        for key, own in found.items()
    }


def _class_count(linear: Linearisation, part: int) -> int:
    return 1 if (classes := linear.classes[part]) is None else len(classes.labels)


def _by_class(sums: KeyedSums, groups: int, clustered: bool, count: int) -> _Classes:
    places = sums.keys[GROUP] * count + sums.keys[-1]
    weights, squares = sums.totals
    columns = weights, squares, np.square(weights) if clustered else squares
    return _Classes(*(np.bincount(places, x, groups * count).reshape(-1, count) for x in columns))


class _Limiter:
    """Chooses the kind of limits for each number, and says where they are doubtful."""

    def __init__(self, linear: Linearisation, totals: Totals, spec: IntervalSpec) -> None:
        from scipy.special import stdtrit

        groups, clustered = len(linear.keys), spec.unit != "row"
        self.linear, self.totals, self.unit, self.units = linear, totals, spec.unit, spec.units
        self.variances = design_variances(totals.influence, groups, clustered)
        distinct, which = np.unique(self.variances.dof, return_inverse=True)
        self.quantiles = -stdtrit(distinct, (1 - spec.level) / 2)[which]
        self.classes = {
            at: _by_class(sums, groups, clustered, _class_count(linear, at))
            for at, sums in totals.weights.items()
        }
        self._tests: dict[str, ScoreTest] = {}

    def of(self, cell: Cell, estimates: Sequence[Outcome], variances: Floats) -> list[Limits]:
        """One number's limits in each group."""
        from scipy.special import stdtr

        values = np.array([each.value for each in estimates], np.float64)
        errors = np.sqrt(variances)
        errors[errors <= _FLAT * np.abs(values)] = 0
        low, high, caveats = self._limits(cell, values, errors)
        dof, p_values = self.variances.dof, np.full(len(values), math.nan)
        if self.linear.terms[cell][-1].side:
            p_values = 2 * stdtr(dof, np.where(values == 0, 0, -np.abs(values) / errors))
        lines = np.array([low, high, errors, dof, p_values]).T.tolist()
        found = [
            Limits(*line, given.reason or caveat)  # type: ignore[call-arg]
            for line, given, caveat in zip(lines, estimates, caveats, strict=True)
        ]
        for at in np.flatnonzero(~np.isfinite(values + errors) | np.isnan(low + high)).tolist():
            found[at] = Limits(reason=estimates[at].reason or _NO_DERIVATIVE)
        for at in np.flatnonzero(self.variances.units < 2).tolist():
            found[at] = no_limits(estimates[at], self.unit)
        return found

    def _limits(
        self, cell: Cell, values: Floats, errors: Floats
    ) -> tuple[Floats, Floats, list[str]]:
        terms = self.linear.terms[cell]
        first, paired = terms[0], terms[-1].side > 0
        bounds = (-math.inf, math.inf) if paired else bounds_of(first.linear.measure)
        holds_when_rare = True
        if (table := self.linear.table_of(cell)) is not None:
            assert isinstance(first.linear, Smooth)
            if cell[0] not in self._tests:
                squares = self.totals.cell_squares[first.part]
                self._tests[cell[0]] = ScoreTest(first.linear, table, squares, self.linear.scale)
            low, high = self._tests[cell[0]].limits(first.label, values, errors, self.quantiles)
        elif math.isfinite(bounds[1] - bounds[0]):
            holds_when_rare = isinstance(first.linear, RocArea)
            widths = np.square(self.quantiles) * self._dispersions(cell, values, errors, bounds)
            low, high = wilson_limits(values, widths, bounds)
        else:
            holds_when_rare = False
            reach = self.quantiles * errors
            low, high = np.maximum(values - reach, bounds[0]), np.minimum(values + reach, bounds[1])
        low, high = np.minimum(low, values), np.maximum(high, values)
        caveats = [""] * len(values)
        if self.unit != "row" or not holds_when_rare:
            for at, caveat in self._scarce(cell).items():
                caveats[at] = caveat
        for at in np.flatnonzero(errors == 0).tolist():
            if paired and values[at] == 0:  # two predictions may well score exactly the same
                caveats[at] = ""
            elif low[at] == high[at]:
                caveats[at] = f"is moved by no {self.unit}, so its interval hides the uncertainty"
            elif self.unit != "row":
                caveats[at] = (
                    "is moved by no cluster, so its interval takes the rows as independent"
                )
        return low, high, caveats

    def _dispersions(
        self, cell: Cell, values: Floats, errors: Floats, bounds: tuple[float, float]
    ) -> Floats:
        """The variance over (θ - low)(high - θ), which for a share of n rows is 1/n."""
        first, span = self.linear.terms[cell][0], bounds[1] - bounds[0]
        share = (values - bounds[0]) / span
        inside = (share > 0) & (share < 1)
        own = np.where(inside, np.square(errors / span) / (share * (1 - share)), 0)
        weights, squares, _ = self.classes[first.part]
        if not isinstance(first.linear, RocArea):
            return np.where(inside, own, squares.sum(axis=1) / weights.sum(axis=1) ** 2)
        if first.label is not None:
            classes = self.linear.classes[first.part]
            assert classes is not None
            at = classes.labels.index(first.label)
            weights, squares = (
                np.column_stack([x[:, at], np.delete(x, at, axis=1).sum(axis=1)])
                for x in (weights, squares)
            )
        by_weight = first.linear.measure.params.get("average") in ("weighted", "micro")
        counted = weights if by_weight and weights.shape[1] > 2 else np.sign(weights)
        factors = 2 * counted / counted.sum(axis=1, keepdims=True)
        typical = np.nansum(np.square(factors / weights) * squares, axis=1) / 3
        return np.where(
            (weights > 0).sum(axis=1) > 1, roc_dispersion(own, share, typical), math.nan
        )

    def _scarce(self, cell: Cell) -> dict[int, str]:
        """The groups in which far fewer units count than the degrees of freedom assume."""
        first = self.linear.terms[cell][0]
        classes, sums = self.linear.classes[first.part], self.classes[first.part]
        sizes = effective_sizes(sums.weights, sums.unit_squares)
        enough = np.minimum(ENOUGH, self.variances.units / 2)
        found = {}
        for at in np.flatnonzero(sizes.min(axis=1) < enough).tolist():
            if classes is None:
                few = f"has most of its weight in few {self.units}"
            elif name := scarce_class(
                first.linear.measure, classes, sizes[at], cell[1], enough[at]
            ):
                few = f"rests on few {self.units} of {name}"
            else:
                continue
            found[at] = f"{few}, so its interval may be too narrow"
        return found
