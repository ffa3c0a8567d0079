"""Losses drawn against their residual or margin."""

from typing import Any, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import is_number
from lossary.adapters.display.plots import Line, draw_lines
from lossary.catalog.registry.specs import resolve_all
from lossary.losses.base import Loss
from lossary.losses.errors import InputError


class _Axis(NamedTuple):
    label: str
    truth: float
    span: tuple[float, float]


def _axis(key: str, loss: Loss | None) -> _Axis:
    if loss is None or loss.reads == "label":
        raise InputError(f"{key} has no shape to draw. Pass a loss such as HuberLoss or hinge.")
    if loss.reads == "score":
        return _Axis("Margin y·ŷ", 1, (-2, 2))
    if loss.reads == "probability":
        return _Axis("Predicted probability, for y = 1", 1, (0.01, 1))
    if loss.link == "log":
        return _Axis("Log of the predicted mean, for y = 1", 1, (-2, 2))
    if loss.truth is not None and loss.truth.excludes(np.zeros(1)).any():
        return _Axis("Prediction, for y = 1", 1, (0.1, 3))
    return _Axis("Residual ŷ − y", 0, (-3, 3))


def plot_losses(
    losses: Any, *, ax: Any = None, span: tuple[float, float] | None = None, deriv: bool = False
) -> Any:
    """Draw a loss, or a list of losses or specs, and return the matplotlib axes.

    They must share a horizontal axis, such as the residual or the margin; `span` is its range.
    With `deriv=True` their derivatives are drawn instead.

    >>> from matplotlib.figure import Figure
    >>> plot_losses(["L2DistLoss", "HuberLoss(delta=1)"], ax=Figure().subplots()).get_xlabel()
    'Residual ŷ − y'
    """
    measures = resolve_all(losses)
    axes = {_axis(key, measure.loss): key for key, measure in measures.items()}
    if len(axes) > 1:
        uses = "; ".join(f"{key}: {axis.label}" for axis, key in axes.items())
        raise InputError(f"These losses have different axes ({uses}). Draw them apart.")
    (axis,) = axes
    ends = axis.span if span is None else span
    if np.shape(ends) != (2,) or not all(map(is_number, ends)) or ends[0] >= ends[1]:
        raise InputError(f"span must be (low, high), with low below high, not {span!r}.")
    x = np.linspace(*ends, 1201)
    lines = [
        Line(x, (measure.loss.deriv if deriv else measure.loss)(axis.truth, x), key)
        for key, measure in measures.items()
        if measure.loss is not None
    ]
    lines.append(Line(ends, [0, 0], style="baseline"))
    y_label = "Derivative in the prediction" if deriv else "Loss"
    return draw_lines(ax, lines, x_label=axis.label, y_label=y_label)
