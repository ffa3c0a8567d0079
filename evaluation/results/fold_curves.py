"""An evaluation's out-of-fold predictions, as the input of a curve."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lossary.adapters.columns.classes import format_labels
from lossary.catalog.kinds.options import Options
from lossary.evaluation.curves.functions import Predicted
from lossary.evaluation.folds.combine import by_repeat
from lossary.evaluation.folds.fold_scorer import FoldScorer
from lossary.evaluation.folds.out_of_fold import joined
from lossary.evaluation.folds.run import FoldResult
from lossary.losses.errors import InputError


def predicted(fold_scorer: FoldScorer, results: Sequence[FoldResult], positive: Any) -> Predicted:
    """All the folds at once, by probabilities if there are any. Repeats share a row's weight."""
    labels, classes = fold_scorer.target.labels, fold_scorer.target.classes
    responses = (each for each in fold_scorer.responses.values() if each.task != "regression")
    kept = {response.prediction: response.operation for response in responses}
    kind = next((each for each in ("probability", "logit", "score") if each in kept), None)
    if labels is None or classes is None or kind is None:
        raise InputError(
            "Curves need a classifier's probabilities or scores, and this evaluation has none. "
            "Evaluate again with auc among the measures."
        )
    rows, outputs = joined(results)
    prediction: Any = kind
    output, weights = outputs[kept[prediction]], fold_scorer.weights(rows)
    if positive is not None:
        seen = classes.known
        if positive not in seen:
            raise InputError(
                f"positive={positive!r} is not among the classes {format_labels(seen)}."
            )
        own, classes = classes, classes._replace(positive=classes.labels.index(positive))
        if output.ndim == 1 and own.pivot != classes.pivot:
            output = 1 - output if kind == "probability" else -output
    if (repeats := len(by_repeat(results))) > 1:
        weights = (np.ones(len(rows)) if weights is None else weights) / repeats
    options = Options(
        classes=classes,
        prediction=prediction,
        undefined=fold_scorer.options.undefined,
        where=lambda row: fold_scorer.options.where(int(rows[row])),
    )
    truth = labels._replace(codes=labels.codes[rows], declared=True, gaps=False)
    return Predicted(truth, output, weights, options)
