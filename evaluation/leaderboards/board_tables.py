"""A leaderboard as rows: for a terminal or notebook, a dataframe and JSON."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from lossary.evaluation.leaderboards.standings import Standings, reason_of
from lossary.evaluation.results.scored_folds import ScoredFolds
from lossary.evaluation.tables.table import as_columns, as_lines, with_error_bounds
from lossary.evaluation.tables.wide import measure_name

_OF_DIFFERENCE = ("difference", "low", "high", "p_value")
_OWN_LIMITS = ("value_low", "value_high")


def records(
    found: Standings, models: Mapping[str, ScoredFolds], failed: Mapping[str, Exception]
) -> list[dict[str, Any]]:
    """A line for each measure and model. One that failed has no numbers, and the reason."""
    lines, first = [], next(iter(models.values()))
    for (key, label), standings in found.items():
        measure = {"measure": key} | ({} if label is None else {first._label_column(key): label})
        for each in standings:
            name, rank, own, gap = each
            tested = (gap.estimate, gap.low, gap.high, gap.p_value) if gap else (0.0, 0.0, 0.0, 1.0)
            reason = reason_of(each, standings[0])
            lines.append(
                {"model": name, **measure, "value": own.estimate, "rank": rank}
                | dict(zip(_OF_DIFFERENCE, tested, strict=True))
                | {"value_low": own.low, "value_high": own.high}
                | {"fit_time": _fit_time(models[name]), "reason": reason and f"{key} {reason}"}
            )
        lines += [
            {"model": name, **measure, "value": math.nan, "reason": str(error)}
            for name, error in failed.items()
        ]
    columns = with_error_bounds(as_columns(lines))
    columns.pop("difference_error_bound", None)
    return as_lines(columns | {"reason": [reason or None for reason in columns["reason"]]})


def printed(
    found: Standings, models: Mapping[str, ScoredFolds], own_limits: bool
) -> list[dict[str, Any]]:
    """The best's line shows no difference from itself, and a fit time stands once."""
    lines, timed = [], set()
    cells = [(cell, each) for cell, standings in found.items() for each in standings]
    for (cell, standing), full in zip(cells, records(found, models, {}), strict=True):
        line: dict[str, Any] = {"measure": measure_name(*cell)}
        names = ["rank", "model", "value", "error_bound", *_OWN_LIMITS * own_limits]
        line |= {name: full[name] for name in names if name in full}
        if len(models) > 1:
            line |= {name: standing.against_best and full[name] for name in _OF_DIFFERENCE}
            line["p_value"] = standing.against_best and float(f"{full['p_value']:.2g}")
        if full["fit_time"] is not None and standing.model not in timed:
            line["fit_time"] = float(f"{full['fit_time']:.2g}")
        timed.add(standing.model)
        lines.append(line)
    return lines


def _fit_time(result: ScoredFolds) -> float | None:
    """The median over the folds, as a first fit also pays for imports; None where not known."""
    seconds = float(np.median([each.fit_time for each in result._results]))
    return None if math.isnan(seconds) else seconds
