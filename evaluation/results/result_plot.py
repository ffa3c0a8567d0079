"""The picture of an evaluation: the value of a measure in each fold."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from lossary.adapters.display.plots import Line, draw_lines
from lossary.adapters.display.tables import cell_text
from lossary.evaluation.folds.combine import part_of
from lossary.evaluation.tables.plot_axis import choose_measure

if TYPE_CHECKING:
    from lossary.evaluation.results.result import Evaluation


def plot_evaluation(result: "Evaluation", ax: Any, measure: Any) -> Any:
    key, axis = choose_measure(result._fold_scorer.measures, measure)
    whole, folds = result.measurement[key], result.per_fold[key]
    numbers = np.arange(1, len(folds) + 1)
    part = "Class" if result._fold_scorer.measures[key].task == "classification" else "Target"
    lines = []
    for label, value in whole.items() if isinstance(whole, Mapping) else [(None, whole)]:
        values = np.array([part_of(each, label) for each in folds])
        name = f"{result._model_name if label is None else f'{part} {label}'}: {cell_text(value)}"
        if gaps := int((~np.isfinite(values)).sum()):
            name += f" ({gaps:,} of {len(folds):,} folds have no finite value)"
        lines.append(Line(numbers, values, name, "mark"))
        if result._fold_scorer.measures[key].aggregation != "sum":
            lines.append(Line([0.5, len(folds) + 0.5], [value] * 2, "", "baseline", follows=True))
    title = f"Test folds of {result._resampling}"
    ax = draw_lines(ax, lines, x_label="Fold", y_label=axis, title=title)
    ax.set_xlim(0.5, len(folds) + 0.5)
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    return ax
