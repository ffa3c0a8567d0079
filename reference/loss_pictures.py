"""A loss's value and slope, at each position of its slider."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lossary.losses.base import Loss
from lossary.losses.facts import Floats
from lossary.losses.wrappers import WeightedMarginLoss
from lossary.reference.charts import Chart, Line, Scale, chart


@dataclass(frozen=True)
class Family:
    """Losses that share a horizontal axis, and so can be drawn together."""

    key: str
    title: str
    axis: str
    truth: float
    low: float
    high: float
    caption: str
    values: tuple[float, float] = (0, 1)
    slopes: tuple[float, float] = (0, 1)
    """The heights that the Compare page shows."""
    first: tuple[str, ...] = ()
    """The losses that the Compare page starts with."""

    def grid(self, points: int) -> Floats:
        return np.linspace(self.low, self.high, points).round(12)


RESIDUAL = Family(
    "residual",
    "Regression",
    "residual r = ŷ − y",
    0,
    -3,
    3,
    "The cost of one row. To the right of 0 the prediction is too high.",
    (-0.2, 4.2),
    (-3.25, 3.25),
    ("L2DistLoss", "L1DistLoss", "HuberLoss"),
)
MARGIN = Family(
    "margin",
    "Classification",
    "margin a = y·ŷ",
    1,
    -3,
    3,
    "The cost of one row. To the left of 0 the predicted class is wrong.",
    (-0.2, 4.2),
    (-3.2, 1.2),
    ("ZeroOneLoss", "L1HingeLoss", "LogitMarginLoss"),
)
LOG_MEAN = Family(
    "log",
    "Counts and amounts",
    "ŷ = ln(predicted mean), for y = 1",
    1,
    -2,
    2,
    "The cost of one row whose truth is 1. At 0 the predicted mean is right.",
    (-0.3, 8.3),
    (-6.4, 6.4),
    ("PoissonLoss", "GammaLoss"),
)
_PROBABILITY = Family(
    "probability",
    "",
    "predicted probability ŷ",
    1,
    0.02,
    0.98,
    "The cost of one row, by its class.",
)
_PREDICTION = Family("prediction", "", "prediction ŷ, for y = 1", 1, 0.1, 3, "The cost of one row.")
_SHARED_POINTS = 241
_SLOPE = "The derivative in ŷ: how hard that row pulls on a fit."


class Slider(NamedTuple):
    """A loss at several values of one parameter, or alone if it has no slider."""

    parameter: str
    values: Sequence[float]
    losses: Sequence[Loss]
    start: int


def slider_of(loss: Loss) -> Slider:
    if loss.slider is None:
        return Slider("", (), [loss], 0)
    name, steps = loss.slider
    values = sorted({*steps, loss.params[name]})
    losses = [type(loss)(**{**loss.params, name: value}) for value in values]
    return Slider(name, [*map(float, values)], losses, values.index(loss.params[name]))


def family_of(loss: Loss) -> Family:
    if loss.reads != "point":
        return MARGIN if loss.reads == "score" else _PROBABILITY
    if loss.link == "log":
        return LOG_MEAN
    return RESIDUAL if loss.truth is None else _PREDICTION


def loss_charts(loss: Loss) -> list[Chart]:
    """The value, and the slope if the loss has one."""
    family, slider = family_of(loss), slider_of(loss)
    if family is RESIDUAL:
        bend = max(map(abs, loss.traits.kinks or (0,)))
        bend = max(bend, 2 * loss.params.get("c", 0) if not loss.traits.convex else 0)
        reach = 6 if 2.5 < bend <= 10 else max(3, 1.5 * bend)
        reach = 1.5 if "circumference" in loss.params else reach
        family = replace(family, low=-reach, high=reach)
    truths = {"": family.truth}
    if family is _PROBABILITY:
        truths = {"y = 1": 1, "y = 0": 0}
    elif isinstance(loss, WeightedMarginLoss):
        truths = {"y = +1": 1, "y = −1": -1}
        family = replace(family, axis="score ŷ", caption="The cost of one row, by its class.")
    xs, charts = family.grid(241), []
    for title, kernel, caption in (("loss", "value", family.caption), ("slope", "deriv", _SLOPE)):
        lines = [
            _line(label or title, slider, kernel, truth, xs, f"c{place}")
            for place, (label, truth) in enumerate(truths.items())
        ]
        if np.isfinite(lines[0].shown).any():
            charts.append(chart(xs, lines, family.axis, title, caption, include=[0]))
    return charts


def shared_lines(name: str, slider: Slider) -> list[Line]:
    """The value and the slope on the grid of the loss's family, as `overlaid` takes them."""
    family = family_of(slider.losses[0])
    xs = family.grid(_SHARED_POINTS)
    return [_line(name, slider, kernel, family.truth, xs, "off") for kernel in ("value", "deriv")]


def overlaid(family: Family, losses: Sequence[list[Line]], styles: dict[str, str]) -> list[Chart]:
    """The value and the slope of several losses, on the family's fixed axes."""
    xs, across = family.grid(_SHARED_POINTS), Scale(family.low, family.high, family.axis)
    heights = Scale(*family.values, "loss"), Scale(*family.slopes, "slope")
    styled = [[replace(ln, style=styles.get(ln.label, "off")) for ln in pair] for pair in losses]
    return [Chart(xs, [pair[i] for pair in styled], across, up) for i, up in enumerate(heights)]


def _line(label: str, slider: Slider, kernel: str, truth: float, xs: Floats, style: str) -> Line:
    try:
        with np.errstate(all="ignore"):
            frames = [
                np.asarray(getattr(each, f"row_{kernel}")(np.full_like(xs, truth), xs), np.float64)
                for each in slider.losses
            ]
    except NotImplementedError:  # A user's loss need not have a derivative.
        frames = [np.full_like(xs, np.nan)] * len(slider.losses)
    return Line(label, [frame.reshape(xs.shape) for frame in frames], slider.start, style)
