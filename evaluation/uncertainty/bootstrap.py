"""Scoring resamples of the rows, in batches whose draws do not depend on the number of threads."""

import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array, check_indexes, check_length
from lossary.adapters.columns.labels import encode
from lossary.adapters.columns.missing import refuse_missing
from lossary.adapters.display.tables import progress
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.builtin import all_measures
from lossary.catalog.registry.from_function import from_function
from lossary.catalog.scoring.scoring import Scoring, TargetRows
from lossary.catalog.scoring.tally import Outcome, finished
from lossary.evaluation.resampling.allocation import by_first_row
from lossary.evaluation.resampling.sample import generator_of
from lossary.evaluation.uncertainty.draws import draw_counts
from lossary.evaluation.uncertainty.redrawn import redraw_of, roc_areas
from lossary.losses.errors import InputError
from lossary.losses.facts import Floats
from lossary.losses.threads import map_threads

MAX_RESAMPLES = 1_000_000
MAX_VALUES = 1_000_000_000
"""The limit on resamples times results, each group, class and target counting as a result."""

_BATCH_CELLS = 1 << 17
_BATCHES_AT_ONCE = 256

Cell = tuple[str, Any]
"""One number of a result: the measure's key, and the class or target, or None."""


def cell_name(cell: Cell) -> str:
    key, label = cell
    return key if label is None else f"{key} of {label!r}"


class Plan(NamedTuple):
    """Make one with `plan_of`."""

    level: float
    resamples: int
    seed: int
    clusters: Array | None = None
    """The code of each original row's cluster."""


def plan_of(level: Any, resamples: Any, rng: Any) -> Plan:
    check_level(level)
    if not isinstance(resamples, Integral) or not 0 < int(resamples) <= MAX_RESAMPLES:
        raise InputError(
            f"resamples must be a whole number from 1 to {MAX_RESAMPLES:,}, not {resamples!r}."
        )
    if int(resamples) < (fewest := math.ceil(round(2 / (1 - level), 6)) - 1):
        raise InputError(
            f"A level of {level} needs at least {fewest:,} resamples, not {resamples}."
        )
    return Plan(float(level), int(resamples), int(generator_of(rng).integers(1 << 63)))


def check_level(level: Any) -> None:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise InputError(f"An interval's level must be between 0 and 1, as 0.95 is, not {level!r}.")


def clustered(plan: Plan, clusters: Any, scoring: Scoring, **beside: Any) -> Plan:
    """The plan that resamples whole clusters. `beside` are the columns of the same rows."""
    if clusters is None:
        return plan
    size = scoring.size + scoring.dropped
    return plan._replace(
        clusters=cluster_codes(clusters, size, scoring.kept, scoring.where, beside)
    )


def cluster_codes(
    clusters: Any,
    size: int,
    scored: Array | None,
    where: Callable[[int], str],
    beside: Mapping[str, Any],
) -> Array:
    """A code for each of `size` rows. Only the rows `scored`, which `where` names, need one."""
    check_indexes(**beside, clusters=clusters)
    labels = encode(clusters, "clusters", limit=None)
    check_length(labels.codes, "clusters", size)
    needed = labels if scored is None else labels.take(scored)
    refuse_missing(needed, "clusters", where, "Give every row a cluster.")
    return labels.codes


def check_size(plan: Plan, results: int) -> None:
    if results * plan.resamples > MAX_VALUES:
        raise InputError(
            f"{results:,} results with {plan.resamples:,} resamples each are over the limit of "
            f"{MAX_VALUES:,} in all. Ask for fewer resamples, groups or measures."
        )


def cells_of(outcomes: Mapping[str, Outcome]) -> dict[Cell, Outcome]:
    """One outcome for each number, with a reason only where that number is not finite."""
    return {
        (key, label): Outcome(number, "" if math.isfinite(number) else reason)
        for key, (value, reason) in outcomes.items()
        for label, number in (value.items() if isinstance(value, Mapping) else [(None, value)])
    }


class Units(NamedTuple):
    """What is drawn: the rows that have weight, or their clusters."""

    of_row: Array
    weights: Array


def units_of(scoring: Scoring, plan: Plan) -> Units:
    weights = scoring.parts[0].rows.ready(screen=False, keep_weightless=True).all_weights()
    weighty = weights > 0
    if plan.clusters is None or not weighty.any():
        return Units(np.arange(weighty.sum()), weights[weighty])
    codes = plan.clusters if scoring.kept is None else plan.clusters[scoring.kept]
    # Numbered afresh, so that the draws depend neither on the labels nor on other groups' clusters.
    of_row = by_first_row(np.unique(codes[weighty], return_inverse=True)[1])
    return Units(of_row, np.bincount(of_row, weights[weighty]))


def resampled(scorings: Sequence[Scoring], units: Units, plan: Plan) -> list[dict[Cell, Floats]]:
    """The values of each scoring's measures in the same resamples; NaN where undefined."""
    with np.errstate(all="ignore"):
        scorers = [_scorer(scoring, units.of_row) for scoring in scorings]
    size = max(_BATCH_CELLS // len(units.of_row), 1)
    starts = range(0, plan.resamples, size)
    found: list[dict[Cell, Floats]] = [{} for _ in scorings]

    def batch(number: int) -> list[dict[Cell, Floats]]:
        generator = np.random.Generator(np.random.SFC64([plan.seed, number]))
        count = min(size, plan.resamples - starts[number])
        table = draw_counts(len(units.weights), count, generator)
        with np.errstate(all="ignore"):
            return [scorer(table) for scorer in scorers]

    def batches(numbers: range) -> list[list[dict[Cell, Floats]]]:
        # A user's function need not be safe on threads, and small batches gain nothing from them.
        theirs = any(each._origin[0] is from_function for each in scorings[0].measures.values())
        if theirs or size > 16:
            return [batch(number) for number in numbers]
        return map_threads(lambda at: batch(numbers[at]), len(numbers))

    numbers = range(len(starts))
    rounds = [numbers[at : at + _BATCHES_AT_ONCE] for at in numbers[::_BATCHES_AT_ONCE]]
    for each in progress(rounds, total=len(rounds), description="Resampling"):
        for number, results in zip(each, batches(each), strict=True):
            for whole, part in zip(found, results, strict=True):
                for cell, values in part.items():
                    if cell not in whole:
                        whole[cell] = np.full(plan.resamples, np.nan)
                    whole[cell][starts[number] :][:size] = values
    return found


def _scorer(scoring: Scoring, units: Array) -> Callable[[Array], dict[Cell, Floats]]:
    options = scoring.options
    scorers = [
        (part.target, _part_scorer(part, units, options.undefined)) for part in scoring.parts
    ]

    def values(table: Array) -> dict[Cell, Floats]:
        found: dict[Cell, list[Floats]] = {}
        for target, scorer in scorers:
            for (key, label), column in scorer(table).items():
                apart = options.per_target and target is not None
                found.setdefault((key, target if apart else label), []).append(column)
        return {cell: np.divide(sum(each), len(each)) for cell, each in found.items()}

    return values


def _part_scorer(
    part: TargetRows, units: Array, undefined: float | None
) -> Callable[[Array], dict[Cell, Floats]]:
    view, rows = part.view, part.rows.ready(screen=False)
    areas = {key: roc_areas(rows, units) for key in view.measures if _is_roc_area(part, key, rows)}
    needs = {key: places for key, places in view.needs.items() if key not in areas}
    wanted = sorted({at for places in needs.values() for at in places})
    redraws = [redraw_of(view.recipes[at], rows, units) for at in wanted]
    needs = {key: [wanted.index(at) for at in places] for key, places in needs.items()}

    def values(table: Array) -> dict[Cell, Floats]:
        found: dict[Cell, Floats] = {(key, None): area(table) for key, area in areas.items()}
        if undefined is not None:
            found = {cell: np.where(np.isnan(x), undefined, x) for cell, x in found.items()}
        for number, summaries in enumerate(zip(*(each(table) for each in redraws), strict=True)):
            for key, places in needs.items():
                own = [summaries[at] for at in places]
                value = finished(view.measures[key], own, undefined).value
                for label, each in value.items() if type(value) is dict else [(None, value)]:
                    if (key, label) not in found:
                        found[key, label] = np.full(len(table), np.nan)
                    found[key, label][number] = each
        return found

    return values


def _is_roc_area(part: TargetRows, key: str, rows: Rows) -> bool:
    return (
        part.view.measures[key] == all_measures()["auc"]
        and rows.classes.positive is not None
        and (len(rows.classes.labels) == 2)
    )
