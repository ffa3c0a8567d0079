"""An evaluation as rows: for a terminal or notebook, a dataframe and JSON."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lossary.adapters.display.tables import cell_text
from lossary.evaluation.folds.combine import part_of, reason
from lossary.evaluation.results.pooling import pooling_caveats
from lossary.evaluation.results.scored_folds import ScoredFolds
from lossary.evaluation.tables.plot_axis import BETTER
from lossary.evaluation.tables.table import as_lines, with_error_bounds
from lossary.evaluation.tables.wide import measure_name

_MOST_FOLDS_SHOWN = 6


def records(result: ScoredFolds) -> list[dict[str, Any]]:
    rows = []
    for key, label in result._cells():
        value, folds = result._value(key, label), result._fold_values(key, label)
        pooled = part_of(result._pooled[key].value, label)
        row = {
            "measure": key,
            **({} if label is None else {result._label_column(key): label}),
            **as_lines(with_error_bounds({"value": [value], "pooled": [pooled]}))[0],
            "per_fold": folds,
            "operation": result.operation[key],
            "direction": result._fold_scorer.measures[key].direction,
        }
        if not np.isfinite([value, pooled, *folds]).all():
            why = reason(key, result._results) or result._pooled[key].reason
            row["reason"] = f"{key} {why}" if why else "a fold without weight has no value"
        rows.append(row)
    return rows


def about(result: ScoredFolds) -> dict[str, Any]:
    remarks = [*result._notes, *pooling_caveats(result)]
    return {
        "model": result._model_name,
        "resampling": result._resampling,
        "rows": result._row_count,
        "folds": len(result._results),
        "repeats": result._repeats,
        "weights": result._weighting,
        **({"notes": remarks} if remarks else {}),
    }


def printed(result: ScoredFolds) -> tuple[list[dict[str, Any]], list[str]]:
    """The lines and the notes of the printed table."""
    cells, count = list(result._cells()), len(result._results)
    values = [result._value(*cell) for cell in cells]
    gaps = count > 1 and np.isnan(values).any()
    table: dict[str, list[Any]] = {
        "measure": [measure_name(*cell) for cell in cells],
        "measurement": values,
    }
    if gaps:
        table["pooled"] = [row["pooled"] for row in records(result)]
    table = with_error_bounds(table)
    table["better"] = [BETTER.get(result._fold_scorer.measures[key].direction) for key, _ in cells]
    if count > 1:
        table["per_fold"] = [_fold_text(result._fold_values(*cell)) for cell in cells]
    why = "NaN: undefined in some fold. pooled scores all the folds' predictions at once."
    return as_lines(table), [*notes(result), *([why, *pooling_caveats(result)] if gaps else [])]


def notes(result: ScoredFolds) -> list[str]:
    return [*data_notes(result), *_operation_notes(result), *result._notes]


def notes_unlike(other: ScoredFolds, result: ScoredFolds, name: str) -> list[str]:
    """How `other`, which is called `name`, decided classes, if otherwise than `result`."""
    if (threshold := _threshold(other)) == _threshold(result):
        return []
    return [f"{name} keeps its own threshold{'' if threshold is None else f', {threshold:g}'}."]


def _threshold(result: ScoredFolds) -> float | None:
    """The one that was given, if some measure uses it."""
    used = any(each._kind.takes_threshold for each in result._fold_scorer.measures.values())
    return result._fold_scorer.options.threshold if used else None


def title(result: ScoredFolds, subject: str | None = None) -> str:
    """What was evaluated, by default the model, on which rows and how."""
    text = f"{subject or result._model_name} on {result._row_count:,} rows"
    if not result._resampling:
        return text
    text += f", by {result._resampling}"
    text += " with groups" * (result._groups is not None)
    return text + f", repeated {result._repeats} times" * (result._repeats > 1)


def data_notes(result: ScoredFolds) -> Iterator[str]:
    """Where the weights went, and how the predictions were read."""
    yield result._weighting
    classes = result._fold_scorer.target.classes
    if classes is not None and classes.positive is not None and _reads_classes(result):
        yield f"The positive class is {classes.labels[classes.positive]!r}."
    if (threshold := _threshold(result)) is not None:
        yield f"The threshold is {threshold:g}."
    if any(each.prediction == "ensemble" for each in result._fold_scorer.responses.values()):
        kept = result._results[0].predictions.get("predict")
        if kept is not None and kept.ndim == 1:
            yield "Each prediction is one number, and is scored as a distribution with no spread."


def _reads_classes(result: ScoredFolds) -> bool:
    """Clusters have labels too, but no classes."""
    read = result._fold_scorer.responses.values()
    unclassed = all(each.reads_labels and not each.classifies for each in read)
    return result._fold_scorer.target.classes is not None and not unclassed


def _operation_notes(result: ScoredFolds) -> Iterator[str]:
    """For a classifier, which method each measure read."""
    if _reads_classes(result) and result._resampling:
        for operation in dict.fromkeys(result.operation.values()):
            keys = [key for key, each in result.operation.items() if each == operation]
            yield f"From {operation}: {', '.join(keys)}."


def _fold_text(values: list[float]) -> str:
    if len(values) <= _MOST_FOLDS_SHOWN:
        return " ".join(f"{cell_text(value):<7}" for value in values).rstrip()
    known = [value for value in values if not np.isnan(value)]
    spread = (
        f"{cell_text(min(known))} to {cell_text(max(known))} in {len(known):,} folds"
        if known
        else ""
    )
    gaps = f"NaN in {len(values) - len(known):,} folds" * (len(known) < len(values))
    return ", ".join(filter(None, [spread, gaps]))
