"""Drawing a measure against a hyperparameter, whose values need not be numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lossary.adapters.display.plots import Line, draw_lines, literal
from lossary.evaluation.tuning.range import Range
from lossary.evaluation.tuning.trials import value_text


def title_with_gaps(title: str, values: ArrayLike) -> str:
    """A point that cannot be drawn is counted, so that it does not go unnoticed."""
    gaps = ~np.isfinite(values)
    return title + f" ({gaps.sum():,} of {gaps.size:,} not finite)" * bool(gaps.any())


class ParameterAxis:
    """`places` has the x of each of `values`: itself, or its position in the range's list."""

    def __init__(self, range: Range, values: Sequence[Any]) -> None:
        self._range = range
        self._whole = all(isinstance(each, int) for each in values)
        self.places = np.array(values if range._numeric else range._positions(values), np.float64)

    def line(
        self,
        values: ArrayLike,
        label: str,
        *,
        spread: ArrayLike | None = None,
        only: Sequence[int] | None = None,
    ) -> Line:
        """The values, or those at the positions `only`, from left to right."""
        at = np.arange(len(self.places)) if only is None else np.array(only)
        at = at[np.argsort(self.places[at], kind="stable")]
        y = np.asarray(values)[at]
        band = None if spread is None else (y - np.asarray(spread)[at], y + np.asarray(spread)[at])
        return Line(self.places[at], y, label, "dots", band)

    def draw(self, ax: Any, lines: list[Line], y_label: str, title: str, values: ArrayLike) -> Any:
        name, log = self._range.name, self._range.scale == "log"
        title = title_with_gaps(title, values)
        ax = draw_lines(ax, lines, x_label=name, y_label=y_label, title=title, log_x=log)
        if not self._range._numeric:
            texts = [literal(value_text(each), 24) for each in self._range.values]
            slanted = {"rotation": 30, "ha": "right"} if sum(map(len, texts)) > 50 else {}
            ax.set_xticks(np.arange(len(texts)), texts, **slanted)
        elif self._whole and not log:
            ax.locator_params(axis="x", integer=True, min_n_ticks=1)
        return ax
