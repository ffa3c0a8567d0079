"""All that an evaluation settles before any fit. One set-up serves many models of one kind."""

from typing import Any, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array, as_array, check_length
from lossary.adapters.columns.indexes import check_indexes
from lossary.adapters.columns.labels import Labels, encode
from lossary.adapters.columns.weights import with_class_weights
from lossary.adapters.models.context import Context, read_fit_params
from lossary.adapters.models.estimators import (
    check_kernel,
    check_model,
    check_takes_weights,
    makes_clusters,
    model_kind,
    model_name,
)
from lossary.adapters.models.features import features, pandas_index, positions, row_count
from lossary.catalog.kinds.base import kind_named, kind_of_units, usual_for
from lossary.catalog.kinds.options import Options, split_options
from lossary.catalog.kinds.truths import check_one_class_a_row
from lossary.catalog.measures.measure import Measure, asks_for_labels
from lossary.catalog.registry.specs import resolve_all
from lossary.evaluation.folds import target, timeline
from lossary.evaluation.folds.fold_scorer import FoldScorer
from lossary.evaluation.folds.groupings import (
    as_column,
    check_folds_keep_units,
    units_in,
)
from lossary.evaluation.folds.response_methods import (
    ResponseMethod,
    choose_responses,
    stated_operations,
)
from lossary.evaluation.resampling.folds import described, make_folds, strategy_of
from lossary.evaluation.resampling.sample import Fold, Sample, group_labels
from lossary.losses.errors import Argument, InputError, Option

_ELSEWHERE = {
    "cv": "resampling=",
    "scoring": "measure=",
    "measures": "measure=",
    "params": "fit_params=",
    "return_estimator": "keep_models=",
    "nfolds": "resampling=CV(nfolds=5)",
    "shuffle": "resampling=CV(shuffle=True)",
    "rng": "resampling=CV(rng=1)",
    "random_state": "resampling=CV(rng=1)",
}


class Setup(NamedTuple):
    X: Any
    y: Any
    """As the model gets it."""
    context: Context
    fold_scorer: FoldScorer
    sample: Sample
    folds: list[Fold]
    resampling: str
    weighting: str
    """Where the weights go, as a sentence."""


def set_up(
    model: Any,
    X: Any,
    y: Any,
    *,
    resampling: Any = None,
    measure: Any = None,
    weights: Any = None,
    fit_weights: Any = None,
    fit_params: Any = None,
    groups: Any = None,
    rows: Any = None,
    repeats: int = 1,
    operation: Any = None,
    _where: Any = None,
    _folds: list[Fold] | None = None,
    **keywords: Any,
) -> Setup:
    """Check and convert the arguments of `evaluate`. `_where` names a row in messages.

    `_folds` are those of another model's set-up with the same arguments.
    """
    check_model(model)
    within = target.pop_groupings(keywords)
    options, parameters = _options(keywords, _where)
    params, fit_weights = read_fit_params(fit_params, fit_weights, X, y)
    check_indexes(X=X, y=y, weights=weights, fit_weights=fit_weights, groups=groups, **within)
    X = features(X)
    if not (size := row_count(X)):
        raise InputError("X has no rows.")
    check_kernel(model, X, size)
    kind = model_kind(model)
    if measure is None:
        measure = default_measure(model, kind, y, within | parameters)
    # The classes also serve the model and the folds, whatever the measures.
    measures = resolve_all(measure, parameters, options._replace(positive=None, classes=None))
    joint = target.joint_truth(measures)
    labelled = not joint and _predicts_labels(model, y, measures, operation, options)
    responses = choose_responses(model, measures, operation, options, labelled, y)
    if options.link != "linear" and not any(each.is_linked for each in responses.values()):
        raise InputError(
            Option("link"), " turns probabilities into scores, but no measure reads them here."
        )

    labels = classes = values = None
    if joint:
        values, names = joint.read(y, options)
        column, y_fit = joint.strata(values), joint.for_model(y, values)
    else:
        if labelled or any(each.has_classes or each.reads_labels for each in responses.values()):
            labels, classes = target.read_labels(y, options)
        if labels is None or not all(each.reads_labels for each in responses.values()):
            values = read_values(y, responses, labels, model)
        column = labels if labels is not None else target.read_numbers(values)
        names, y_fit = target.target_names(y), target.for_model(y, labels)
    check_length(column.codes if isinstance(column, Labels) else column, "y", size, "X")

    strategy, index = strategy_of(resampling), pandas_index(y, X)
    chosen = target.rows_with_target(column, _rows(rows, size, strategy, index), options)
    groupings = target.read_groupings(within, size)
    if (units := units_in(groupings, group_labels(groups, size))) and groups is None:
        groups = as_column(units)
    for name, own in groupings.items():
        chosen = target.rows_with_target(own, chosen, options, Argument(name))
    given = scoring = target.read_weights(weights, size, "weights", options)
    if options.class_weights is not None:
        check_one_class_a_row(joint)
        truth = encode(y, "y") if labels is None else labels
        scoring = with_class_weights(given, truth, options.class_weights)
    training = _fit_weights(model, fit_weights, scoring, size, options)

    sample = Sample(chosen, column, group_labels(groups, size))
    if groups is not None and not hasattr(groups, "iloc"):
        groups = as_array(groups, "groups")
    folds = _folds or make_folds(strategy, sample, repeats, X, y_fit, groups, size)
    check_folds_keep_units(folds, chosen, groupings)
    fold_scorer = FoldScorer(
        measures,
        responses,
        target.Target(
            values,
            labels,
            classes,
            names,
            scoring,
            index,
            groupings,
            timeline.periods_of(sample, folds, strategy, size),
        ),
        options,
    )
    weighty = {fold.repeat for fold in folds if fold_scorer.weight(fold.test)}
    if len(weighty) <= folds[-1].repeat:
        raise InputError("All the test rows have the weight zero, so no row counts.")
    fold_scorer.check_steps(chosen, sample.groups)
    fold_scorer.dry_run(chosen)
    columns = {name: as_column(each) for name, each in groupings.items()} or None
    context = Context(
        given, training, groups, options.class_weights, options.positive, classes, params, columns
    )
    note = _weighting(weights is not None, options.class_weights is not None, fit_weights)
    return Setup(X, y_fit, context, fold_scorer, sample, folds, described(strategy), note)


def _predicts_labels(
    model: Any, y: Any, measures: dict[str, Measure], operation: Any, options: Options
) -> bool:
    """A model that does not say is judged by `y`, unless `predict` is said to give scores."""
    if (kind := model_kind(model)) is not None or hasattr(model, "predict_proba"):
        return kind in (None, "classifier")
    stated = stated_operations(operation, list(measures))
    told = (measures[key] for key, each in stated.items() if each == "predict")
    kinds = [kind_named(options.prediction), *(each._kind for each in told)]
    return target.holds_labels(y) and not any(each.by_class for each in kinds)


def _options(keywords: dict[str, Any], where: Any) -> tuple[Options, dict[str, Any]]:
    for name in keywords.keys() & _ELSEWHERE:
        raise InputError(f"There is no {name}= here; pass {_ELSEWHERE[name]}.")
    # A threshold's range depends on the operation, so it is checked with each response method.
    threshold = keywords.pop("threshold", None)
    options, parameters = split_options(keywords)
    return options._replace(threshold=threshold, where=where or options.where), parameters


def default_measure(model: Any, kind: str | None, y: Any, given: Any = None) -> str:
    if grouped := kind_of_units(given):
        return grouped.usual[0]
    if usual := usual_for(y, model):
        return usual
    if makes_clusters(model):
        return "adjusted_rand"
    if kind != "regressor" and hasattr(model, "predict_proba"):
        return "log_loss"
    if asks_for_labels(given or {}):
        return "hamming_loss"
    return "accuracy" if kind == "classifier" or (not kind and target.holds_labels(y)) else "rms"


def read_values(
    y: Any, responses: dict[str, ResponseMethod], labels: Labels | None, model: Any
) -> Array:
    """The target for measures of numbers and for bare functions."""
    numeric = [key for key, each in responses.items() if each.task and not each.reads_labels]
    if labels is not None and not numeric:
        return as_array(y, "y").copy()
    array = as_array(y, "y")
    cells = () if array.dtype.kind in "fiub" else array.flat
    if text := next((each for each in cells if isinstance(each, str)), None):
        who = numeric[0] if labels is not None else f"The regressor {model_name(model)}"
        raise InputError(
            f"{who} needs numbers, but y holds labels such as {str(text)!r}. "
            "Classes need a classifier, and a measure such as accuracy or log_loss."
        )
    return target.read_numbers(array)


def _rows(rows: Any, size: int, strategy: Any, index: Any) -> Array:
    if rows is None:
        return np.arange(size)
    if not hasattr(strategy, "split"):
        raise InputError("(train, test) pairs already say which rows to use. Leave out rows=.")
    chosen = positions(rows, size, "rows", index)
    if (counts := np.bincount(chosen)).max() > 1:
        raise InputError(
            f"rows holds {counts.argmax()} more than once, so that row could be tested by a model "
            "that trained on it. To count a row twice, give it a weight."
        )
    return chosen


def _fit_weights(
    model: Any, fit_weights: Any, scoring: Array | None, size: int, options: Options
) -> Array | None:
    if fit_weights is None or fit_weights is False:
        return None
    check_takes_weights(model)
    if fit_weights is not True:
        return target.read_weights(fit_weights, size, "fit_weights", options)
    if scoring is None:
        raise InputError(
            Option("fit_weights", True), " trains with the weights that score, but there are none."
        )
    return scoring


def _weighting(by_row: bool, by_class: bool, fit_weights: Any) -> str:
    scoring = " and ".join(["weights"] * by_row + ["class weights"] * by_class).capitalize()
    if fit_weights is True:
        return f"{scoring} were used in scoring and in training."
    if fit_weights is None or fit_weights is False:
        return f"{scoring} were used in scoring, not in training." if scoring else "No weights."
    if scoring:
        return f"{scoring} were used in scoring, and separate weights in training."
    return "Weights were used in training, not in scoring."
