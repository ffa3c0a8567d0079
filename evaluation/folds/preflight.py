"""What can be told of models and their folds without fitting them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lossary.adapters.columns.classes import format_labels
from lossary.adapters.models.context import warn_of_offsets
from lossary.adapters.models.fitting import recipients_of, warn_if_fitted
from lossary.adapters.models.outputs import (
    detects_outliers,
    refuse_pairwise_scores,
    warn_of_common_outliers,
)
from lossary.adapters.models.rankers import check_has_queries
from lossary.evaluation.folds.setup import Setup
from lossary.evaluation.resampling.sample import Fold


def check_models(setup: Setup, models: Sequence[Any]) -> None:
    """Refuse what could not be fitted or read as asked, and warn of what may mislead."""
    target, context = setup.fold_scorer.target, setup.context
    many_classes = target.classes is not None and len(target.classes.labels) > 2
    for model in {id(model): model for model in models}.values():
        check_has_queries(model, context)
        if context.params or context.fit_weights is not None:
            recipients_of(model, context)
        if many_classes and "decision_function" in setup.fold_scorer.operations:
            refuse_pairwise_scores(model)
    warn_if_fitted(models[0])
    warn_of_offsets(context)
    if target.labels is not None and target.classes is not None and detects_outliers(models[0]):
        warn_of_common_outliers(target.labels, target.classes)


def untrained_classes(setup: Setup, trained: Sequence[Fold]) -> str:
    """A warning if some training fold lacks a class."""
    if (labels := setup.fold_scorer.target.labels) is None:
        return ""
    count = len(labels.values)
    occurring = np.bincount(labels.codes[labels.codes >= 0], minlength=count) > 0
    folds = {id(fold): fold for fold in trained}.values()
    lacking, short = np.zeros(count, bool), 0
    for fold in folds:
        absent = occurring & (np.bincount(labels.codes[fold.train], minlength=count) == 0)
        lacking |= absent
        short += bool(absent.any())
    if not short:
        return ""
    names = [labels.values[code] for code in np.flatnonzero(lacking)]
    which = "The training rows" if len(folds) == 1 else f"{short} of {len(folds)} training folds"
    return (
        f"{which} lack the class{'es' * (len(names) > 1)} {format_labels(names)}. A class that "
        "the model has not seen has probability 0. If the rows are sorted by class, stratify or "
        "shuffle them."
    )
