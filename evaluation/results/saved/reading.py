"""What `writing` stored, as the parts of an evaluation."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import Classes
from lossary.catalog.kinds.options import Options
from lossary.catalog.registry.specs import resolve_all
from lossary.catalog.scoring.tally import Outcome, Skipped
from lossary.evaluation.archive.columns import read_column, read_index
from lossary.evaluation.archive.container import ReadTable
from lossary.evaluation.archive.values import from_json
from lossary.evaluation.folds.fold_scorer import FoldScorer
from lossary.evaluation.folds.response_methods import ResponseMethod
from lossary.evaluation.folds.run import FoldResult
from lossary.evaluation.folds.target import Target
from lossary.evaluation.resampling.sample import Fold
from lossary.evaluation.results.saved.measures import measure_from_json
from lossary.evaluation.results.scored_folds import Provenance


def evaluation_from_json(
    stored: Mapping[str, Any], read: ReadTable
) -> tuple[FoldScorer, list[FoldResult], Provenance]:
    layouts, classes = stored["rows"], stored["classes"]
    rows = read(layouts["table"])
    target = Target(
        values=read_column(rows, layouts["values"]),
        labels=read_column(rows, layouts["labels"]),
        classes=classes and Classes(**classes | {"labels": tuple(from_json(classes["labels"]))}),
        names=from_json(stored["targets"]),
        weights=read_column(rows, layouts["weights"]),
        index=read_index(rows, layouts["index"]),
        groupings={name: read_column(rows, each) for name, each in layouts["groupings"].items()},
        periods=read_column(rows, layouts["periods"]),
    )
    options = Options(**_values(stored["options"]))
    measures = {key: measure_from_json(each) for key, each in stored["measures"].items()}
    fold_scorer = FoldScorer(
        resolve_all(measures, None, Options(undefined=options.undefined)),
        {key: ResponseMethod(**each) for key, each in stored["responses"].items()},
        target,
        options,
    )
    provenance = Provenance(
        stored["model"],
        stored["resampling"],
        stored["weighting"],
        stored["row_count"],
        groups=read_column(rows, layouts["groups"]),
        notes=tuple(stored["notes"]),
        strata=read_column(rows, layouts["strata"]),
        saved_pooled=_outcomes(stored["pooled"]),
    )
    results = [
        each._replace(parameters=fold_scorer.parameters(partial(getattr, each.fold, "train")))
        for each in _folds(stored, read, len(rows))
    ]
    return fold_scorer, results, provenance


def _folds(stored: Mapping[str, Any], read: ReadTable, size: int) -> list[FoldResult]:
    folds, layouts = stored["folds"], stored["predictions"]
    table, count = read(layouts["table"]), len(folds)
    pool_count = 1 + max(each["pool"] for each in folds)
    pools = _unstacked(read(stored["pools"]), "pool", "row", pool_count, size)
    held_out = _unstacked(read(stored["held_out"]), "fold", "position", count, None)
    tests = _unstacked(table, "fold", "row", count, size)
    ends = np.cumsum([0, *map(len, tests)])
    outputs = {name: read_column(table, layout) for name, layout in layouts["operations"].items()}
    return [
        FoldResult(
            Fold(tests[at], pools[each["pool"]], out if len(out) else None, each["repeat"]),
            {name: whole[ends[at] : ends[at + 1]] for name, whole in outputs.items()},
            _outcomes(each["outcomes"]),
            float(each["weight"]),
            {},
            fit_time=from_json(each["fit_time"]),
        )
        for at, (each, out) in enumerate(zip(folds, held_out, strict=True))
    ]


def _unstacked(
    table: pl.DataFrame, number: str, name: str, count: int, size: int | None
) -> list[Array]:
    """`count` arrays of positions, which are below `size` if that is given."""
    numbers, positions = table[number].to_numpy(), table[name].to_numpy().astype(np.intp)
    inside = 0 <= positions.min(initial=0) <= positions.max(initial=0) < (size or np.inf)
    if not (inside and table[number].is_sorted() and numbers.max(initial=0) < count):
        raise ValueError(f"the columns {number} and {name} are out of order or out of range")
    return np.split(positions, np.bincount(numbers, minlength=count).cumsum()[:-1])


def _values(stored: Mapping[str, Any]) -> dict[str, Any]:
    return {name: from_json(value) for name, value in stored.items()}


def _outcomes(stored: Mapping[str, Any]) -> dict[str, Outcome]:
    return {key: _outcome(**_values(each)) for key, each in stored.items()}


def _outcome(skipped: list[Any] | None, **fields: Any) -> Outcome:
    return Outcome(**fields, skipped=Skipped(*skipped) if skipped else None)
