"""Scoring resamples of the rows, in batches whose draws do not depend on the number of threads."""

from collections.abc import Callable, Sequence

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.display.tables import progress
from lossary.catalog.kinds.options import IfUndefined, stand_in
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.builtin import all_measures
from lossary.catalog.scoring.scoring import Scoring, TargetRows
from lossary.catalog.scoring.tally import finished
from lossary.evaluation.uncertainty.analytic.linearise import is_users
from lossary.evaluation.uncertainty.cells import Cell
from lossary.evaluation.uncertainty.draws import DrawnUnits
from lossary.evaluation.uncertainty.redrawn import redraw_of, roc_areas
from lossary.evaluation.uncertainty.spec import IntervalSpec
from lossary.losses.facts import Floats
from lossary.losses.threads import map_threads

_BATCH_CELLS = 1 << 17
_BATCHES_AT_ONCE = 256


def resampled(
    scorings: Sequence[Scoring], units: DrawnUnits, spec: IntervalSpec
) -> list[dict[Cell, Floats]]:
    """The values of each scoring's measures in the same resamples; NaN where undefined."""
    with np.errstate(all="ignore"):
        scorers = [_scorer(scoring, units) for scoring in scorings]
    size = max(_BATCH_CELLS // len(units.of_row), 1)
    starts = range(0, spec.resamples, size)
    found: list[dict[Cell, Floats]] = [{} for _ in scorings]

    def batch(number: int) -> list[dict[Cell, Floats]]:
        generator = np.random.Generator(np.random.SFC64([spec.seed, number]))
        count = min(size, spec.resamples - starts[number])
        table = units.draw(count, generator)
        with np.errstate(all="ignore"):
            return [scorer(table) for scorer in scorers]

    def batches(numbers: range) -> list[list[dict[Cell, Floats]]]:
        # Small batches gain nothing from threads.
        if size > 16 or any(map(is_users, scorings[0].measures.values())):
            return [batch(number) for number in numbers]
        return map_threads(lambda at: batch(numbers[at]), len(numbers))

    numbers = range(len(starts))
    rounds = [numbers[at : at + _BATCHES_AT_ONCE] for at in numbers[::_BATCHES_AT_ONCE]]
    for each in progress(rounds, total=len(rounds), description="Resampling"):
        for number, results in zip(each, batches(each), strict=True):
            for whole, part in zip(found, results, strict=True):
                for cell, values in part.items():
                    if cell not in whole:
                        whole[cell] = np.full(spec.resamples, np.nan)
                    whole[cell][starts[number] :][:size] = values
    return found


def _scorer(scoring: Scoring, units: DrawnUnits) -> Callable[[Array], dict[Cell, Floats]]:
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
    part: TargetRows, drawn: DrawnUnits, undefined: IfUndefined
) -> Callable[[Array], dict[Cell, Floats]]:
    view, rows, units = part.view, part.rows.ready(screen=False), drawn.of_row
    if drawn.strata is not None:
        rows = rows.reweighted(rows.all_weights() * drawn.rescaling()[units])
    areas = {key: roc_areas(rows, units) for key in view.measures if _is_roc_area(part, key, rows)}
    needs = {key: places for key, places in view.needs.items() if key not in areas}
    wanted = sorted({at for places in needs.values() for at in places})
    redraws = [redraw_of(view.recipes[at], rows, units) for at in wanted]
    needs = {key: [wanted.index(at) for at in places] for key, places in needs.items()}

    def values(table: Array) -> dict[Cell, Floats]:
        found: dict[Cell, Floats] = {(key, None): area(table) for key, area in areas.items()}
        if (instead := stand_in(undefined)) is not None:
            found = {cell: np.where(np.isnan(x), instead, x) for cell, x in found.items()}
        for number, summaries in enumerate(zip(*(each(table) for each in redraws), strict=True)):
            for key, places in needs.items():
                own = [summaries[at] for at in places]
                value = finished(view.measures[key], own, undefined).value
                for label, each in value.items() if type(value) is dict else [(None, value)]:
                    if (key, label) not in found:
                        found[key, label] = np.full(len(table), np.nan)
                    found[key, label][number] = each
        return found

    def of_domain(table: Array) -> dict[Cell, Floats]:
        """A resample may hold none of a group's rows. Then only a sum has a value."""
        held = table.any(axis=1)
        found = {}
        scored = table[held] if held.any() else np.ones_like(table[:1])  # to learn the cells
        for cell, column in values(scored).items():
            total = view.measures[cell[0]].aggregation == "sum"
            found[cell] = np.full(len(table), 0.0 if total else np.nan)
            found[cell][held] = column
        return found

    return values if drawn.strata is None else of_domain


def _is_roc_area(part: TargetRows, key: str, rows: Rows) -> bool:
    return (
        part.view.measures[key] == all_measures()["auc"]
        and rows.classes.positive is not None
        and (len(rows.classes.labels) == 2)
    )
