"""The rows on which an evaluated model did worst."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.sparse import is_sparse, stacked
from lossary.catalog.kinds.options import stand_in
from lossary.catalog.measures.measure import NoRowValues
from lossary.evaluation.folds.fold_scorer import FoldScorer
from lossary.evaluation.folds.row_terms import row_terms
from lossary.evaluation.folds.run import FoldResult
from lossary.evaluation.resampling.sample import whole_number
from lossary.evaluation.tables.table import Table
from lossary.losses.errors import InputError
from lossary.losses.facts import Floats
from lossary.losses.stored import public


@public
class WorstRows(Table):
    """A line for each row, the worst first, with its `value` of the `measure`.

    `position` is the row's place in the data, and `index` its pandas label if it had one.
    `rows["position"]` is a column, and iterating gives each line as a dict.
    """

    def __init__(self, columns: dict[str, list[Any]], measure: str, note: str) -> None:
        super().__init__(columns)
        self.measure, self._note = measure, note

    def _about(self) -> dict[str, Any]:
        return {"measure": self.measure}

    def _notes(self) -> list[str]:
        return [self._note]

    def _cell(self, name: str, line: int) -> Any:
        cell = self._columns[name][line]
        return str(cell) if name == "index" else cell


def worst_rows(
    fold_scorer: FoldScorer,
    results: Sequence[FoldResult],
    count: int,
    keys: Sequence[str],
    weighted: bool,
) -> WorstRows:
    """By the first of `keys` that can rank rows."""
    whole_number(count, "n", 1)
    key, values = _first_with_row_values(fold_scorer, results, keys)
    measure = fold_scorer.measures[key]
    tested = np.concatenate([each.fold.test for each in results])
    rows, which, times = np.unique(tested, return_inverse=True, return_counts=True)
    means = np.bincount(which, values) / times
    weights = np.ones(len(rows)) if (given := fold_scorer.weights(rows)) is None else given
    # A gain, such as accuracy's, is ranked by how far it falls short of the best.
    best = measure.about.best or 0
    shortfall = means if measure.direction == "minimize" else best - means
    counted = np.flatnonzero(weights)
    shortfall = shortfall[counted]
    if weighted:
        shortfall = shortfall * weights[counted] ** (0.5 if measure.aggregation == "rms" else 1)
    chosen = counted[np.lexsort([-shortfall, ~np.isnan(shortfall)])[:count]]

    columns: dict[str, list[Any]] = {"position": rows[chosen].tolist()}
    if fold_scorer.target.index is not None:
        columns["index"] = fold_scorer.target.index[rows[chosen]].tolist()
    # Where a row was tested several times, the prediction shown is its worst.
    by_badness = np.lexsort([-values if measure.direction == "minimize" else values, which])
    places = by_badness[(times.cumsum() - times)[chosen]]
    columns |= _truth_and_prediction(fold_scorer, results, key, rows[chosen], places)
    if given is not None:
        columns["weight"] = weights[chosen].tolist()
    columns["value"] = means[chosen].tolist()
    note = f"value is the row's own {key}; the order {'counts' if weighted else 'ignores'} weights."
    note = note if given is not None else f"value is the row's own {key}."
    if times.max() > 1:
        note += " It is the mean over the row's tests, of which the worst prediction is shown."
    return WorstRows(columns, key, note)


def _first_with_row_values(
    fold_scorer: FoldScorer, results: Sequence[FoldResult], keys: Sequence[str]
) -> tuple[str, Floats]:
    for key in keys:
        if fold_scorer.measures[key].direction in ("minimize", "maximize"):
            try:
                return key, np.concatenate(
                    [_row_values(fold_scorer, key, each) for each in results]
                )
            except NoRowValues:
                continue
    raise InputError(
        f"Rows cannot be ranked by {', '.join(keys)}: that needs a measure with a direction and a "
        "value for each row. Evaluate with one such as mae, rms, log_loss or accuracy."
    )


def _row_values(fold_scorer: FoldScorer, key: str, result: FoldResult) -> Floats:
    terms = np.array([*row_terms(fold_scorer, key, result)[1].values()])
    values = np.sqrt(terms) if fold_scorer.measures[key].aggregation == "rms" else terms
    if (instead := stand_in(fold_scorer.options.undefined)) is not None:
        values[np.isnan(values)] = instead
    return values.mean(axis=0)  # type: ignore[no-any-return]


def _truth_and_prediction(
    fold_scorer: FoldScorer, results: Sequence[FoldResult], key: str, rows: Array, places: Array
) -> dict[str, list[Any]]:
    """`places` are positions among all the folds' predictions."""
    operation, (values, labels, classes, *_) = (
        fold_scorer.responses[key].operation,
        fold_scorer.target,
    )
    output = stacked([each.predictions[operation] for each in results])[places]
    if (joint := fold_scorer.joint) and values is not None:
        listed = partial(joint.listed, names=fold_scorer.target.names)
        said = listed(output) if is_sparse(output) else output.tolist()
        return {"y_true": listed(values[rows]), "y_pred": said}
    if labels is None or classes is None:
        assert values is not None
        return {"y_true": values[rows].tolist(), "y_pred": output.tolist()}
    truth = [labels.values[code] for code in labels.codes[rows]]
    kind = fold_scorer.kinds_kept([operation]).get(operation)
    if kind is None or kind.raw or output.ndim == 1:
        return {"y_true": truth, "y_pred": output.tolist()}
    own = output[np.arange(len(rows)), [classes.labels.index(label) for label in truth]]
    return {"y_true": truth, "p_true": own.tolist()}
