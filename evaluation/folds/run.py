"""Fitting and predicting on folds, in any joblib backend, and scoring what comes back."""

import os
import platform
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from lossary.adapters.cluster import shipped
from lossary.adapters.columns.arrays import Array, check_length
from lossary.adapters.columns.classes import Classes, format_labels
from lossary.adapters.display.tables import progress
from lossary.adapters.models.estimators import Context, Operation, fitted, model_rows, predicted
from lossary.adapters.models.features import take_rows
from lossary.catalog.scoring.tally import Outcome
from lossary.evaluation.folds.fold_scorer import FoldScorer, Parameters, Predictions
from lossary.evaluation.folds.setup import Setup
from lossary.evaluation.resampling.sample import Fold
from lossary.losses.errors import InputError, warn
from lossary.losses.stored import record
from lossary.losses.threads import one_thread


class Job(NamedTuple):
    """One fit. `name` says which in an error, as in "Fold 2 of 6"."""

    model: Any
    fold: Fold
    name: str
    score_train: bool = False


@record
class FoldResult(NamedTuple):
    fold: Fold
    predictions: Predictions
    outcomes: dict[str, Outcome]
    weight: float
    parameters: Parameters
    model: Any = None
    on_train: "FoldResult | None" = None
    """The same fit scored on its training rows, for a job with `score_train`."""


class _Orders(NamedTuple):
    """What every worker is told."""

    operations: list[Operation]
    classes: Classes | None
    targets: list[Any] | None
    keep_models: bool
    caller: tuple[str, int]
    settings: dict[str, Any]


class _Output(NamedTuple):
    predictions: list[Predictions]
    model: Any
    warnings: list[tuple[str, type[Warning]]]
    scores: FoldResult | None = None


def jobs_for(model: Any, folds: Sequence[Fold], detail: str = "") -> list[Job]:
    """A job for each fold. `detail`, such as " with alpha=1", follows the fold's number."""
    return [
        Job(model, fold, f"Fold {number} of {len(folds)}{detail}")
        for number, fold in enumerate(folds, 1)
    ]


def run(
    setup: Setup,
    jobs: Sequence[Job],
    *,
    n_jobs: int | None = None,
    keep_models: bool = False,
    scores_only: bool = False,
    description: str = "Evaluating",
) -> Iterator[FoldResult]:
    """Each job's result, in order and as it arrives. Read it to the end: warnings come last.

    With `scores_only` the workers score, and send back neither predictions nor rows, so that
    results which wait their turn take no room.
    """
    from joblib import Parallel, delayed
    from sklearn import get_config

    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of workers, or -1 for all, not {n_jobs!r}.")
    target = setup.fold_scorer.target
    orders = _Orders(
        setup.fold_scorer.operations,
        target.classes,
        target.names,
        keep_models,
        _process(),
        get_config(),
    )
    fold_scorer = setup.fold_scorer if scores_only else None
    # The data are arguments of their own, so that a backend can ship each once.
    X, y, context, judging = shipped(n_jobs, setup.X, setup.y, setup.context, fold_scorer)
    outputs = Parallel(n_jobs=n_jobs, return_as="generator")(
        delayed(_work)(job, X, y, context, orders, judging) for job in jobs
    )
    raised: dict[tuple[str, type[Warning]], None] = {}
    try:
        for at, output in enumerate(progress(outputs, total=len(jobs), description=description)):
            raised |= dict.fromkeys(output.warnings)
            yield output.scores or _scored(setup.fold_scorer, jobs[at], output)
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib remarks on jobs that it cancels
            outputs.close()
    for message, category in raised:
        warn(message, category)
    _warn_of_untrained_classes(setup, jobs)


def _process() -> tuple[str, int]:
    return platform.node(), os.getpid()


@contextmanager
def _blamed(job: Job, step: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, Warning):
        raise
    except Exception as error:
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        raise InputError(f"{job.name} failed in {step}: {kind}{error}") from error


def _work(
    job: Job, X: Any, y: Any, context: Context, orders: _Orders, fold_scorer: FoldScorer | None
) -> _Output:
    from sklearn import config_context

    train = job.fold.train

    def rows_of_x(rows: Array) -> Any:
        return model_rows(job.model, X, rows, train)

    def output(operation: Operation, rows: Array) -> Array:
        with _blamed(job, operation):
            values = predicted(model, operation, rows_of_x(rows), orders.classes, orders.targets)
            check_length(values, "Its output", len(rows), "its input")
            return values

    with ExitStack() as stack:
        stack.enter_context(one_thread())
        stack.enter_context(config_context(**orders.settings))
        caught: list[warnings.WarningMessage] = []
        if _process() != orders.caller:
            caught = stack.enter_context(warnings.catch_warnings(record=True, action="always"))
        with _blamed(job, "fit"):
            model = fitted(job.model, rows_of_x(train), take_rows(y, train), context.take(train))
        predictions: list[Predictions] = [
            {operation: output(operation, rows) for operation in orders.operations}
            for rows in [job.fold.test, train][: 1 + job.score_train]
        ]
        scores = fold_scorer and _without_rows(
            _scored(fold_scorer, job, _Output(predictions, None, []))
        )
    messages = list(dict.fromkeys((str(each.message), each.category) for each in caught))
    if scores:
        return _Output([], None, messages, scores)
    return _Output(predictions, model if orders.keep_models else None, messages)


def _without_rows(result: FoldResult) -> FoldResult:
    none = np.empty(0, np.intp)
    return result._replace(
        fold=Fold(none, none, repeat=result.fold.repeat),
        predictions={},
        on_train=result.on_train and _without_rows(result.on_train),
    )


def _scored(fold_scorer: FoldScorer, job: Job, output: _Output) -> FoldResult:
    fold = job.fold

    def result(fold: Fold, predictions: Predictions) -> FoldResult:
        outcomes = fold_scorer.outcomes(fold.test, predictions, parameters)
        return FoldResult(fold, predictions, outcomes, fold_scorer.weight(fold.test), parameters)

    with _blamed(job, "scoring"):
        parameters = fold_scorer.parameters(lambda: fold.train)
        tested = result(fold, output.predictions[0])._replace(model=output.model)
        if not job.score_train:
            return tested
        return tested._replace(
            on_train=result(fold._replace(test=fold.train), output.predictions[1])
        )


def _warn_of_untrained_classes(setup: Setup, jobs: Sequence[Job]) -> None:
    if (labels := setup.fold_scorer.target.labels) is None:
        return
    count = len(labels.values)
    occurring = np.bincount(labels.codes[labels.codes >= 0], minlength=count) > 0
    folds = {id(job.fold): job.fold for job in jobs}.values()
    lacking, short = np.zeros(count, bool), 0
    for fold in folds:
        absent = occurring & (np.bincount(labels.codes[fold.train], minlength=count) == 0)
        lacking |= absent
        short += bool(absent.any())
    if short:
        names = [labels.values[code] for code in np.flatnonzero(lacking)]
        which = (
            "The training rows" if len(folds) == 1 else f"{short} of {len(folds)} training folds"
        )
        warn(
            f"{which} lack the class{'es' * (len(names) > 1)} {format_labels(names)}. A class that "
            "the model has not seen has probability 0. If the rows are sorted by class, stratify "
            "or shuffle them."
        )
