"""Line charts as plain data, laid out on a square of 1000 units that the page stretches."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from lossary.losses.facts import Floats


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    title: str = ""

    def share(self, value: float) -> float:
        """How far along the value lies, in percent."""
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    def ticks(self) -> list[tuple[float, str]]:
        rough = (self.high - self.low) / 7
        power = 10 ** math.floor(math.log10(rough))
        step = next(each * power for each in (1, 2, 5, 10) if each * power >= rough)
        steps = range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)
        return [(self.share(each * step), number(each * step)) for each in steps]


@dataclass(frozen=True)
class Trace:
    label: str
    frames: Sequence[Floats]
    """The heights at each position of the slider; one set where there is none."""
    start: int = 0
    style: str = "c0"
    """Its CSS class: a colour from c0 to c7, "guide", or "off"."""
    gaps: Sequence[Sequence[int]] = ()
    """For each frame, the points that the line jumps to."""

    @property
    def shown(self) -> Floats:
        return self.frames[self.start]

    @property
    def flat(self) -> bool:
        return bool(np.allclose(self.shown, self.shown[0], rtol=1e-9, atol=1e-12))

    def data(self) -> str:
        return _json([_rounded(frame) for frame in self.frames])

    def gap_data(self) -> str:
        return _json(self.gaps or [[] for _ in self.frames])


@dataclass(frozen=True)
class ShadedArea:
    """The shaded region between two heights, wherever `top` has a value."""

    top: Floats
    bottom: Floats


@dataclass(frozen=True)
class Chart:
    xs: Floats
    lines: Sequence[Trace]
    x: Scale
    y: Scale
    caption: str = ""
    marks: dict[str, float] = field(default_factory=dict)
    """Labelled places on the horizontal axis."""
    area: ShadedArea | None = None

    def side(self, x: float) -> str:
        """Where a mark's label stands: away from a close neighbour, if it has one on one side."""
        gaps = [self.x.share(other) - self.x.share(x) for other in self.marks.values()]
        sides = {"before" if gap > 0 else "after" for gap in gaps if 0 < abs(gap) < 30}
        return sides.pop() if len(sides) == 1 else "over"

    def path(self, line: Trace, every: int = 1) -> str:
        gaps = line.gaps[line.start] if line.gaps and every == 1 else ()
        return self._through(self.xs[::every], line.shown[::every], gaps)

    def _through(self, xs: Floats, ys: Floats, gaps: Sequence[int] = ()) -> str:
        """SVG path data, with a gap at each jump and wherever there is no value."""
        steps, pen = [], "M"
        for place, (x, y) in enumerate(zip(xs.tolist(), ys.tolist(), strict=True)):
            pen = "M" if place in gaps else pen
            if math.isfinite(y):
                top = min(max(1000 - 10 * self.y.share(y), -9000), 9000)
                steps.append(f"{pen}{10 * self.x.share(x):.5g} {top:.5g}")
            pen = "L" if math.isfinite(y) else "M"
        return "".join(steps)

    def outline(self, area: ShadedArea) -> str:
        inside = np.isfinite(area.top)
        xs, top, bottom = self.xs[inside], area.top[inside], area.bottom[inside]
        return self._through(np.r_[xs, xs[::-1]], np.r_[top, bottom[::-1]])

    def data(self) -> str:
        ends = {"x": [self.x.low, self.x.high], "y": [self.y.low, self.y.high]}
        return _json({"xs": _rounded(self.xs), **ends})


def chart(
    xs: Floats,
    lines: Sequence[Trace],
    x: str,
    y: str,
    caption: str = "",
    marks: dict[str, float] | None = None,
    include: Sequence[float] = (),
) -> Chart:
    """A chart whose height fits the lines and `include`."""
    low, high = _extent([*(line.shown for line in lines), np.array(include, np.float64)])
    if lines[0].flat:
        low, high = min(low, 0), max(high, 0)
    pad = (high - low) / 25 if high - low > 1e-9 * max(abs(high), 1e-9) else max(abs(high), 1) / 2
    across = Scale(float(xs.min()), float(xs.max()), x)
    return Chart(xs, lines, across, Scale(low - pad, high + pad, y), caption, marks or {})


def number(value: float) -> str:
    return f"{value + 0.0:.4g}".replace("-", "−").replace("inf", "∞")


def _extent(arrays: Sequence[Floats]) -> tuple[float, float]:
    values = np.concatenate(arrays)
    values = values[np.abs(values) < 1e300]
    return (float(values.min()), float(values.max())) if len(values) else (0, 1)


def _rounded(values: Floats) -> list[float | None]:
    return [float(f"{each:.4g}") if math.isfinite(each) else None for each in values.tolist()]


def _json(data: object) -> str:
    return json.dumps(data, separators=(",", ":"))
