"""An evaluation as JSON and tables. docs/saving.md describes them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import Classes
from lossary.catalog.kinds.options import PUBLIC
from lossary.catalog.scoring.tally import Outcome, Skipped
from lossary.evaluation.archive.columns import TableWriter
from lossary.evaluation.archive.container import Tables
from lossary.evaluation.archive.values import to_json
from lossary.evaluation.folds.out_of_fold import joined
from lossary.evaluation.folds.run import FoldResult
from lossary.evaluation.results.saved.measures import measure_to_json
from lossary.evaluation.results.scored_folds import ScoredFolds


def evaluation_to_json(result: ScoredFolds, tables: Tables) -> dict[str, Any]:
    """Its part of the manifest. Its tables are added to `tables`."""
    fold_scorer, provenance = result._fold_scorer, result._provenance
    target, options = fold_scorer.target, fold_scorer.options
    measures = {key: measure_to_json(each) for key, each in fold_scorer.measures.items()}
    functions = [key for key, each in measures.items() if "function" in each]
    pools = {id(each.fold.pool): each.fold.pool for each in result._results}
    places = {identity: at for at, identity in enumerate(pools)}
    held_out = [each.fold.held_out for each in result._results]
    return {
        "model": provenance.model_name,
        "resampling": provenance.resampling,
        "weighting": provenance.weighting,
        "row_count": provenance.row_count,
        "notes": list(provenance.notes),
        "measures": measures,
        "responses": {key: each._asdict() for key, each in fold_scorer.responses.items()},
        "options": {name: to_json(getattr(options, name)) for name in sorted(SAVED_OPTIONS)},
        "classes": target.classes and _classes(target.classes),
        "targets": to_json(target.names),
        "rows": _rows(result, tables),
        "predictions": _predictions(result._results, tables),
        "pools": tables.add("pools", _stacked("pool", "row", list(pools.values()))),
        "held_out": tables.add("held_out", _stacked("fold", "position", held_out)),
        "folds": [_fold(each, places[id(each.fold.pool)]) for each in result._results],
        "pooled": _outcomes({key: result._pooled[key] for key in functions}),
    }


SAVED_OPTIONS = PUBLIC - {"classes", "class_weights"}
"""Those two are in the classes and in the weights."""


def _classes(classes: Classes) -> dict[str, Any]:
    return classes._asdict() | {"labels": to_json(list(classes.labels))}


def _rows(result: ScoredFolds, tables: Tables) -> dict[str, Any]:
    target, provenance, writer = result._fold_scorer.target, result._provenance, TableWriter()
    groupings = (target.groupings or {}).items()
    columns = {
        "values": writer.add("y", target.values),
        "labels": writer.add("label", target.labels),
        "weights": writer.add("weight", target.weights),
        "groups": writer.add("group", provenance.groups),
        "strata": writer.add("stratum", provenance.strata),
        "periods": writer.add("period", target.periods),
        "groupings": {name: writer.add(name, each) for name, each in groupings},
        "index": writer.add_index("index", target.index),
    }
    return {"table": tables.add("rows", writer.frame()), **columns}


def _predictions(results: Sequence[FoldResult], tables: Tables) -> dict[str, Any]:
    writer, outputs = TableWriter(), joined(results)[1]
    for column in _stacked("fold", "row", [each.fold.test for each in results]):
        writer.add(column.name, column.to_numpy())
    layouts = {name: writer.add(name, each) for name, each in outputs.items()}
    return {"table": tables.add("predictions", writer.frame()), "operations": layouts}


def _stacked(number: str, name: str, arrays: Sequence[Array | None]) -> pl.DataFrame:
    """Arrays of positions one after another, beside the number of the array that each is from."""
    parts = [np.empty(0, np.int64) if each is None else each for each in arrays]
    numbers = np.repeat(np.arange(len(parts), dtype=np.int32), list(map(len, parts)))
    return pl.DataFrame({number: numbers, name: np.concatenate(parts, dtype=np.int64)})


def _fold(result: FoldResult, pool: int) -> dict[str, Any]:
    return {
        "repeat": result.fold.repeat,
        "pool": pool,
        "weight": result.weight,
        "fit_time": to_json(result.fit_time),
        "outcomes": _outcomes(result.outcomes),
    }


def _outcomes(outcomes: Mapping[str, Outcome]) -> dict[str, Any]:
    return {key: _outcome(**each._asdict()) for key, each in outcomes.items()}


def _outcome(skipped: Skipped | None, **fields: Any) -> dict[str, Any]:
    fields["skipped"] = list(skipped) if skipped else None
    return {name: to_json(value) for name, value in fields.items()}
