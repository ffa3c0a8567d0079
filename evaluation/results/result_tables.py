"""An evaluation as rows: for a terminal or notebook, a dataframe and JSON."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from lossary.adapters.display.tables import cell_text
from lossary.evaluation.folds.combine import part_of, reason
from lossary.evaluation.tables.table import with_error_bounds

if TYPE_CHECKING:
    from lossary.evaluation.results.result import Evaluation

_MOST_FOLDS_SHOWN = 6
_BETTER = {"minimize": "lower", "maximize": "higher"}


def _lines(result: "Evaluation") -> Iterator[tuple[str, dict[str, Any], Any, list[Any]]]:
    """Each measure's key, which class or target if it has several, its value and its folds'."""
    for key, value in result.measurement.items():
        folds = result.per_fold[key]
        names = result._pooled[key].value if isinstance(value, float) and np.isnan(value) else value
        if not isinstance(names, Mapping):
            yield key, {}, value, folds
            continue
        kind = "class" if result._fold_scorer.measures[key].task == "classification" else "target"
        for name in names:
            yield key, {kind: name}, part_of(value, name), [part_of(each, name) for each in folds]


def records(result: "Evaluation") -> list[dict[str, Any]]:
    rows = []
    for key, part, value, folds in _lines(result):
        pooled = part_of(result._pooled[key].value, next(iter(part.values()), None))
        values = {"value": [value], "pooled": [pooled]}
        row = {
            "measure": key,
            **part,
            **{name: cell for name, (cell,) in with_error_bounds(values).items()},
            "per_fold": folds,
            "operation": result.operation[key],
            "direction": result._fold_scorer.measures[key].direction,
        }
        if not np.isfinite([value, pooled, *folds]).all():
            why = reason(key, result._results) or result._pooled[key].reason
            row["reason"] = f"{key} {why}" if why else "a fold without weight has no value"
        rows.append(row)
    return rows


def columns(result: "Evaluation") -> dict[str, list[Any]]:
    rows = records(result)
    names = dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def about(result: "Evaluation") -> dict[str, Any]:
    return {
        "model": result._model_name,
        "resampling": result._resampling,
        "rows": result._row_count,
        "folds": len(result._results),
        "repeats": result._results[-1].fold.repeat + 1,
        "weights": result._weighting,
    }


def shown(result: "Evaluation") -> tuple[list[dict[str, Any]], str, list[str]]:
    """The rows, title and notes of the printed table."""
    lines, count = list(_lines(result)), len(result._results)
    gaps = count > 1 and any(np.isnan(value) for _, _, value, _ in lines)
    table: dict[str, list[Any]] = {
        "measure": [key + "".join(f" [{n}]" for n in part.values()) for key, part, *_ in lines],
        "measurement": [value for _, _, value, _ in lines],
    }
    if gaps:
        table["pooled"] = [row["pooled"] for row in records(result)]
    table = with_error_bounds(table)
    directions = [result._fold_scorer.measures[key].direction for key, *_ in lines]
    table["better"] = [_BETTER.get(str(direction)) for direction in directions]
    if count > 1:
        table["per_fold"] = [_fold_text(folds) for *_, folds in lines]
    repeats = result._results[-1].fold.repeat + 1
    title = f"{result._model_name} on {result._row_count:,} rows, by {result._resampling}"
    title += " with groups" * (result._groups is not None)
    title += f", repeated {repeats} times" * (repeats > 1)
    notes = [result._weighting, *_reading(result)]
    if gaps:
        notes.append(
            "NaN: undefined in some fold. pooled scores all the folds' predictions at once."
        )
    rows = [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
    return rows, title, notes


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


def _reading(result: "Evaluation") -> Iterator[str]:
    """For a classifier: which class is positive, and which method each measure read."""
    classes = result._fold_scorer.target.classes
    if classes is None:
        return
    if classes.positive is not None:
        yield f"The positive class is {classes.labels[classes.positive]!r}."
    for operation in result.predictions:
        keys = [key for key, each in result.operation.items() if each == operation]
        yield f"From {operation}: {', '.join(keys)}."
