"""Other measures, or other options, on the predictions that an evaluation kept."""

import contextlib
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from lossary.adapters.columns.classes import with_positive
from lossary.adapters.columns.indexes import check_indexes
from lossary.adapters.models.deviations import KeptOutputs
from lossary.adapters.models.estimators import Operation
from lossary.catalog.confusion_matrix import ConfusionMatrix, shown
from lossary.catalog.kinds.base import Description, Kind, kind_named
from lossary.catalog.kinds.options import PUBLIC, Options
from lossary.catalog.kinds.spread import Predictive, two_draws
from lossary.catalog.kinds.truths import refuse_several_labels
from lossary.catalog.measures.measure import Measure
from lossary.catalog.measures.skipping import unskipped
from lossary.catalog.registry.specs import check_used, is_several, resolve, resolve_all
from lossary.catalog.scoring.plan import kinds_read
from lossary.catalog.summaries.confusion import Confusion
from lossary.evaluation.folds import target
from lossary.evaluation.folds.fold_scorer import FoldScorer
from lossary.evaluation.folds.groupings import check_folds_keep_units
from lossary.evaluation.folds.out_of_fold import joined
from lossary.evaluation.folds.response_methods import (
    ResponseMethod,
    agreed,
    as_given,
    choose_responses,
    kind_wanted,
    stated_operations,
)
from lossary.evaluation.folds.run import FoldResult
from lossary.evaluation.folds.setup import read_values
from lossary.evaluation.results.saved.measures import is_stand_in
from lossary.evaluation.results.scored_folds import ScoredFolds
from lossary.losses.errors import InputError, Message, Option

Result = TypeVar("Result", bound=ScoredFolds)

_FIXED = ("weights", "class_weights", "classes", "missing")


def rescored(result: Result, asked: Any, keywords: Mapping[str, Any]) -> Result:
    """The same predictions by the measures `asked`. Options that `keywords` leave out stay."""
    old, results, parameters = result._fold_scorer, result._results, dict(keywords)
    for name in parameters.keys() & _FIXED:
        raise InputError(Option(name), " cannot change after the fits. Evaluate again with it.")
    operation, within = parameters.pop("operation", None), target.pop_groupings(parameters)
    stated = {name: parameters.pop(name) for name in PUBLIC & parameters.keys()}
    options = old.options._replace(**stated)
    measures = _measures(old, asked, parameters, options)
    check_used(Options(**stated), measures)

    operations = stated_operations(operation, list(measures))
    changed = {
        key: each
        for key, each in measures.items()
        if each != old.measures.get(key)
        or key in operations
        or "prediction" in stated
        or ("threshold" in stated and each._kind.takes_threshold)
    }
    responses = _responses(old, changed, operations, options, results[0].predictions)
    held = options._replace(prediction=stated.get("prediction") or _held(old) or options.prediction)
    responses = agreed(old.measures | measures, old.responses | responses, held)
    if "prediction" not in stated:
        _check_bounds_stay(old, responses)
    new = FoldScorer(measures, responses, old.target, options)
    new = new._replace(target=_completed(new, within))
    if stated.get("positive") is not None and (classes := new.target.classes):
        chosen = with_positive(classes.known, options.positive)._replace(ordered=classes.ordered)
        new = new._replace(target=new.target._replace(classes=chosen))
        if classes.pivot != chosen.pivot:
            results = [_turned(each, new) for each in results]
    if within:
        folds = [each.fold for each in results]
        check_folds_keep_units(folds, result._used_rows(), new.target.groupings or {})
    for key in measures:
        new._options(new.responses[key]).check()
    if any(measures[key]._stepwise for key in new.trained) and results[0].fold.train_size:
        new.check_steps(result._used_rows(), result._groups)
    provenance = result._provenance._replace(saved_pooled=None)
    return type(result)(new, [_scored(new, each) for each in results], provenance)


def pooled_confusion(result: ScoredFolds, options: Mapping[str, Any]) -> ConfusionMatrix:
    """That of each repeat's out-of-fold predictions, averaged."""
    if (joint := result._fold_scorer.joint) and joint.has_classes:
        refuse_several_labels("A confusion matrix")
    key = "confusion_matrix"
    made = rescored(result, {key: "accuracy"}, options)
    (scoring,) = made._fold_scorer.scorings(*joined(made._results), {})
    (summary,) = scoring.tally().pieces[0].summaries[key]
    assert isinstance(summary, Confusion)
    found = shown(summary)
    return ConfusionMatrix(found.classes, found.matrix / result._repeats)


def keyed(asked: Any, known: Mapping[str, Measure]) -> dict[str, Any]:
    """What is asked for, under the keys that it will have. A name among `known` means that one."""
    if isinstance(asked, Mapping):
        return {str(key): each for key, each in asked.items()}
    listed = asked if is_several(asked) else [asked]
    return dict(
        (each, known.get(each, each)) if isinstance(each, str) else (repr(resolve(each)), each)
        for each in listed
    )


def own_keys(result: ScoredFolds, asked: Any) -> list[str]:
    """The keys of these measures, by default all, if the result has every one of them."""
    own = result._fold_scorer.measures
    given = own if asked is None else keyed(asked, own)
    held = all(key in own and resolve(each) == own[key] for key, each in given.items())
    return list(given) * held


def _measures(
    old: FoldScorer, asked: Any, parameters: Mapping[str, Any], options: Options
) -> dict[str, Measure]:
    """A key of the evaluation means the measure that it had there, unless parameters are given."""
    given = (
        dict(old.measures) if asked is None else keyed(asked, {} if parameters else old.measures)
    )
    plain = {key: unskipped(e) if isinstance(e, Measure) else e for key, e in given.items()}
    if old.joint is not None and old.joint.has_classes:
        parameters = {"multilabel": True, **parameters}
    return resolve_all(plain, parameters, Options(undefined=options.undefined))


def _held(old: FoldScorer) -> str | None:
    """What the first measures took `predict` for. A later one's levels cannot change that."""
    responses = agreed(old.measures, old.responses, old.options).values()
    kinds = (kind_named(each.prediction) for each in responses if each.operation == "predict")
    return next((kind.spec for kind in kinds if isinstance(kind, Predictive)), None)


def _check_bounds_stay(old: FoldScorer, responses: Mapping[str, ResponseMethod]) -> None:
    for key, each in old.measures.items():
        bounds = each._kind.name == "interval" and old.responses[key].prediction is None
        if bounds and responses[key].prediction == "ensemble":
            raise two_draws(key)


def _truth(truth: target.Target) -> Any:
    if truth.values is not None or truth.labels is None:
        return truth.values
    return np.array(truth.labels.values)[truth.labels.codes]


def _responses(
    old: FoldScorer,
    measures: dict[str, Measure],
    operations: Mapping[str, Any],
    options: Options,
    outputs: Mapping[Any, Any],
) -> dict[str, ResponseMethod]:
    target.joint_truth(old.measures | measures)
    reads = [each.prediction for each in old.responses.values() if each.operation == "predict"]
    stated = set(operations.values()) - {None, "predict"}
    if not stated and any(map(_stands_for_another, reads)):
        # One column holds what a model has another method for, so it is read as `score` would.
        columns = Description(table=outputs["predict"].ndim > 1)
        kinds = kinds_read(old.measures | measures, columns, options)
        return {key: as_given(kinds[key], options) for key in measures}
    model = KeptOutputs(**dict.fromkeys(outputs))
    labelled, y = old.target.classes is not None, old.target.values
    lone = None in reads and outputs["predict"].ndim == 1 and not outputs["predict"].dtype.names
    points = lone and options.prediction is None

    def choose(key: str, operation: Any) -> ResponseMethod:
        own = {key: measures[key]}
        return choose_responses(model, own, operation, options, labelled, y)[key]

    found = {}
    for key, each in measures.items():
        kind, operation = kind_wanted(key, each, y, options), operations.get(key)
        if not operation and not outputs.keys() & kind.methods:
            operation = _operation_told(old, kind, options)
        if not operation and kind.truth.has_classes and set(reads) == {"cluster"}:
            raise InputError(
                f"{key} reads classes, but the evaluation took predict for clusters, which are "
                "numbered at will. Ask for a measure such as adjusted_rand; or, if they are "
                "classes, pass ",
                Option("operation", "predict"),
                ".",
            )
        wanted = [operation] if operation else list(kind.methods)
        # The model may know more than predict says: its points' spread, or its labels' chances.
        used = ("predict", kind.truth.task) in (e[:2] for e in old.responses.values())
        coarse = points if "predict_std" in wanted else labelled and not used
        if coarse and "predict" in wanted[1:]:
            wanted.remove("predict")
        if not (kept := [name for name in wanted if name in outputs]):
            others = []
            for name in outputs:
                with contextlib.suppress(InputError):
                    others.append(choose(key, name).operation)
            raise _not_kept(key, each, wanted, outputs, others)
        # Only the model could say what its output is, such as a risk or a time, so that stays.
        alike = (e for e in old.responses.values() if e[:2] == (kept[0], kind.truth.task))
        known = next((e for e in alike if e.task and not e.classifies), None)
        unchanged = known is not None and options.prediction == old.options.prediction
        found[key] = known if known and unchanged else choose(key, operation)
    return found


def _stands_for_another(prediction: str | None) -> bool:
    kind = kind_named(prediction)
    return kind.graded or "predict" not in kind.methods


def _operation_told(old: FoldScorer, kind: Kind, options: Options) -> Operation | None:
    """The one that the evaluation was told to read as this `prediction`, or to decide labels by."""
    for key, each in old.measures.items():
        response = old.responses[key]
        deciding = kind.takes_threshold and each._kind.takes_threshold
        if deciding or (options.prediction and options.prediction == response.prediction):
            return response.operation
    return None


def _not_kept(
    key: str, measure: Measure, wanted: Sequence[str], kept: Collection[str], others: Sequence[str]
) -> InputError:
    """`others` are the kept operations that the measure can read if it is told to."""
    reader = "brier" if measure._kind.takes_threshold and "predict" not in wanted else measure
    ways = [Message(", or pass ", Option("operation", each)) for each in others[:1]]
    if measure._kind.takes_threshold and "predict_proba" in others:
        ways.append(Message(" for the likeliest class, or a ", Option("threshold")))
    return InputError(
        f"{key} reads {' or '.join(wanted)}, but the evaluation kept only what "
        f"{' and '.join(kept)} gave. Evaluate again with {reader} among the measures",
        *ways,
        ".",
    )


def _completed(new: FoldScorer, within: Mapping[str, Any]) -> target.Target:
    """The truth in any further form that the measures read, and any further groupings."""
    truth, responses = new.target, {key: new.responses[key] for key in new.measures}
    if truth.labels is None and any(e.has_classes or e.reads_labels for e in responses.values()):
        labels, classes = target.read_labels(truth.values, new.options)
        truth = truth._replace(labels=labels, classes=classes)
    if truth.values is None and not all(each.reads_labels for each in responses.values()):
        truth = truth._replace(values=read_values(_truth(truth), responses, truth.labels, None))
    if not within:
        return truth
    check_indexes(y=None if truth.index is None else truth.index.to_series(), **within)
    groupings = {**(truth.groupings or {}), **target.read_groupings(within, truth.size)}
    return truth._replace(groupings=groupings)


def _turned(result: FoldResult, new: FoldScorer) -> FoldResult:
    """With each lone column of probabilities or scores made that of the other class."""
    outputs = dict(result.predictions)
    for operation, kind in new.kinds_kept(outputs).items():
        if outputs[operation].ndim > 1:
            continue
        outputs[operation] = kind.complement(outputs[operation])
        for key in new.measures:
            if new.responses[key].operation == operation and not new.responses[key].has_classes:
                raise InputError(
                    Option("positive"),
                    f" turns the kept column to the other class, but {key} reads it as it is. "
                    "Score them apart.",
                )
    return result._replace(predictions=outputs)


def _scored(fold_scorer: FoldScorer, result: FoldResult) -> FoldResult:
    parameters = fold_scorer.parameters(lambda: result.fold.train)
    outcomes = fold_scorer.outcomes(result.fold.test, result.predictions, parameters)
    return result._replace(outcomes=outcomes, parameters=parameters)


def on_same_measures(
    evaluations: Sequence[Result], measure: Any, options: Mapping[str, Any]
) -> tuple[list[Result], list[str]]:
    """Each with the measures, by default all that they share; and those measures' keys.

    A key means what it does in the first that has it, and not merely saved values of it.
    """
    if measure is None:
        measure = [k for k in evaluations[0].per_fold if all(k in e.per_fold for e in evaluations)]
    if is_several(measure) and not measure:
        raise InputError("The evaluations share no measure. Name those to compare them by.")
    known = [each._fold_scorer.measures for each in reversed(evaluations)]
    live = {key: each for own in known for key, each in own.items() if not is_stand_in(each)}
    asked = keyed(measure, {} if options.keys() - PUBLIC else live)
    found = []
    for each in evaluations:
        own = {key: each._fold_scorer.measures.get(key) for key in asked}
        lacking = [k for k in asked if own[k] is None or (is_stand_in(own[k]) and k in live)]
        if lacking or options:
            each = rescored(each, {k: asked[k] if k in lacking else own[k] for k in asked}, options)
        found.append(each)
    return found, list(asked)
