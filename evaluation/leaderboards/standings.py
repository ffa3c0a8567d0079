"""Each model's rank by each measure, and its difference from the best."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from lossary.catalog.measures.measure import Measure
from lossary.evaluation.results import fold_statistics
from lossary.evaluation.results.scored_folds import ScoredFolds
from lossary.evaluation.tables.plot_axis import BETTER
from lossary.evaluation.tables.wide import measure_name
from lossary.evaluation.uncertainty.cells import Cell
from lossary.evaluation.uncertainty.estimation import ROUNDING
from lossary.evaluation.uncertainty.results import Comparison, Interval
from lossary.evaluation.uncertainty.spec import IntervalSpec
from lossary.losses.errors import InputError
from lossary.losses.stored import record


@record
class Standing(NamedTuple):
    """One model by one measure."""

    model: str
    rank: int | None
    """None where the value is undefined, or the measure has no direction."""
    own: Interval
    against_best: Comparison | None
    """None for the best itself."""


Standings = dict[Cell, list[Standing]]
"""For each number of a result, the models from the best down."""


def ranking_key(measures: Mapping[str, Measure]) -> str:
    """The first measure that says which way is better."""
    for key, measure in measures.items():
        if measure.direction in BETTER:
            return key
    raise InputError(
        f"Models cannot be ranked by {', '.join(measures)}, where neither lower nor higher is "
        "known to be better. Add a measure such as rms, or give a function its direction with "
        "lossary.measure."
    )


def pair_count(models: int) -> int:
    return models * (models - 1) // 2


def standings(
    models: Mapping[str, ScoredFolds], keys: Sequence[str], spec: IntervalSpec
) -> Standings:
    """By a measure without a direction, the models keep the order that the ranking one gives."""
    first = next(iter(models.values()))
    measures = {key: first._fold_scorer.measures[key] for key in keys}
    own = {name: fold_statistics.intervals(each, keys, spec) for name, each in models.items()}
    cells = list(next(iter(own.values())))
    ranks = {
        cell: _ranks({name: own[name][cell].estimate for name in models}, measures[cell[0]])
        for cell in cells
    }
    overall = ranks[next(cell for cell in cells if cell[0] == ranking_key(measures))]
    compared: dict[tuple[str, str], dict[Cell, Comparison]] = {}

    def against(name: str, best: str, cell: Cell) -> Comparison:
        if cell not in (done := compared.setdefault((name, best), {})):
            done |= fold_statistics.comparisons(models[name], models[best], cell[:1], spec)
        return fold_statistics.adjusted(done[cell], pair_count(len(models)))

    found = {}
    for cell in cells:
        best, *others = ranks[cell] if measures[cell[0]].direction in BETTER else overall
        found[cell] = [Standing(best, ranks[cell][best], own[best][cell], None)] + [
            Standing(name, ranks[cell][name], own[name][cell], against(name, best, cell))
            for name in others
        ]
    return found


def _ranks(values: Mapping[str, float], measure: Measure) -> dict[str, int | None]:
    """From the best down. Values that are equal but for rounding share a rank."""
    ranks: dict[str, Any] = {}
    if measure.direction in BETTER:
        defined = (name for name, value in values.items() if not math.isnan(value))
        order = sorted(defined, key=values.__getitem__, reverse=measure.direction == "maximize")
        for place, name in enumerate(order, 1):
            above = order[place - 2]
            equal = math.isclose(values[name], values[above], rel_tol=ROUNDING)
            ranks[name] = ranks[above] if place > 1 and equal else place
    return ranks | {name: None for name in values if name not in ranks}


def tied_with_best(lines: Sequence[Standing]) -> list[str]:
    """The models whose interval of the difference holds 0."""
    gaps = ((each.model, each.against_best) for each in lines)
    return [name for name, gap in gaps if gap is not None and gap.low <= 0 <= gap.high]


def verdict(cell: Cell, lines: Sequence[Standing]) -> str:
    """Which models cannot be told from the best, in plain words."""
    (best, *others), measure = lines, measure_name(*cell)
    if best.rank is None:
        return f"No model has a value of {measure}, so none is best."
    if not others:
        return f"By {measure}, {best.model} is best, as the only model."
    tied = tied_with_best(lines)
    untested = [name for name, _, _, gap in others if gap and math.isnan(gap.high - gap.low)]
    clauses = [f"{_listed(tied)} cannot be told from it"] if tied else []
    clauses += [f"{_listed(untested)} could not be tested against it"] if untested else []
    rest = ", and ".join(clauses) or "every other model is worse by more than chance"
    return f"By {measure}, {best.model} is best; {rest}."


def caveats(found: Standings) -> Iterator[str]:
    """Why numbers are not finite or intervals doubtful: once for each reason, with its models."""
    reasons: dict[tuple[Cell, str], list[str]] = {}
    for cell, lines in found.items():
        for each in lines:
            if reason := reason_of(each, lines[0]):
                reasons.setdefault((cell, reason), []).append(each.model)
    for (cell, reason), names in reasons.items():
        yield f"For {_listed(names)}, {measure_name(*cell)} {reason}."


def reason_of(standing: Standing, best: Standing) -> str:
    """Why its value is not finite or its difference doubtful, reading on from the measure."""
    if not math.isfinite(standing.own.estimate):
        return standing.own.reason
    gap = standing.against_best
    if gap is not None and gap.reason and math.isfinite(best.own.estimate):
        return f"minus that of {best.model} {gap.reason}"
    return ""


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
