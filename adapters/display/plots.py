"""Drawing plain arrays with matplotlib. Every text is shown as given, never read as mathtext.

Each function draws on `ax`, or on a new figure for None, and returns the axes.
"""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lossary.adapters.display.tables import cell_text, plain
from lossary.adapters.extras import require
from lossary.losses.errors import InputError
from lossary.losses.facts import Floats

Style = Literal["line", "steps", "dots", "mark", "star", "faint", "baseline", "limit"]

_STYLES: dict[str, dict[str, Any]] = {
    "line": {},
    "steps": {"drawstyle": "steps-pre"},
    "dots": {"marker": "o", "markersize": 4},
    "mark": {"marker": "o", "linestyle": "none", "markeredgecolor": "black", "zorder": 3},
    "star": {"marker": "*", "markersize": 14, "linestyle": "none", "mec": "black", "zorder": 4},
    "faint": {"linewidth": 1, "alpha": 0.45, "zorder": 1.5},
    "baseline": {"linestyle": "--", "linewidth": 1, "zorder": 1},
    "limit": {"linestyle": ":", "linewidth": 1, "zorder": 1},
}
_LONGEST_TEXT = 80
_MOST_IN_LEGEND = 12
_MOST_TICKS = 40
_MOST_WRITTEN = 15


class Line(NamedTuple):
    """With "steps", each y holds from the x before it. A "mark" is points without a line."""

    x: ArrayLike
    y: ArrayLike
    label: str = ""
    style: Style = "line"
    band: tuple[ArrayLike, ArrayLike] | None = None
    """The low and the high edge of a shaded band around it."""
    follows: bool = False
    """Whether it takes the colour of the line before it. Otherwise baselines are grey."""


def literal(text: object, longest: int = _LONGEST_TEXT) -> str:
    """`text` as matplotlib must be given it, to show it on one line as it is."""
    shown = plain(text)
    return (shown if len(shown) <= longest else shown[: longest - 1] + "…").replace("$", r"\$")


def labelled_axes(ax: Any, x_label: str, y_label: str, title: str = "") -> Any:
    if ax is None:
        _, ax = require("matplotlib.pyplot", "plot").subplots(layout="constrained")
    elif not hasattr(ax, "set_xlabel"):
        raise InputError(
            f"ax must be one matplotlib Axes, not of type {type(ax).__name__}. "
            "Pass the other arguments of plot by name."
        )
    ax.set(xlabel=literal(x_label), ylabel=literal(y_label), title=literal(title))
    return ax


def draw_lines(
    ax: Any,
    lines: Sequence[Line],
    *,
    x_label: str,
    y_label: str,
    title: str = "",
    unit_square: bool = False,
    log_x: bool = False,
    legend: str = "best",
) -> Any:
    """Lines add to those already on the axes, so that several results can share a plot."""
    ax = labelled_axes(ax, x_label, y_label, title)
    colour = None
    for line in lines:
        own = colour if line.follows else "0.45" if line.style in ("baseline", "limit") else None
        (drawn,) = ax.plot(line.x, line.y, color=own, **_STYLES[line.style])
        colour = drawn.get_color()
        if line.label:  # matplotlib hides a label that starts with an underscore
            drawn.set_label(" " * line.label.startswith("_") + literal(line.label))
        if line.band is not None:
            ax.fill_between(line.x, *line.band, color=colour, alpha=0.2, linewidth=0)
    if unit_square:
        ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    if log_x:
        ax.set_xscale("log")
    ax.grid(visible=True, alpha=0.25)
    _add_legend(ax, legend)
    return ax


def _add_legend(ax: Any, place: str) -> None:
    """A baseline that several results drew is listed once, and last."""
    pairs = list(zip(*ax.get_legend_handles_labels(), strict=True))
    baselines = {label: each for each, label in pairs if getattr(each, "zorder", None) == 1}
    listed = [(each, label) for each, label in pairs if label not in baselines]
    hidden = max(len(listed) - _MOST_IN_LEGEND, 0)
    listed = [*listed[:_MOST_IN_LEGEND], *((each, label) for label, each in baselines.items())]
    if listed:
        title = f"{hidden:,} more are not listed" if hidden else None
        ax.legend(*zip(*listed, strict=True), loc=place, fontsize="small", title=title)


def draw_matrix(
    ax: Any, matrix: Floats, names: Sequence[object], *, x_label: str, y_label: str, unit: str
) -> Any:
    """A square table as shaded cells, with their values written in where there is room."""
    ax = labelled_axes(ax, x_label, y_label)
    image = ax.imshow(matrix, cmap="Blues", vmin=0)
    ax.figure.colorbar(image, ax=ax, label=literal(unit))
    ticks = range(0, len(names), -(-len(names) // _MOST_TICKS))
    texts = [literal(names[tick], 24) for tick in ticks]
    slanted = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(ticks, texts, **(slanted if len(ticks) * max(map(len, texts)) > 40 else {}))
    ax.set_yticks(ticks, texts)
    ax.tick_params(labelsize="x-small" if len(ticks) > _MOST_WRITTEN else "medium")
    ax.grid(visible=False)
    if len(names) <= _MOST_WRITTEN:
        size, dark = min(11, 70 / len(names)), np.nanmax(matrix) / 2
        for (row, column), value in np.ndenumerate(matrix):
            ink = "white" if value > dark else "black"
            ax.text(column, row, cell_text(value), ha="center", va="center", color=ink, size=size)
    return ax
