"""All that a page says beneath its results, about one model or several on the same folds."""

import contextlib
import warnings
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from lossary.adapters.columns.labels import Labels
from lossary.adapters.display.tables import cell_text, html_table
from lossary.catalog.kinds.truths import CLASS, NUMBER
from lossary.catalog.measures.measure import Measure
from lossary.catalog.scoring.groups import Segments
from lossary.evaluation.pages.markup import Markup, element, table
from lossary.evaluation.reports.report_table import Report
from lossary.evaluation.results.by_segment import (
    by_segment,
    design_of,
    horizon_segments,
    tested_segments,
)
from lossary.evaluation.results.page.pictures import curve_charts, fold_charts, horizon_charts
from lossary.evaluation.results.pooling import curve_caveats, pooling_caveats
from lossary.evaluation.results.rescoring import pooled_confusion, rescored
from lossary.evaluation.results.saved.measures import is_stand_in
from lossary.evaluation.results.scored_folds import ScoredFolds
from lossary.evaluation.results.worst import worst_rows
from lossary.evaluation.tables.table import as_columns, shortened, table_of
from lossary.evaluation.tables.wide import WideTable, measure_name, widen
from lossary.evaluation.uncertainty.spec import IntervalSpec
from lossary.losses.errors import InputError, LossaryWarning

_MOST_CLASSES = 20
_MOST_WITH_INTERVALS = 60
_MOST_SEGMENTS = 60
_FOR_ROWS = {CLASS.task: ("log_loss", "accuracy"), NUMBER.task: ("mae",)}
_DIRECTIONS: dict[str | None, str] = {
    "minimize": "Lower is better.",
    "maximize": "Higher is better.",
    "none": "Neither lower nor higher is better.",
}


def sections(
    models: Mapping[str, ScoredFolds], key: str, by: Any, spec: IntervalSpec
) -> dict[str, list[Markup]]:
    """`key` is the measure that matters most. What is shown for one model is for the first."""
    name, first = next(iter(models.items()))
    whose = name if len(models) > 1 else ""
    # The tables carry the reasons that would be warnings.
    with warnings.catch_warnings(action="ignore", category=LossaryWarning):
        curves = _grid(curve_charts(models))
        return {
            "Folds": _folds(models, key),
            "Curves": [*curves, *_notes(curve_caveats(first) * bool(curves))],
            "Confusion matrix": _confusion(first, whose),
            "Segments": list(_segments(models, key, by, spec)),
            "Worst rows": _worst(first, key, whose),
            "Weights": list(_weights(first)),
            "Measures": [element("dl", *_meanings(first._fold_scorer.measures))],
        }


def _grid(charts: list[Markup]) -> list[Markup]:
    return [element("div", *charts, class_="charts")] if charts else []


def _notes(sentences: list[str]) -> list[Markup]:
    return [element("p", each, class_="note") for each in sentences]


def _folds(models: Mapping[str, ScoredFolds], key: str) -> list[Markup]:
    first = next(iter(models.values()))
    if len(first._results) < 2:
        return []
    folds = [each.fold for each in first._results]
    columns: dict[str, list[Any]] = {"fold": list(range(1, len(folds) + 1))}
    if first._repeats > 1:
        columns["repeat"] = [fold.repeat + 1 for fold in folds]
    columns["training rows"] = [fold.train_size for fold in folds]
    columns["test rows"] = [len(fold.test) for fold in folds]
    if first._fold_scorer.target.weights is not None:
        columns["test weight"] = [each.weight for each in first._results]
    if len(models) == 1:
        caption = ""
        values = [(measure_name(*cell), first._fold_values(*cell)) for cell in first._cells()]
    else:
        cell = next(first._cells([key]))
        caption = f"{measure_name(*cell)} in each fold"
        values = [(name, each._fold_values(*cell)) for name, each in models.items()]
    header, cells = zip(*columns.items(), *values, strict=True)
    rows = list(zip(*cells, strict=True))
    shown = shortened(list(header), len(rows), lambda at: list(rows[at]))
    return [*_grid(fold_charts(models)), table({**shown, "title": caption})]


def _segments(
    models: Mapping[str, ScoredFolds], key: str, by: Any, spec: IntervalSpec
) -> Iterator[Markup]:
    """`by` with intervals, and a backtest's own. Else by the truth, for measures of single rows."""
    first = next(iter(models.values()))
    measures = {k: each for k, each in first._fold_scorer.measures.items() if not is_stand_in(each)}
    given = [] if by is None else [tested_segments(first, by)]
    if not (segments := [*given, *_of_backtest(first)]):
        measures = {
            name: each
            for name, each in measures.items()
            if each.has_per_observation or each.aggregation == "rms"
        }
        segments = [tested_segments(first, each) for each in _by_truth(first)]
    keys = list(measures)
    for groups in segments * bool(keys):
        shown = keys if len(models) == 1 else [key if key in keys else keys[0]]
        reports = {name: by_segment(each, shown, groups) for name, each in models.items()}
        report = next(iter(reports.values()))
        if report.by == ("horizon",) and groups is not next(iter(given), None):
            yield from _grid(horizon_charts(reports))
        if len(models) > 1:
            yield _side_by_side(reports, shown[0])
        elif given and groups is given[0] and len(report) <= _MOST_WITH_INTERVALS:
            yield table(by_segment(first, keys, groups, design_of(first, spec))._table())
        else:
            yield table(widen(report, report.by)._table())
    yield from _notes(pooling_caveats(first, keys) if segments and keys else [])


def _of_backtest(result: ScoredFolds) -> Iterator[Segments]:
    """Its horizons and its series, where they are few enough to read."""
    found = []
    if len(result._results) > 1:
        with contextlib.suppress(InputError):
            found.append(horizon_segments(result))
    if series := result._fold_scorer.series:
        found.append(tested_segments(result, {"series": series}))
    return (each for each in found if len(each.keys) <= _MOST_SEGMENTS)


def _by_truth(result: ScoredFolds) -> list[dict[str, Any]]:
    """The classes, or the quarters of a numeric target."""
    values, labels = result._fold_scorer.target.values, result._fold_scorer.target.labels
    if labels is not None:
        return [{"true class": labels}]
    if values is None or values.ndim > 1 or result._fold_scorer.joint:
        return []
    edges = np.unique(np.quantile(values[result._tested_rows()], [0.25, 0.5, 0.75], method="lower"))
    names = [*(f"up to {edge:g}" for edge in edges), f"above {edges[-1]:g}"]
    if len(set(names)) < len(names):
        return []
    return [{"truth": Labels(edges.searchsorted(values), names, declared=True, ordered=True)}]


def _side_by_side(reports: Mapping[str, Report], key: str) -> Markup:
    """One measure in each group, with a column for each model."""
    lines = [line | {"measure": name} for name, each in reports.items() for line in each]
    report = next(iter(reports.values()))
    wide = widen(WideTable(as_columns(lines), report.by, report._notes()), report.by)
    return table({**wide._table(), "title": f"{key} by {', '.join(report.by)}"})


def _confusion(result: ScoredFolds, whose: str) -> list[Markup]:
    """Where a measure of labels says how the classes are decided."""
    fold_scorer = result._fold_scorer
    deciding = [key for key, each in fold_scorer.measures.items() if each._kind.takes_threshold]
    classes = fold_scorer.target.classes
    if not deciding or classes is None or len(classes.labels) > _MOST_CLASSES:
        return []
    try:
        matrix = pooled_confusion(result, {"operation": result.operation[deciding[0]]})
    except InputError as error:
        return _notes([str(error)])
    return [element("div", Markup(matrix._shown(partial(html_table, title=whose))), class_="table")]


def _worst(result: ScoredFolds, key: str, whose: str) -> list[Markup]:
    """By its own measures or, if none has a value for each row, by a usual one that has."""
    for other in (None, *_FOR_ROWS.get(result._fold_scorer.measures[key].task, ())):
        with contextlib.suppress(InputError):
            own = result if other is None else rescored(result, other, {})
            rows = worst_rows(
                own._fold_scorer, own._results, 10, [other or key, *own.per_fold], False
            )
            return [table(rows._table() | {"title": whose})]
    return []


def _weights(result: ScoredFolds) -> Iterator[Markup]:
    yield element("p", result._weighting)
    rows, labels = result._tested_rows(), result._fold_scorer.target.labels
    weights = result._fold_scorer.weights(rows)
    if weights is not None:
        shares = np.sort(weights)[::-1] / weights.sum()
        heaviest = max(len(rows) // 100, 1)
        yield element(
            "p",
            f"The {len(rows):,} scored rows weigh {cell_text(weights.sum())} in all, and are as "
            f"precise as {1 / np.square(shares).sum():,.0f} rows of equal weight. The heaviest "
            f"{f'{heaviest:,} hold' if heaviest > 1 else 'row holds'} "
            f"{shares[:heaviest].sum():.1%} of the weight."
            + (f" {empty:,} have none." if (empty := np.count_nonzero(weights == 0)) else ""),
        )
    if labels is not None and len(labels.values) <= _MOST_CLASSES:
        counts = np.bincount(labels.codes[rows], minlength=len(labels.values))
        totals = np.bincount(labels.codes[rows], weights, minlength=len(labels.values))
        lines = [
            {"class": str(label), "rows": count, "% of rows": 100 * count / len(rows)}
            | ({} if weights is None else {"% of weight": 100 * total / totals.sum()})
            for label, count, total in zip(labels.values, counts.tolist(), totals, strict=True)
        ]
        yield table(table_of(lines))


def _meanings(measures: Mapping[str, Measure]) -> Iterator[Markup]:
    for key, measure in measures.items():
        about = measure.about
        yield element("dt", key)
        yield element("dd", " ".join([about.meaning, _DIRECTIONS.get(measure.direction, "")]))
        if about.avoid:
            yield element("dd", element("i", "Avoid it when: "), about.avoid, class_="note")
