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
    kinds = fold_scorer.kinds_kept(results[0].predictions)
    if labels is None or classes is None or not kinds:
        raise InputError(
            "Curves need a classifier's probabilities or scores, and this evaluation has none. "
            "Evaluate again with auc among the measures."
        )
    rows, outputs = joined(results)
    operation, kind = min(kinds.items(), key=lambda item: item[1].raw)
    output, weights = outputs[operation], fold_scorer.weights(rows)
    if positive is not None:
        seen = classes.known
        if positive not in seen:
            raise InputError(
                f"positive={positive!r} is not among the classes {format_labels(seen)}."
            )
        own, classes = classes, classes._replace(positive=classes.labels.index(positive))
        if output.ndim == 1 and own.pivot != classes.pivot:
            output = kind.complement(output)
    if (repeats := len(by_repeat(results))) > 1:
        weights = (np.ones(len(rows)) if weights is None else weights) / repeats
    options = Options(
        classes=classes,
        prediction=kind.name,
        undefined=fold_scorer.options.undefined,
        where=lambda row: fold_scorer.options.where(int(rows[row])),
    )
    truth = labels._replace(codes=labels.codes[rows], declared=True, gaps=False)
    return Predicted(truth, output, weights, options)
