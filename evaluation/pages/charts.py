"""Charts as inline SVG. They need no plotting library, and take the colour of the text around."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lossary.adapters.display.plots import Line
from lossary.adapters.display.tables import plain
from lossary.evaluation.pages.markup import Markup, element
from lossary.losses.facts import Floats

# Okabe and Ito's colours, which stay apart for colour-blind readers, with purple for their black.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c6bd1", "#b5a800")

_WIDTH, _TOP, _RIGHT, _ROW = 460, 30, 440, 20
_MOST_POINTS = 500
_DASHES = {"baseline": "5 4", "limit": "2 3"}


class Estimate(NamedTuple):
    """A named value, with the limits of its interval or NaN."""

    name: str
    value: float
    low: float
    high: float


class _Axis(NamedTuple):
    """The values from `low` to `high`, drawn between the pixels `start` and `end`."""

    low: float
    high: float
    start: float
    end: float

    def place(self, values: ArrayLike) -> Any:
        share = (np.asarray(values, np.float64) - self.low) / (self.high - self.low)
        return np.round(self.start + np.clip(share, 0, 1) * (self.end - self.start), 1)

    def ticks(self, least_step: float = 0) -> Iterator[tuple[float, str]]:
        rough = max((self.high - self.low) / 6, least_step)
        power = math.floor(math.log10(rough))
        step = next(each * 10.0**power for each in (1, 2, 5, 10) if each * 10.0**power >= rough)
        digits = max(math.ceil(math.log10(max(-self.low, self.high))) - power, 6)
        for count in range(math.ceil(self.low / step), math.floor(self.high / step) + 1):
            yield self.place(count * step), f"{count * step:.{digits}g}"


def _fit_axis(columns: Sequence[ArrayLike], start: float, end: float) -> _Axis:
    values = np.concatenate([np.asarray(each, np.float64) for each in columns])
    values = values[np.abs(values) < 1e300]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    size = max(-low, high)
    margin = (high - low) / 30 if high - low > max(1e-12 * size, 1e-300) else max(size / 10, 1)
    return _Axis(low - margin, high + margin, start, end)


def line_chart(
    lines: Sequence[Line],
    *,
    x_label: str,
    y_label: str,
    title: str,
    unit_square: bool = False,
    whole_x: bool = False,
) -> Markup:
    """The picture that `draw_lines` gives, with its legend beneath. `whole_x` is for counts."""
    left, bottom = 70, 270
    corners = [[0, 1]] * unit_square
    x = _fit_axis([*(line.x for line in lines), *corners], left, _RIGHT)
    y = _fit_axis([*(line.y for line in lines), *corners], bottom, _TOP)
    parts = _x_axis(x, x_label, bottom, whole_x)
    for at, text in y.ticks():
        parts += [_rule(left, at, _RIGHT, at), _text(text, left - 6, at + 4, "end")]
    parts.append(_text(y_label, -(_TOP + bottom) / 2, 12, "middle", 42, transform="rotate(-90)"))
    legend: dict[str, dict[str, Any]] = {}
    count = 0
    for line in lines:
        pen: dict[str, Any] = {"stroke": "#888", "stroke_dasharray": _DASHES.get(line.style)}
        if line.style not in _DASHES:
            pen = {"stroke": COLOURS[count % len(COLOURS)], "stroke_width": 1.8}
            count += 1
        parts += _draw(line, x, y, pen)
        if line.label:
            legend[line.label] = pen
    height = bottom + 44
    for label, pen in sorted(legend.items(), key=lambda item: "stroke_dasharray" in item[1]):
        parts.append(element("path", d=f"M{left} {height + 6}h20", **pen))
        parts.append(_text(label, left + 26, height + 10, "start", 54))
        height += 17
    return _picture(title, parts, height + 4)


def interval_chart(
    estimates: Sequence[Estimate], *, x_label: str, title: str, reference: float | None = None
) -> Markup:
    """A line for each estimate, and a dashed one at `reference`."""
    left = 16 + 7 * min(max(len(each.name) for each in estimates), 22)
    bottom = _TOP + _ROW * len(estimates) + 4
    marked = [] if reference is None else [reference]
    x = _fit_axis([*(each[1:] for each in estimates), marked], left, _RIGHT)
    parts = _x_axis(x, x_label, bottom)
    for at in x.place(marked):
        dashed = {"stroke": "#888", "stroke_dasharray": _DASHES["baseline"]}
        parts.append(element("path", d=f"M{at} {_TOP}V{bottom}", **dashed))
    for number, (name, value, low, high) in enumerate(estimates):
        y = _TOP + _ROW * number + 12
        parts.append(_text(name, left - 8, y + 4, "end", 22))
        if not math.isnan(high - low):
            span = f"M{x.place(low)} {y}H{x.place(high)}"
            parts.append(element("path", d=span, stroke=COLOURS[0], stroke_width=2))
        if math.isfinite(value):
            parts.append(element("circle", cx=x.place(value), cy=y, r=4, fill=COLOURS[0]))
        else:
            parts.append(_text("no finite value", left + 6, y + 4, "start", opacity=0.6))
    return _picture(title, parts, bottom + 44)


def _draw(line: Line, x: _Axis, y: _Axis, pen: dict[str, Any]) -> list[Markup]:
    xs, ys = np.asarray(line.x, np.float64), np.asarray(line.y, np.float64)
    if line.style == "steps":
        xs, ys = xs.repeat(2)[:-1], ys.repeat(2)[1:]
    finite = np.isfinite(xs) & np.isfinite(ys)
    points = _thin(np.column_stack([x.place(xs[finite]), y.place(ys[finite])])).tolist()
    drawn = []
    if line.style != "mark":
        through = " ".join(f"{a:g},{b:g}" for a, b in points)
        drawn.append(element("polyline", points=through, fill="none", **pen))
    if line.style in ("dots", "mark"):
        dots = "".join(f"M{a:g} {b:g}h0" for a, b in points)
        drawn.append(element("path", d=dots, **pen | {"stroke_width": 6}, stroke_linecap="round"))
    return drawn


def _thin(points: Floats) -> Floats:
    """A bounded number of the points, evenly spaced along the line, so that pages stay small."""
    if len(points) <= _MOST_POINTS:
        return points
    along = np.append(0, np.abs(np.diff(points, axis=0)).sum(axis=1).cumsum())
    reached = along.searchsorted(np.linspace(0, along[-1], _MOST_POINTS // 2))
    # Both ends of each step are kept, so that a long straight one keeps its corners.
    return points[np.union1d(reached, np.maximum(reached - 1, 0))]


def _x_axis(x: _Axis, label: str, bottom: float, whole: bool = False) -> list[Markup]:
    parts = [_text(label, (x.start + x.end) / 2, bottom + 34, "middle", 48)]
    ticks = list(x.ticks(least_step=whole))
    room = 8 * max((len(text) for _, text in ticks), default=0)
    if len(ticks) > 1 and ticks[1][0] - ticks[0][0] < room:
        ticks = list(x.ticks(least_step=room * (x.high - x.low) / (x.end - x.start)))
    for at, text in ticks:
        parts += [_rule(at, _TOP, at, bottom), _text(text, at, bottom + 15, "middle")]
    return parts


def _rule(x1: float, y1: float, x2: float, y2: float) -> Markup:
    return element("path", d=f"M{x1} {y1}L{x2} {y2}", stroke="currentColor", opacity=0.14)


def _text(text: str, x: float, y: float, anchor: str, longest: int = 60, **more: Any) -> Markup:
    """Text that is too long is cut short, and shown in full when pointed at."""
    shown = plain(text)
    children = [shown] if len(shown) <= longest else [shown[: longest - 1] + "…"]
    children += [element("title", text)] * (len(shown) > longest)
    return element("text", *children, x=x, y=y, text_anchor=anchor, **more)


def _picture(title: str, parts: Sequence[Markup], height: float) -> Markup:
    return element(
        "svg",
        _text(title, 0, 15, "start", 56, font_size=13, font_weight=600),
        *parts,
        viewBox=f"0 0 {_WIDTH} {height}",
        style=f"width: 100%; max-width: {_WIDTH + 60}px; font-family: system-ui, sans-serif",
        font_size=12,
        fill="currentColor",
        role="img",
        aria_label=title,
    )
