"""Fitting a copy of any model, so that the context reaches the models nested in it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from lossary.adapters.columns.classes import format_labels
from lossary.adapters.models.context import Context
from lossary.adapters.models.copies import learnt_attributes, unfitted_copy
from lossary.adapters.models.features import row_count
from lossary.adapters.models.nesting import (
    NestedModel,
    children,
    descends_from,
    is_model,
    is_pipeline,
    nested_models,
    takes_context,
)
from lossary.adapters.models.rankers import with_queries
from lossary.adapters.models.recipients import WEIGHTS, Recipient, recipients
from lossary.adapters.models.routing import CONTEXT, ROWS, can_route, routed, splits_by_groups
from lossary.losses.errors import InputError, Option, warn

_KEEP_LABELS = ("Pipeline", "BaseSearchCV", "CalibratedClassifierCV", "BaseThresholdClassifier")
"""The wrappers that do not recode y, so that the classes mean the same inside them."""

FitLast = Callable[[Any, Any, Any, Context, list[Any]], None]
"""Fits a Pipeline's last step on X, y and its context. It also gets the fitted transformers."""


def fitted(model: Any, X: Any, y: Any, context: Context, fit_last: FitLast | None = None) -> Any:
    """A fitted copy of `model`. `fit_last` takes the place of its last step's own `fit`."""
    copy = unfitted_copy(model)
    if fit_last or context.by_row or context.params or any(map(takes_context, nested_models(copy))):
        _fit(recipients_of(copy, context), X, y, context, fit_last, [])
    else:
        copy.fit(X, y)
    return copy


def recipients_of(model: Any, context: Context) -> Recipient:
    return recipients(
        model, context.params, context.fit_weights is not None, context.groups is not None
    )


def warn_if_fitted(model: Any) -> None:
    """Warn of a model whose copies keep what it has learnt, perhaps from the test rows."""
    pending = [NestedModel(model, True, "")]
    for each in pending:
        name = type(each.model).__name__
        if descends_from(each.model, "FrozenEstimator"):
            if each.predicts:
                warn(
                    f"A {name} starts fitted in every fold. If it has seen these rows, the "
                    "result is too good."
                )
        elif hasattr(each.model, "get_params"):
            pending.extend(children(each))
        elif learnt := learnt_attributes(each.model):
            warn(
                f"This {name} has been fitted, judging by {format_labels(learnt)}, and has no "
                "get_params, so each fold's copy starts fitted. If fit keeps what it learnt "
                "before, the result is too good. Pass a new instance."
            )


def _fit(
    tree: Recipient, X: Any, y: Any, context: Context, fit_last: FitLast | None, before: list[Any]
) -> None:
    model = tree.model
    # With transform_input, it is the Pipeline itself that must transform some arguments.
    if is_pipeline(model) and getattr(model, "transform_input", None) is None:
        steps = iter(tree.inner)
        for at, (name, step) in enumerate(model.steps[:-1]):
            if hasattr(step, "fit_resample"):
                X, y = _call(next(steps), "fit_resample", X, y, context)
                context = _resampled(context, step, tree.inner[-1])
            elif is_model(step):
                step, X = _cached(model, _transformed)(next(steps), X, y, context)
                model.steps[at], before = (name, step), [*before, step]
        for last in steps:
            _fit(last, X, y, context, fit_last, before)
    elif fit_last is not None:
        fit_last(model, X, y, _own_context(tree, context), before)
    elif takes_context(model):
        model._fit_with_context(X, y, **_own_context(tree, context).keywords())
    else:
        _call(tree, "fit", X, y, context)


def _cached(pipeline: Any, function: Any) -> Any:
    from sklearn.utils.validation import check_memory

    return check_memory(getattr(pipeline, "memory", None)).cache(function)


def _transformed(step: Recipient, X: Any, y: Any, context: Context) -> tuple[Any, Any]:
    if hasattr(step.model, "fit_transform"):
        return step.model, _call(step, "fit_transform", X, y, context)
    _call(step, "fit", X, y, context)
    return step.model, step.model.transform(X)


def _resampled(context: Context, sampler: Any, last: Recipient) -> Context:
    """The context of the rows that an imbalanced-learn sampler has made."""
    if hasattr(sampler, "sample_indices_"):
        return context.take(np.asarray(sampler.sample_indices_))
    if not _needs_rows(last, context):
        return context._replace(weights=None, fit_weights=None, groups=None, columns=None)
    raise _new_rows(sampler, context)


def _needs_rows(tree: Recipient, context: Context) -> bool:
    """Whether any model in it gets something that has an entry for each row."""
    per_row = {WEIGHTS, "groups", *context.by_row}
    return any(
        (takes_context(each.model) and context.by_row)
        or (context.groups is not None and splits_by_groups(each.model))
        or per_row.intersection(each.sources.values())
        for each in tree.walk()
    )


def _new_rows(sampler: Any, context: Context) -> InputError:
    return InputError(
        f"{type(sampler).__name__} changes the rows, so the steps after it cannot be given their "
        f"{' or '.join(context.by_row)}. Put a search or a TunedModel around the Pipeline rather "
        "than in it; to balance classes, prefer ",
        Option("fit_weights"),
        " to a sampler.",
    )


def _own_context(tree: Recipient, context: Context) -> Context:
    return context._replace(
        fit_weights=_offered(context).get(tree.sources.get(WEIGHTS, "")),
        fit_params=context.fit_params
        and context.fit_params.renamed({k: v for k, v in tree.sources.items() if k != WEIGHTS}),
    )


def _offered(context: Context) -> dict[str, Any]:
    own = {WEIGHTS: context.fit_weights, "groups": context.groups}
    return {name: each for name, each in own.items() if each is not None} | context.params


def _call(tree: Recipient, method: str, X: Any, y: Any, context: Context) -> Any:
    """Call a method that fits. Whether the caller has routing on makes no difference."""
    from sklearn import config_context

    with _folds_by_groups(tree.model, X, y, context.groups):
        with config_context(enable_metadata_routing=True):
            arguments = _routed(tree, X, context) if tree.inner else None
        routes = arguments is not None
        arguments = _direct(tree, context) if arguments is None else arguments
        if tree.predicts:
            X, y, arguments = with_queries(tree.model, X, y, arguments, context.query)
        if not arguments:
            return getattr(tree.model, method)(X, y)
        with config_context(enable_metadata_routing=routes):
            return getattr(tree.model, method)(X, y, **arguments)


@contextmanager
def _folds_by_groups(model: Any, X: Any, y: Any, groups: Any) -> Iterator[None]:
    """Give it ready folds as its `cv`, since many models have no way to take groups."""
    if groups is None or not splits_by_groups(model):
        yield
        return
    splitter = model.cv
    model.cv = list(splitter.split(X, y, groups))
    yield
    model.cv = splitter


def _routed(tree: Recipient, X: Any, context: Context) -> dict[str, Any] | None:
    """A wrapper's arguments under routing, or None where routing cannot reach its models."""
    every = list(tree.walk())
    for each in every:
        for step in each.inner:
            if hasattr(step.model, "fit_resample") and _needs_rows(each.inner[-1], context):
                raise _new_rows(step.model, context)
    if not can_route(tree):
        return None
    offered = _offered(context)
    if any(descends_from(each.model, "_BaseStacking") for each in every):
        # It would hand every argument to its final estimator too.
        _warn_of_lost_groups(tree, context)
        return routed(tree, {k: each for k, each in offered.items() if k != "groups"})
    if not all(descends_from(e.model, *_KEEP_LABELS) for e in every if e.inner and e.predicts):
        context = context._replace(class_weights=None, positive=None, classes=None)
    if context.by_row or context.positive is not None or context.class_weights is not None:
        carried = context._replace(fit_weights=None, fit_params=None)
        offered |= {CONTEXT: carried.take, ROWS: np.arange(row_count(X))}
    return routed(tree, offered)


def _direct(tree: Recipient, context: Context) -> dict[str, Any]:
    """The arguments without routing, where a wrapper passes on to its models whatever it gets."""
    offered, sources = _offered(context), dict(tree.sources)
    for each in tree.inner:
        for deeper in list(each.walk())[1:]:
            if deeper.sources.keys() - {"groups"}:
                raise InputError(
                    f"{type(tree.model).__name__} cannot pass {format_labels(deeper.sources)} on "
                    f"to the {type(deeper.model).__name__} in its {type(each.model).__name__}, "
                    "because scikit-learn cannot route arguments to every model there. Put the "
                    f"{type(each.model).__name__} outside, or tune with TunedModel."
                )
        sources |= {name: source for name, source in each.sources.items() if name != "groups"}
    _warn_of_lost_groups(tree, context)
    return {name: offered[source] for name, source in sources.items()}


def _warn_of_lost_groups(tree: Recipient, context: Context) -> None:
    for each in tree.walk() if context.groups is not None and tree.inner else ():
        if splits_by_groups(each.model) or takes_context(each.model):
            warn(
                f"{type(tree.model).__name__} cannot pass the groups on, so the folds of the "
                f"{type(each.model).__name__} in it ignore them."
            )
