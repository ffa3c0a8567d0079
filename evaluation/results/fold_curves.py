"""An evaluation's out-of-fold predictions, as the input of a curve."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import format_labels
from lossary.adapters.models.estimators import Operation
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.truths import NUMBER, refuse_several_labels
from lossary.evaluation.curves.functions import Predicted
from lossary.evaluation.folds.combine import by_repeat
from lossary.evaluation.folds.fold_scorer import FoldScorer
from lossary.evaluation.folds.out_of_fold import joined
from lossary.evaluation.folds.run import FoldResult
from lossary.losses.errors import InputError


def predicted(fold_scorer: FoldScorer, results: Sequence[FoldResult], positive: Any) -> Predicted:
    """All the folds at once, by probabilities if there are any. Repeats share a row's weight."""
    labels, classes = fold_scorer.target.labels, fold_scorer.target.classes
    kinds = fold_scorer.kinds_kept(results[0].predictions)
    if fold_scorer.joint and fold_scorer.joint.has_classes:
        refuse_several_labels("A curve")
    if labels is None or classes is None or not kinds:
        raise InputError(
            "Curves need a classifier's probabilities or scores, and this evaluation has none. "
            "Evaluate again with auc among the measures."
        )
    rows, outputs = joined(results)
    operation, kind = min(kinds.items(), key=lambda item: item[1].raw)
    output = outputs[operation]
    if positive is not None:
        seen = classes.known
        if positive not in seen:
            raise InputError(
                f"positive={positive!r} is not among the classes {format_labels(seen)}."
            )
        own, classes = classes, classes._replace(positive=classes.labels.index(positive))
        if output.ndim == 1 and own.pivot != classes.pivot:
            output = kind.complement(output)
    truth = labels._replace(codes=labels.codes[rows], declared=True, has_missing=False)
    return _pooled(fold_scorer, results, rows, truth, output, classes=classes, prediction=kind.name)


def of_numbers(
    fold_scorer: FoldScorer, results: Sequence[FoldResult], *, spread: bool = False
) -> Predicted:
    """A regressor's predicted numbers or, with `spread`, its distributions."""
    kept = {each.operation: each.prediction for each in fold_scorer.responses.values()}
    operation: Operation = "predict_std" if "predict_std" in kept else "predict"
    values, held = fold_scorer.target.values, kept.get(operation)
    regresses = any(each.task == NUMBER.task for each in fold_scorer.responses.values())
    if values is None or not regresses or (spread and held is None):
        what, measure = ("distributions", "crps") if spread else ("numbers", "rms")
        raise InputError(
            f"This curve needs a regressor's {what}, and this evaluation has none. Evaluate again "
            f"with {measure} among the measures."
        )
    rows, outputs = joined(results)
    return _pooled(
        fold_scorer, results, rows, values[rows], outputs[operation], prediction=held or "point"
    )


def _pooled(
    fold_scorer: FoldScorer,
    results: Sequence[FoldResult],
    rows: Array,
    truth: Any,
    output: Array,
    **held: Any,
) -> Predicted:
    weights = fold_scorer.weights(rows)
    if (repeats := len(by_repeat(results))) > 1:
        weights = (np.ones(len(rows)) if weights is None else weights) / repeats
    options = Options(
        undefined=fold_scorer.options.undefined,
        where=lambda row: fold_scorer.options.where(int(rows[row])),
        **held,
    )
    return Predicted(truth, output, weights, options)
