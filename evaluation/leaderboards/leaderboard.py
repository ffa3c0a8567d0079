"""Evaluating several models on the same folds, in one pool of work."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Unpack

from lossary.adapters.models.estimators import model_kind, model_name
from lossary.adapters.models.features import features
from lossary.catalog.score import Measures
from lossary.evaluation.folds.combine import warn_of_undefined_folds
from lossary.evaluation.folds.keywords import SetupOptions
from lossary.evaluation.folds.run import jobs_for, run_together
from lossary.evaluation.folds.setup import Setup, default_measure, set_up
from lossary.evaluation.leaderboards.board import Leaderboard, by_name
from lossary.evaluation.leaderboards.standings import ranking_key
from lossary.evaluation.results.comparable import check_same_measures
from lossary.evaluation.results.fold_statistics import spec_at
from lossary.evaluation.results.result import Evaluation
from lossary.evaluation.results.scored_folds import provenance_of
from lossary.losses.errors import InputError, Message, Option

_BASELINE = "baseline"


def leaderboard(
    models: Mapping[str, Any] | Sequence[Any],
    X: Any,
    y: Any,
    *,
    measure: Measures | None = None,
    baseline: bool = True,
    level: float = 0.95,
    n_jobs: int | None = None,
    keep_models: bool = False,
    **options: Unpack[SetupOptions],
) -> Leaderboard:
    """Evaluate several models on the same folds, and rank them. It takes the options of `evaluate`.

    - `models`: a mapping from names to models, or a list, whose names are then their classes'.
    - `measure`: one or several. The first that has a direction decides which model is `best`.
    - `baseline`: whether to add a constant prediction, under the name "baseline".
    - `level`: that of the intervals, which hold for all pairs of models at once.

    A model that fails is left out, with a warning, and its error is kept in `failed`.

    >>> from sklearn.linear_model import LinearRegression
    >>> X, y = [[x] for x in range(30)], [x + x % 3 for x in range(30)]
    >>> board = leaderboard({"line": LinearRegression()}, X, y, measure="mae")
    >>> board.best, list(board), board.tied
    ('line', ['line', 'baseline'], [])
    """
    models, spec, X = _named(models), spec_at(level), features(X)
    if not isinstance(baseline, bool):
        raise InputError(
            Option("baseline"), " is True or False. Put a baseline of your own among the models."
        )
    if isinstance(options.get("resampling"), Iterator):
        options["resampling"] = list(options["resampling"])
    measure = _shared_default(models, y, options) if measure is None else measure
    setups, failed, folds = {}, {}, None
    for name, model in models.items():
        try:
            setups[name] = set_up(model, X, y, measure=measure, _folds=folds, **options)
            folds = setups[name].folds
        except InputError as error:
            failed[name] = error
    if not setups:
        raise _all_failed(failed)
    first = next(iter(setups.values()))
    keys, constant = list(first.fold_scorer.measures), _constant_model(first)
    ours = baseline and _BASELINE not in models
    if ours:
        options.pop("operation", None)
        if options.pop("fit_params", None):  # They are the models' own, but for any weights.
            options["fit_weights"] = first.context.fit_weights
        with contextlib.suppress(InputError):
            setups[_BASELINE] = set_up(constant, X, y, measure=measure, _folds=folds, **options)
        models = {**models, _BASELINE: constant}

    work = [
        (setup._replace(X=first.X), jobs_for(models[name], first.folds))
        for name, setup in setups.items()
    ]
    evaluations: dict[str, Evaluation] = {}
    outputs = run_together(work, n_jobs=n_jobs, keep_models=keep_models)
    for (name, setup), results in zip(setups.items(), outputs, strict=True):
        try:
            if isinstance(results, InputError):
                raise results
            provenance = provenance_of(models[name], setup, results)
            made = Evaluation(setup.fold_scorer, results, provenance)
            check_same_measures(next(iter(evaluations.values()), made), made, keys)
            evaluations[name] = made
        except InputError as error:
            if not (ours and name == _BASELINE):
                failed[name] = error
    failed = {name: failed[name] for name in models if name in failed}
    if not evaluations.keys() - [_BASELINE] * ours:
        raise _all_failed(failed)
    warn_of_undefined_folds({}, next(iter(evaluations.values()))._results)
    notes = [_baseline_note(constant, _BASELINE in evaluations)] * ours
    return Leaderboard(evaluations, keys, spec, failed, notes)._with_warnings()


def _named(models: Any) -> dict[str, Any]:
    if hasattr(models, "fit") or not isinstance(models, Mapping | list | tuple) or not models:
        raise InputError('Pass the models by name, as in leaderboard({"ridge": Ridge()}, X, y).')
    if isinstance(models, Mapping):
        return by_name(models)
    return dict(zip(numbered([model_name(each) for each in models]), models, strict=True))


def numbered(names: Sequence[str]) -> list[str]:
    """The names, with a number after each that occurs more than once.

    >>> numbered(["Ridge", "Lasso", "Ridge"])
    ['Ridge 1', 'Lasso', 'Ridge 2']
    """
    counts = Counter(names)
    return [
        f"{name} {names[: at + 1].count(name)}" if counts[name] > 1 else name
        for at, name in enumerate(names)
    ]


def _shared_default(models: Mapping[str, Any], y: Any, given: Mapping[str, Any]) -> str:
    """The models' own default, but accuracy where only some of them have probabilities."""
    usable = [each for each in models.values() if hasattr(each, "fit")]
    defaults = [default_measure(each, model_kind(each), y, given) for each in usable]
    of_labels = [each for each in defaults if each in ("accuracy", "hamming_loss")]
    return [*of_labels, *defaults, "accuracy"][0]


def _constant_model(setup: Setup) -> Any:
    """The training fold's class shares, or its mean; its median, where the measure rewards that."""
    from sklearn.dummy import DummyClassifier, DummyRegressor

    from lossary.adapters.models.spread_baseline import SpreadBaseline

    measures = setup.fold_scorer.measures
    ranking = measures[ranking_key(measures)]
    if joint := setup.fold_scorer.joint:
        return joint.constant_model()
    if setup.fold_scorer.target.classes is not None:
        return DummyClassifier(strategy="prior")
    spread = any("predict_std" in each._kind.methods for each in measures.values())
    regressor = SpreadBaseline if spread else DummyRegressor
    return regressor(strategy="median" if ranking.about.estimates == "median" else "mean")


def _baseline_note(constant: Any, served: bool) -> str:
    if not served:
        return "There is no baseline: a constant does not give what these measures read."
    what = "class shares" if constant.strategy == "prior" else constant.strategy
    what += getattr(constant, "also", "")
    return f"{_BASELINE} predicts the training fold's {what}."


def _all_failed(failed: Mapping[str, InputError]) -> InputError:
    """Where all fail alike, the fault is in what they share."""
    first = next(iter(failed.values()))
    if len(set(map(str, failed.values()))) == 1:
        return first
    lines = (Message(f"\n{name}: ", error.message) for name, error in failed.items())
    error = InputError("Every model failed.", *lines)
    error.__cause__ = first
    return error
