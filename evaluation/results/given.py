"""Predictions that were made elsewhere, as evaluations with one fold and no training rows."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.lib.recfunctions import unstructured_to_structured

from lossary.adapters.columns.arrays import Array, column_names, numbers
from lossary.adapters.columns.labels import Labels, encode, plain_label
from lossary.adapters.columns.probabilities import align
from lossary.adapters.models.features import pandas_index
from lossary.catalog.kinds.base import kind_named
from lossary.catalog.kinds.multilabel.tables import Side
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.spread import Derived
from lossary.catalog.scoring.columns import Columns
from lossary.catalog.scoring.scoring import Scoring, TargetRows
from lossary.catalog.sources.base import DataSource
from lossary.evaluation.folds.fold_scorer import FoldScorer
from lossary.evaluation.folds.response_methods import as_given
from lossary.evaluation.folds.run import FoldResult
from lossary.evaluation.folds.target import Target, joint_truth
from lossary.evaluation.resampling.sample import Fold
from lossary.evaluation.results.scored_folds import Provenance
from lossary.evaluation.uncertainty.cells import cells_of
from lossary.evaluation.uncertainty.design import with_design
from lossary.evaluation.uncertainty.pairing import beside, naming, prepare_each, side_name
from lossary.evaluation.uncertainty.spec import IntervalSpec
from lossary.losses.errors import Y_PRED, InputError, LossaryWarning

Parts = tuple[FoldScorer, list[FoldResult], Provenance]
"""The arguments of an `Evaluation`."""


def scored_predictions(source: DataSource, names: Sequence[str]) -> dict[str, Parts]:
    """For each prediction of `source`, under its name. All have the same rows and classes."""
    with _called(names):
        return dict(zip(names, _each_scored(source, names), strict=True))


@contextmanager
def _called(names: Sequence[str]) -> Iterator[None]:
    """Errors call each of several predictions by its name."""
    own = {side_name(side): repr(name) for side, name in enumerate(names)}
    try:
        yield
    except InputError as error:
        error.args = (error.message.spelt(lambda each: own.get(each.name, each)),)
        raise


def _each_scored(source: DataSource, names: Sequence[str]) -> Iterator[Parts]:
    columns = source.whole()
    scorings = prepare_each(source.measures, columns, source.options)
    first = scorings[0]
    design = columns.clusters, columns.strata
    with_design(IntervalSpec(0.95, "analytic"), first, *design, **beside(columns))
    clusters, strata = (None if each is None else _own_labels(each) for each in design)
    size = first.size + first.dropped
    rows = np.arange(size) if first.kept is None else first.kept
    fold, target = Fold(rows, rows[:0]), _target(first, columns, rows, size)
    by_class = first.options.class_weights is not None
    used = ["weights"] * (columns.weights is not None) + ["class weights"] * by_class
    weighting = (
        f"{' and '.join(used).capitalize()} were used in scoring." if used else "No weights."
    )
    notes = (f"Rows dropped for a missing value: {first.dropped:,}.",) * bool(first.dropped)
    for side, (scoring, own) in enumerate(zip(scorings, columns.each_prediction(), strict=True)):
        with naming(side, len(names)):
            tally = scoring.tally()
        if not side:
            tally.check()
        output, options = _output(scoring, own.y_pred, target, rows)
        kinds = {key: view.kind for view, *_ in scoring.parts for key in view.measures}
        responses = {key: as_given(kinds[key], options) for key in scoring.measures}
        fold_scorer = FoldScorer(scoring.measures, responses, target, options)
        result = FoldResult(fold, {"predict": output}, tally.outcomes(options), tally.weight, {})
        _check_kept(fold_scorer, result)
        provenance = Provenance(names[side], "", weighting, len(rows), clusters, notes, strata)
        yield fold_scorer, [result], provenance


def _check_kept(fold_scorer: FoldScorer, result: FoldResult) -> None:
    """One column is kept for all the measures, so none may have read it in a way of its own."""
    with warnings.catch_warnings(action="ignore", category=LossaryWarning):  # given already
        again = cells_of(fold_scorer.outcomes(result.fold.test, result.predictions, {}))
    for cell, (value, *_) in cells_of(result.outcomes).items():
        if cell not in again or not np.isclose(value, again[cell].value, 1e-9, 0, equal_nan=True):
            raise InputError(
                f"{cell[0]} reads the predictions otherwise than the other measures do, so they "
                "cannot be kept together. Ask for it by itself."
            )


def _own_labels(column: Any) -> Labels:
    labels = encode(column, "clusters", limit=None)
    return labels._replace(codes=labels.codes.copy())


def _target(scoring: Scoring, columns: Columns, rows: Array, size: int) -> Target:
    """With an entry for each of `size` rows. One that was dropped has that of another."""
    places = np.zeros(size, np.intp)
    places[rows] = np.arange(len(rows))
    labels = classes = values = names = None
    if classed := [part.rows for part in scoring.parts if part.rows.reading.classes]:
        classes = classed[0].classes
        labels = Labels(classed[0].y, list(classes.labels), declared=True).take(places)
        labels = labels._replace(codes=labels.codes_in(classes.known), values=classes.known)
    for own in (part.rows for part in scoring.parts if part.rows.reading.labels and not classed):
        labels = Labels(own.y, own.reading.labels[0]).take(places)  # type: ignore[index]
    if joint := joint_truth(scoring.measures):
        # The predictions may have named further labels, or put them in another order.
        listed = scoring.parts[0].rows.reading.columns if joint.has_classes else None
        values, names = joint.read(columns.y_true, scoring.options._replace(classes=listed))
    elif others := _of_one_view([e for e in scoring.parts if e.view.truth.numeric is not False]):
        values = _side_by_side([part.rows.y for part in others])[places]
        names = [part.target for part in others] if others[0].target is not None else None
    weights = scoring.parts[0].rows.weights
    groupings = {
        str(view.grouping): own.groups.take(places) for view, _, own in scoring.parts if own.groups
    }
    return Target(
        values,
        labels,
        classes,
        names,
        None if weights is None else weights.astype(np.float64)[places],
        pandas_index(columns.y_true, columns.y_pred),
        groupings,
    )


def _output(scoring: Scoring, given: Any, target: Target, rows: Array) -> tuple[Array, Options]:
    """The prediction as a model's output is kept, and options that say what it holds."""
    options, labels, classes = scoring.options, target.labels, target.classes
    if labels and any(part.view.kind.by_class for part in scoring.parts):
        values = numbers(given, Y_PRED)[rows]
        return align(labels, values, column_names(given), classes, None)[1], options
    if target.names and kind_named(options.prediction).by_class and not labels:
        # Several labels a row. A measure may have had its logits converted.
        table = kind_named("label_scores").convert(given, options)
        return Side.of(table, given, Y_PRED).table(target.names)[rows], options
    for kind in (part.view.kind for part in scoring.parts):
        if isinstance(kind, Derived):
            source, table = kind.source.whole(given, scoring.size + scoring.dropped)
            return table[rows], options._replace(prediction=source.spec)
    # Some measures read less than all of it: labels in place of numbers.
    own = _of_one_view(
        sorted(
            scoring.parts, key=lambda e: (e.view.kind.numeric is False, -np.size(e.rows.pred[0]))
        )
    )
    pred, reading = own[0].rows.pred, own[0].rows.reading
    if options.prediction and not kind_named(options.prediction).by_class:
        options = options._replace(prediction=reading.prediction or options.prediction)
    if reading.classes:
        predicted = Labels(pred, list(reading.classes.labels), declared=True)
        return np.array(reading.classes.known)[predicted.codes_in(reading.classes.known)], options
    if reading.labels:
        return np.array(reading.labels[1]).take(pred), options
    if reading.columns and pred.ndim == 2 and target.names is None:
        names = [str(plain_label(each)) for each in reading.columns]
        return unstructured_to_structured(pred, names=names, copy=True), options
    return _side_by_side([part.rows.pred for part in own]).copy(), options


def _of_one_view(parts: Sequence[TargetRows]) -> list[TargetRows]:
    return [part for part in parts if part.view is parts[0].view]


def _side_by_side(targets: Sequence[Array]) -> Array:
    return targets[0] if len(targets) == 1 else np.column_stack(targets)
