"""A leaderboard's picture: each model's difference from the best, with its interval."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from lossary.adapters.display.plots import Line, draw_lines, literal
from lossary.adapters.display.tables import cell_text
from lossary.evaluation.leaderboards.standings import Standing, Standings
from lossary.evaluation.pages.charts import Estimate, interval_chart
from lossary.evaluation.pages.markup import Markup
from lossary.evaluation.tables.wide import measure_name


def plot_standings(found: Standings, key: str, axis: str, ax: Any) -> Any:
    """`axis` is the label of the measure `key`."""
    rows = [
        (f"{each.model}{'' if label is None else f' [{label}]'}", each.own.estimate, gap)
        for (own_key, label), lines in found.items()
        if own_key == key
        for each, gap in zip(lines, _differences(lines), strict=True)
    ]
    places, (_, gaps, lows, highs) = np.arange(len(rows)), zip(*(r[2] for r in rows), strict=True)
    level = next(iter(found.values()))[0].own.level
    ax = draw_lines(
        ax,
        [Line(gaps, places, "", "mark"), Line([0, 0], [-0.5, len(rows) - 0.5], "", "baseline")],
        x_label=f"Difference from the best in {axis}",
        y_label="",
        title=f"With {100 * level:g}% intervals for all pairs at once",
    )
    ax.hlines(places, lows, highs, color=ax.lines[-2].get_color())
    ax.set_yticks(places, [f"{literal(name, 30)} ({cell_text(value)})" for name, value, _ in rows])
    ax.set_ylim(len(rows) - 0.5, -0.5)
    return ax


def standings_charts(found: Standings) -> list[Markup]:
    return [
        interval_chart(
            _differences(lines),
            x_label=f"Difference from {lines[0].model}",
            title=measure_name(*cell),
            reference=0,
        )
        for cell, lines in found.items()
    ]


def _differences(lines: Sequence[Standing]) -> list[Estimate]:
    return [
        Estimate(name, gap.estimate, gap.low, gap.high)
        if gap
        else Estimate(name, 0, math.nan, math.nan)
        for name, _, _, gap in lines
    ]
