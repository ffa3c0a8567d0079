"""The measures for a file whose reader asked for none, from what its columns look like."""

from collections.abc import Mapping
from typing import Any

from lossary.adapters.columns.classes import format_labels, with_positive
from lossary.adapters.files.source import Source
from lossary.catalog.kinds.base import kind_named, kind_of_units
from lossary.catalog.kinds.multilabel.kind import per_label
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.truths import CLASS
from lossary.catalog.measures.builtin import all_measures
from lossary.catalog.measures.measure import asks_for_labels
from lossary.catalog.sources.file_layout import Layout, distinct_until, first_labels
from lossary.losses.errors import InputError, Option

_MOST_CODES = 20
"""Whole numbers are taken for classes if truth and prediction have no more distinct ones."""


def usual_measures(
    source: Source, layout: Layout, options: Options, parameters: Mapping[str, Any]
) -> tuple[list[str], str]:
    """The measures, and what they take the prediction to hold. `layout` reads only numbers."""
    target, pred = layout.truth[0], list(layout.predictions[0].values())
    if asks_for_labels(parameters):
        cut = options.threshold is not None
        guess = "score" if any(map(source.looks_continuous, pred)) else "label"
        own = kind_named(options.prediction or ("probability" if cut else guess))
        own = per_label(own) if own.truth is CLASS else own
        rates = ["f1"] if "average" in parameters else ["f1(average=micro)", "f1(average=macro)"]
        return [*rates * (cut or own.takes_threshold), *own.usual], own.noun
    grouped = kind_of_units(layout.ids)
    kind = grouped or kind_named(
        options.prediction or _guess(source, layout, options, target, pred)
    )
    if not kind.usual:
        raise InputError(
            f"No measure is usual for {kind.noun}. Name one with ", Option("measure"), "."
        )
    if between := [name for name, each in all_measures().items() if each._grouping in layout.ids]:
        return [*kind.usual, *between], f"{kind.noun} in groups"
    if not kind.takes_threshold:
        return list(kind.usual), kind.noun
    rates = ["precision", "recall", "f1"]
    as_labels = layout._replace(truth_is_labels=True, predicts_labels=True)
    if options.prediction is None:
        _check_shared(source, as_labels, target, pred[0])
    if "average" in parameters:
        return [*kind.usual, *rates], kind.noun
    seen, _ = first_labels(source, as_labels, [target, *pred], 3)
    if len(seen) > 2:
        return [*kind.usual, "f1(average=macro)"], kind.noun
    return [*kind.usual, *rates * (options.positive is not None or _is_pair(seen))], kind.noun


def _guess(source: Source, layout: Layout, options: Options, target: str, pred: list[str]) -> str:
    if len(layout.truth) == 2 and len(pred) == 1:
        raise InputError(
            "There are two targets and one prediction. If they are a time and its event, pass ",
            Option("prediction", "risk"),
            " or ",
            Option("prediction", "time"),
            "; otherwise give each target its prediction.",
        )
    if len(layout.truth) > 1:
        return "point"
    if len(pred) > 1:
        if source.looks_continuous(target):
            raise InputError(
                f"{target!r} is continuous, but there are {len(pred)} columns of predictions. Say "
                "what they are with -m, as in -m coverage for an interval, or with --prediction "
                "for quantiles, draws or a distribution; or compare two models with --against."
            )
        return "probability"
    if options.threshold is not None:
        return "probability"
    if not source.looks_numeric(pred[0]):
        return "label"
    fractions = source.looks_continuous(pred[0])
    if not source.looks_numeric(target):
        return "probability" if fractions else "label"
    if source.looks_continuous(target):
        return "point"
    if not fractions:
        seen, _ = first_labels(source, layout, [target, *pred], _MOST_CODES + 1)
        if all(value % 1 == 0 for value in seen):
            return "label" if len(seen) <= _MOST_CODES else "point"
    seen, _ = first_labels(source, layout, [target], 3)
    whole = [int(value) for value in seen if value % 1 == 0]
    two = len(whole) == len(seen) < 3 and (options.positive is not None or _is_pair(whole))
    return "probability" if two else "point"


def _check_shared(source: Source, layout: Layout, target: str, pred: str) -> None:
    """Columns without a value in common are hardly the labels that they were taken for."""
    (true, predicted), _ = distinct_until(
        source, layout, [target, pred], lambda a, b: not a.keys().isdisjoint(b)
    )
    if true.keys().isdisjoint(predicted):
        raise InputError(
            f"{pred!r} holds {format_labels(list(predicted))}, and none is among the values of "
            f"{target!r}, {format_labels(list(true))}. Code classes alike, write percentages as "
            "fractions, or say what it holds with -m or --prediction."
        )


def _is_pair(labels: list[Any]) -> bool:
    """Whether they have a conventional positive class."""
    return with_positive(labels, None).positive is not None
