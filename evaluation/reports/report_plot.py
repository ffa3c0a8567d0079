"""The picture of a report: the value of a measure in each group."""

from typing import TYPE_CHECKING, Any

import numpy as np

from lossary.adapters.display.plots import Line, draw_lines, literal
from lossary.catalog.measures.measure import PARTS
from lossary.evaluation.folds.combine import combined
from lossary.evaluation.tables.plot_axis import choose_measure

if TYPE_CHECKING:
    from lossary.evaluation.reports.report_table import Report

_MOST_NAMED = 40


def plot_report(report: "Report", ax: Any, measure: Any) -> Any:
    key, axis = choose_measure(report._measures, measure)
    lines = [at for at, each in enumerate(report["measure"]) if each == key]
    parts = [n for n in PARTS if n in report.columns and n not in report.by]
    parts = [name for name in parts if report[name][lines[0]] is not None]
    numeric = ["rows", "weight", "value", *(["low", "high"] if report.level else [])]
    rows, weights, values, *limits = (np.array(report[name])[lines] for name in numeric)
    finite = np.isfinite(values)
    aggregation = report._measures[key].aggregation
    overall, about = [], "Groups combined by weight"
    if not parts and finite.sum() > 1 and aggregation in ("mean", "rms"):
        overall = [combined(values[finite].tolist(), weights[finite].tolist(), aggregation)] * 2
    title = f"With {100 * report.level:g}% intervals" if report.level else ""
    named = ", ".join([*report.by, *parts])

    if len(lines) > _MOST_NAMED:
        label = f"By {named}" + f" ({(~finite).sum():,} have no finite value)" * (not finite.all())
        drawn = [Line(rows[finite], values[finite], label, "mark")]
        if overall:
            drawn.append(Line([rows[finite].min(), rows.max()], overall, about, "baseline"))
        wide = rows.max() > 30 * rows[finite].min(initial=rows.max())
        ax = draw_lines(
            ax, drawn, x_label="Rows in the group", y_label=axis, title=title, log_x=wide
        )
        points = ax.lines[-len(drawn)]
        points.set(markersize=3, markeredgewidth=0)
        if limits:
            ax.vlines(rows, *limits, color=points.get_color(), alpha=0.25)
        return ax

    places = np.arange(len(lines))
    drawn = [Line(values, places, "", "mark")]
    if overall:
        drawn.append(Line(overall, [-0.5, len(lines) - 0.5], about, "baseline"))
    ax = draw_lines(ax, drawn, x_label=axis, y_label=named, title=title)
    if limits:
        ax.hlines(places, *limits, color=ax.lines[-len(drawn)].get_color())
    names = [", ".join(report._cell(n, at) for n in [*report.by, *parts]) for at in lines]
    ticks = [f"{literal(name or 'All', 30)} ({n:,})" for name, n in zip(names, rows, strict=True)]
    ax.set_yticks(places, ticks, size="x-small" if len(lines) > 20 else "medium")
    ax.set(ylim=(len(lines) - 0.5, -0.5), ylabel=literal(f"{named or 'group'} (rows)"))
    for at in places[~finite]:
        word = "undefined" if np.isnan(values[at]) else "infinite"
        ax.text(0.01, at, word, transform=ax.get_yaxis_transform(), va="center", color="0.45")
    return ax
