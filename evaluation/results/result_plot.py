"""The picture of an evaluation: the value of a measure in each fold."""

from typing import Any

import numpy as np

from lossary.adapters.display.plots import Line, draw_lines
from lossary.adapters.display.tables import cell_text
from lossary.evaluation.results.scored_folds import ScoredFolds
from lossary.evaluation.tables.plot_axis import choose_measure


def plot_evaluation(result: ScoredFolds, ax: Any, measure: Any) -> Any:
    key, axis = choose_measure(result._fold_scorer.measures, measure)
    folds = result._results
    numbers = np.arange(1, len(folds) + 1)
    part = result._label_column(key).capitalize()
    lines = []
    for _, label in result._cells([key]):
        value, values = result._value(key, label), np.array(result._fold_values(key, label))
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
