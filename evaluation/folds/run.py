"""Fitting and predicting on folds, in any joblib backend, and scoring what comes back."""

import math
import os
import pickle
import platform
import time
import traceback
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from lossary.adapters.cluster import shipped
from lossary.adapters.columns.arrays import Array, check_rows
from lossary.adapters.columns.labels import length
from lossary.adapters.display.tables import progress
from lossary.adapters.models.context import Context
from lossary.adapters.models.estimators import Operation, model_rows
from lossary.adapters.models.features import take_rows
from lossary.adapters.models.fitting import fitted
from lossary.adapters.models.nesting import layers, takes_context
from lossary.catalog.scoring.tally import Outcome
from lossary.evaluation.folds.fold_scorer import FoldScorer, Parameters, Predictions, Predictor
from lossary.evaluation.folds.preflight import check_models, untrained_classes
from lossary.evaluation.folds.setup import Setup
from lossary.evaluation.resampling.sample import Fold
from lossary.losses.errors import InputError, LossaryWarning, Message, warn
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
    fit_time: float = math.nan
    """In seconds."""
    notes: tuple[str, ...] = ()
    """What the fitted model says of itself, such as the measure that it was tuned on."""


class _Task(NamedTuple):
    """What a worker needs for every job of one set-up, beside the data."""

    predictor: Predictor
    keep_models: bool
    caller: tuple[str, int]
    settings: dict[str, Any]


class _Output(NamedTuple):
    predictions: list[Predictions]
    model: Any = None
    fit_time: float = math.nan
    notes: tuple[str, ...] = ()
    warnings: Sequence[tuple[str, type[Warning]]] = ()
    scores: FoldResult | None = None


class _Failure(NamedTuple):
    """An error as a value: one that is raised in another process arrives without its cause."""

    message: Message
    cause: BaseException | None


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
    check_models(setup, [job.model for job in jobs])
    with closing(_results([(setup, jobs)], n_jobs, keep_models, scores_only, description)) as made:
        for result in made:
            if isinstance(result, InputError):
                raise result
            yield result


def run_together(
    work: Sequence[tuple[Setup, Sequence[Job]]],
    *,
    n_jobs: int | None = None,
    keep_models: bool = False,
    description: str = "Evaluating",
) -> list[list[FoldResult] | InputError]:
    """For each set-up its jobs' results, or the first of their errors. All share one pool."""
    refused: dict[int, list[InputError]] = {}
    for at, (setup, jobs) in enumerate(work):
        try:
            check_models(setup, [job.model for job in jobs])
        except InputError as error:
            refused[at] = [error]
    sound = [each for at, each in enumerate(work) if at not in refused]
    results = iter(list(_results(sound, n_jobs, keep_models, False, description)))
    by_setup: list[list[Any]] = [
        refused.get(at) or list(islice(results, len(jobs))) for at, (_, jobs) in enumerate(work)
    ]
    return [next((e for e in each if isinstance(e, InputError)), each) for each in by_setup]


def _results(
    work: Sequence[tuple[Setup, Sequence[Job]]],
    n_jobs: int | None,
    keep_models: bool,
    scores_only: bool,
    description: str,
) -> Generator[FoldResult | InputError, None, None]:
    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend
    from sklearn import get_config

    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of workers, or -1 for all, not {n_jobs!r}.")
    # The data are arguments of their own, so that a backend can ship each once.
    data = [(s.X, s.y, s.context, s.fold_scorer if scores_only else None) for s, _ in work]
    distinct = {id(each): each for values in data for each in values}
    sent = dict(zip(distinct, shipped(n_jobs, *distinct.values()), strict=True))

    def calls() -> Iterator[Any]:
        for (setup, jobs), values in zip(work, data, strict=True):
            task = _Task(setup.fold_scorer.predictor, keep_models, caller, settings)
            yield from (delayed(_work)(job, task, *(sent[id(v)] for v in values)) for job in jobs)

    caller, settings = _process(), get_config()
    streams = get_active_backend()[0].supports_return_generator
    outputs = Parallel(n_jobs=n_jobs, return_as="generator" if streams else "list")(calls())
    scorers = [(setup.fold_scorer, job) for setup, jobs in work for job in jobs]
    raised: dict[tuple[str, type[Warning]], None] = {}
    arriving = progress(outputs, total=len(scorers), description=description)
    try:
        for at, output in enumerate(arriving):
            try:
                if isinstance(output, _Failure):
                    raise InputError(output.message) from output.cause
                raised |= dict.fromkeys(output.warnings)
                yield output.scores or _scored(*scorers[at], output)
            except InputError as error:
                yield error
    finally:
        if streams:
            with warnings.catch_warnings(action="ignore"):  # joblib remarks on cancelled jobs
                outputs.close()
    for setup, jobs in work:
        if text := untrained_classes(setup, [job.fold for job in jobs]):
            raised[text, LossaryWarning] = None
    for message, category in raised:
        warn(message, category)


def _process() -> tuple[str, int]:
    return platform.node(), os.getpid()


@contextmanager
def _blamed(job: Job, step: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, Warning):
        raise
    except Exception as error:
        why = error.message if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"{job.name} failed in {step}: ", why) from error


def _work(
    job: Job, task: _Task, X: Any, y: Any, context: Context, fold_scorer: FoldScorer | None
) -> _Output | _Failure:
    from sklearn import config_context

    remote = _process() != task.caller
    with ExitStack() as stack:
        stack.enter_context(one_thread())
        stack.enter_context(config_context(**task.settings))
        caught: list[warnings.WarningMessage] = []
        if remote:
            caught = stack.enter_context(warnings.catch_warnings(record=True, action="always"))
        try:
            output = _fit_and_predict(job, task, X, y, context)
            if fold_scorer:
                output = _Output([], scores=_without_rows(_scored(fold_scorer, job, output)))
        except InputError as error:
            cause = error.__cause__
            return _Failure(error.message, _portable(cause) if remote and cause else cause)
    messages = dict.fromkeys((str(each.message), each.category) for each in caught)
    return output._replace(warnings=list(messages))


def _fit_and_predict(job: Job, task: _Task, X: Any, y: Any, context: Context) -> _Output:
    train = job.fold.train

    def output(operation: Operation, rows: Array) -> Array:
        with _blamed(job, operation):
            features = model_rows(job.model, X, rows, train)
            values = task.predictor(model, operation, features)
            check_rows(length(values), "Its output", len(rows), "its input")
            return values

    with _blamed(job, "fit"):
        data = model_rows(job.model, X, train, train), take_rows(y, train), context.take(train)
        start = time.perf_counter()
        model = fitted(job.model, *data)
        fit_time = time.perf_counter() - start
        del data
    predictions: list[Predictions] = [
        {operation: output(operation, rows) for operation in task.predictor.kinds}
        for rows in [job.fold.test, train][: 1 + job.score_train]
    ]
    notes = (getattr(each, "_note", "") for each in layers(model) if takes_context(each))
    kept = model if task.keep_models else None
    return _Output(predictions, kept, fit_time, tuple(filter(None, notes)))


def _portable(error: BaseException) -> BaseException:
    """`error` for another process, with its traceback as a note."""
    note = "".join(traceback.format_exception(error))
    try:
        error = pickle.loads(pickle.dumps(error))
    except Exception:
        error = RuntimeError(f"{type(error).__name__}: {error}")
    error.add_note(f"In the worker: {note}")
    return error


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
        tested = result(fold, output.predictions[0])
        tested = tested._replace(model=output.model, fit_time=output.fit_time, notes=output.notes)
        if not job.score_train:
            return tested
        return tested._replace(
            on_train=result(fold._replace(test=fold.train), output.predictions[1])
        )
