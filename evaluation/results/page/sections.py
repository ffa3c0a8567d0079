"""All that a page says beneath its results, about one model or several on the same folds."""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from lossary.adapters.columns.labels import Labels
from lossary.adapters.display.tables import cell_text
from lossary.catalog.measures.measure import Measure
from lossary.evaluation.folds.out_of_fold import only
from lossary.evaluation.pages.markup import Markup, element, table
from lossary.evaluation.results.by_segment import by_segment
from lossary.evaluation.results.page.pictures import curve_charts, fold_charts
from lossary.evaluation.results.scored_folds import ScoredFolds
from lossary.evaluation.results.worst import worst_rows
from lossary.evaluation.tables.table import as_columns, shortened, table_of
from lossary.evaluation.tables.wide import WideTable, measure_name, widen
from lossary.evaluation.uncertainty.spec import IntervalSpec
from lossary.losses.errors import InputError, LossaryWarning

_MOST_CLASSES = 20
_MOST_WITH_INTERVALS = 60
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
        return {
            "Folds": _folds(models, key),
            "Curves": _grid(curve_charts(models)),
            "Segments": list(_segments(models, key, by, spec)),
            "Worst rows": _worst(first, key, whose),
            "Weights": list(_weights(first)),
            "Measures": [element("dl", *_meanings(first._fold_scorer.measures))],
        }


def _grid(charts: list[Markup]) -> list[Markup]:
    return [element("div", *charts, class_="charts")] if charts else []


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
    """Without `by`: the evaluation's own, or else by the truth, for measures of single rows."""
    first = next(iter(models.values()))
    scorer, results = first._fold_scorer, first._results
    if not (segments := first._own_segments() if by is None else [by]):
        keys = [
            name
            for name, each in scorer.measures.items()
            if each.has_per_observation or each.aggregation == "rms"
        ]
        scorer, segments = only(scorer, keys), _by_truth(first) * bool(keys)
        key = key if key in keys else next(iter(keys), key)
    for segment in segments:
        if len(models) > 1:
            yield _side_by_side(models, key, segment)
            continue
        report = by_segment(scorer, results, segment, None, None)
        if by is not None and len(report) <= _MOST_WITH_INTERVALS:
            yield table(by_segment(scorer, results, segment, spec, first._groups)._table())
        else:
            yield table(widen(report, report.by)._table())


def _by_truth(result: ScoredFolds) -> list[dict[str, Any]]:
    """The classes, or the quarters of a numeric target."""
    values, labels = result._fold_scorer.target.values, result._fold_scorer.target.labels
    if labels is not None:
        return [{"true class": labels}]
    if values is None or values.ndim > 1:
        return []
    edges = np.unique(np.quantile(values[result._tested_rows()], [0.25, 0.5, 0.75], method="lower"))
    names = [*(f"up to {edge:g}" for edge in edges), f"above {edges[-1]:g}"]
    if len(set(names)) < len(names):
        return []
    return [{"truth": Labels(edges.searchsorted(values), names, declared=True, ordered=True)}]


def _side_by_side(models: Mapping[str, ScoredFolds], key: str, segment: Any) -> Markup:
    """One measure in each group, with a column for each model."""
    lines = []
    for name, each in models.items():
        report = by_segment(only(each._fold_scorer, [key]), each._results, segment, None, None)
        lines += [line | {"measure": name} for line in report]
    wide = widen(WideTable(as_columns(lines), report.by, report._notes()), report.by)
    return table({**wide._table(), "title": f"{key} by {', '.join(report.by)}"})


def _worst(result: ScoredFolds, key: str, whose: str) -> list[Markup]:
    try:
        rows = worst_rows(result._fold_scorer, result._results, 10, [key, *result.per_fold], False)
    except InputError as error:
        return [element("p", str(error), class_="note")]
    return [table({**rows._table(), "title": whose})]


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
