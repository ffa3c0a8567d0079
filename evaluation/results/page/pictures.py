"""A page's charts: each fold's value, and the curves that suit the task."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from lossary.adapters.display.plots import Line
from lossary.catalog.kinds.base import kind_named
from lossary.evaluation.curves.curve import Curve
from lossary.evaluation.curves.functions import Predicted
from lossary.evaluation.folds.out_of_fold import joined
from lossary.evaluation.pages.charts import COLOURS, line_chart
from lossary.evaluation.pages.markup import Markup
from lossary.evaluation.reports.report_table import Report
from lossary.evaluation.results import fold_curves
from lossary.evaluation.results.scored_folds import ScoredFolds
from lossary.evaluation.tables.plot_axis import measure_label
from lossary.evaluation.tables.wide import measure_name, widen
from lossary.losses.errors import InputError
from lossary.losses.facts import Floats

_MOST_CHARTS = 6
_BINS = 10
_CURVES: tuple[Callable[[ScoredFolds], Any], ...] = (
    lambda result: _of_classes(result).roc(),
    lambda result: _of_classes(result).pr(),
    lambda result: _of_classes(result).calibration(_BINS, "quantile"),
    lambda result: _of_classes(result).gain(),
    lambda result: _of_distributions(result).pit(_BINS),
)


def fold_charts(models: Mapping[str, ScoredFolds]) -> list[Markup]:
    first, charts = next(iter(models.values())), []
    numbers = np.arange(1, len(first._results) + 1)
    for cell in islice(first._cells(), _MOST_CHARTS):
        lines = [
            Line(numbers, each._fold_values(*cell), name * (len(models) > 1), "dots")
            for name, each in _drawn(models)
        ]
        name, direction = measure_name(*cell), first._fold_scorer.measures[cell[0]].direction
        labels: dict[str, Any] = {"x_label": "Fold", "y_label": measure_label(name, direction)}
        charts.append(line_chart(lines, title=f"{name} in each fold", whole_x=True, **labels))
    return charts


def horizon_charts(reports: Mapping[str, Report]) -> list[Markup]:
    """From each model's report by horizon."""
    wide = {name: widen(each, each.by) for name, each in islice(reports.items(), len(COLOURS))}
    names = [name for name in next(iter(wide.values())).columns[3:] if "error_bound" not in name]
    return [
        line_chart(
            [Line(e["horizon"], e[name], n * (len(wide) > 1), "dots") for n, e in wide.items()],
            x_label="Horizon",
            y_label=name,
            title=f"{name} at each horizon",
            whole_x=True,
        )
        for name in names[:_MOST_CHARTS]
    ]


def curve_charts(models: Mapping[str, ScoredFolds]) -> list[Markup]:
    """Each curve that the kept predictions can give."""
    return [*_curve_charts(models), *_number_charts(models)]


def _drawn(models: Mapping[str, ScoredFolds]) -> list[tuple[str, ScoredFolds]]:
    """As many as there are colours."""
    return list(models.items())[: len(COLOURS)]


def _curve_charts(models: Mapping[str, ScoredFolds]) -> Iterator[Markup]:
    for make in _CURVES:
        curves = {}
        for name, each in _drawn(models):
            with contextlib.suppress(InputError):
                curves[name] = make(each)
                if not isinstance(curves[name], Curve):
                    break
        if not curves:
            continue
        name, shown = next(iter(curves.items()))
        title = shown._title()
        if not isinstance(shown, Curve):  # one model has a line for each class
            title = shown._first._name + f" of {name}" * (len(models) > 1)
            curves = {f"class {label}": shown[label] for label in islice(shown, len(COLOURS))}
        several = len(models) > 1 or len(curves) > 1
        lines = [line for n, each in curves.items() for line in each._lines(n if several else None)]
        first = next(iter(curves.values()))
        if first is shown:
            lines += first._baselines(shared=False)
        axes = {key: value for key, value in first._axes().items() if key != "legend"}
        yield line_chart(lines, title=title, **axes)


def _of_classes(result: ScoredFolds) -> Predicted:
    """Of two classes neither of which is positive, for the later. A curve's title names it."""
    classes = result._fold_scorer.target.classes
    unnamed = classes is not None and classes.positive is None and len(classes.labels) == 2
    positive = classes.labels[classes.pivot] if classes and unnamed else None
    return fold_curves.predicted(result._fold_scorer, result._results, positive)


def _of_distributions(result: ScoredFolds) -> Predicted:
    return fold_curves.of_numbers(result._fold_scorer, result._results, spread=True)


def _predicts_numbers(result: ScoredFolds) -> bool:
    """Whether `predict` gave the truth's own numbers, and not scores or classes."""
    scorer, point = result._fold_scorer, kind_named("point")
    said = (
        scorer.responses[key].prediction for key, e in scorer.measures.items() if e._kind is point
    )
    return not scorer.target.classes and any(
        kind_named(each or point.name) is point for each in said
    )


def _number_charts(models: Mapping[str, ScoredFolds]) -> Iterator[Markup]:
    fits, errors = [], []
    for name, each in _drawn(models):
        rows, outputs = joined(each._results)
        truth, output = each._fold_scorer.target.values, outputs.get("predict")
        if not _predicts_numbers(each) or truth is None or output is None:
            return
        if truth.ndim > 1 or output.ndim > 1:
            return
        weights = each._fold_scorer.weights(rows)
        weights = np.ones(len(rows)) if weights is None else weights
        label, counted = name * (len(models) > 1), weights > 0
        y, pred, weights = truth[rows][counted], output[counted].astype(float), weights[counted]
        fits.append(Line(*_bin_means(y, pred, weights), label, "dots"))
        errors.append(Line(*_error_quantiles(y, pred, weights), label))
    reach = np.concatenate([np.r_[line.x, line.y] for line in fits])
    ends = [reach.min(), reach.max()]
    yield line_chart(
        [*fits, Line(ends, ends, "perfectly calibrated", "baseline")],
        x_label="Mean prediction",
        y_label="Mean of the truth",
        title="The truth in each tenth of the predictions",
    )
    yield line_chart(
        errors,
        x_label="Absolute error",
        y_label="Share of the weight within it",
        title="The size of the errors, up to the 99th percentile",
    )


def _bin_means(y: Floats, pred: Floats, weights: Floats) -> tuple[Floats, Floats]:
    edges = np.quantile(pred, np.arange(1, _BINS) / _BINS, weights=weights, method="inverted_cdf")
    bins = np.unique(edges.searchsorted(pred), return_inverse=True)[1]
    totals = np.bincount(bins, weights)
    return np.bincount(bins, weights * pred) / totals, np.bincount(bins, weights * y) / totals


def _error_quantiles(y: Floats, pred: Floats, weights: Floats) -> tuple[Floats, Floats]:
    shares = np.linspace(0, 0.99, 100)
    return np.quantile(np.abs(pred - y), shares, weights=weights, method="inverted_cdf"), shares
