"""From a caller's columns to the rows of each view of a plan."""

from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array, check_rows
from lossary.adapters.columns.indexes import check_indexes
from lossary.adapters.columns.labels import Column, Labels, encode_together, is_real, length, take
from lossary.adapters.columns.missing import NothingLeft, complete_rows, refuse_missing
from lossary.adapters.columns.weights import check_weights, weight_column, with_class_weights
from lossary.catalog.kinds.base import Description, Given, unpack
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.rows import Reading, Rows
from lossary.catalog.kinds.truths import CLASS, check_one_class_a_row
from lossary.catalog.kinds.units import check_one_weight
from lossary.catalog.measures.measure import Measure
from lossary.catalog.scoring.columns import GROUPINGS, Columns
from lossary.catalog.scoring.plan import Plan, View, describe, plan
from lossary.catalog.scoring.scoring import Scoring, TargetRows
from lossary.catalog.scoring.suspects import count_suspects, remark_on
from lossary.losses.errors import Y_PRED, Y_TRUE, Argument, InputError, Option, warn

_MANY_GROUPS = 20

Plans = dict[tuple[Description, str | None], Plan]


def prepare(
    measures: dict[str, Measure],
    columns: Columns,
    options: Options,
    plans: Plans | None = None,
) -> Scoring:
    """Convert the columns, fix the classes, and drop missing rows if that was asked for.

    A caller with many batches keeps the plan for them in `plans`, and remarks on the `suspects`
    of them all.
    """
    y_true, y_pred, weights = columns[:3]
    if columns.where is not None:
        options = options._replace(where=columns.where)
    if not hasattr(y_pred, "__len__") and (found := unpack(y_pred, y_true)):
        kind, y_pred = found
        if options.prediction not in (None, kind.name, kind.spec):
            said = Option("prediction", options.prediction)
            raise InputError(Y_PRED, f" holds {kind.noun}. Leave out ", said, ".")
        options = options._replace(prediction=kind.spec)
    groups = {name: each for name in GROUPINGS if (each := getattr(columns, name)) is not None}
    if type(y_true) is not np.ndarray or type(y_pred) is not np.ndarray or groups:
        check_indexes(y_true=y_true, y_pred=y_pred, weights=weights, **groups)
    description = describe(measures, y_true, y_pred, options)
    known, memo = {} if plans is None else plans, (description, options.prediction)
    if memo not in known:
        known[memo] = plan(measures, description, options)
    measures, views = known[memo]
    for name in groups:
        if all(view.grouping != name for view in views):
            raise InputError(
                Option(name), f" has no effect on {', '.join(measures)}. Leave it out."
            )
    converted = [_convert(view, y_true, y_pred, groups, options) for view in views]
    size, kept, dropped = length(converted[0][0]), None, 0
    if not size:
        raise NothingLeft(Y_TRUE, " has no rows, so there is nothing to score.")
    if weights is not None:
        weights = weight_column(weights, size)
    if options.missing == "drop":
        kept = complete_rows(each for own in converted for each in own)
    if weights is not None and (kept is not None or options.class_weights is not None):
        check_weights(weights, where=options.where)
    if kept is not None:
        size, dropped = len(kept), size - len(kept)
        converted = [[take(each, kept) for each in own] for own in converted]
        weights = None if weights is None else weights[kept]
    if options.class_weights is not None:
        check_one_class_a_row(views[0].truth)
        truth = CLASS.convert(converted[0][0], options)
        refuse_missing(truth, Y_TRUE, options.where)
        weights = with_class_weights(weights, truth, options.class_weights)
    parts = []
    for view, own in zip(views, converted, strict=True):
        parts += _match(view, own, weights, (y_true, y_pred), options)
    if (suspects := count_suspects(parts)) and plans is None:
        remark_on(suspects)
    return Scoring(measures, options, parts, size, kept, dropped, suspects)


def _convert(
    view: View, y_true: Any, y_pred: Any, groups: dict[str, Any], options: Options
) -> list[Column]:
    """The truth, the prediction and any groups, of one length. Some values may be missing."""
    y, pred = view.truth.convert(y_true, options), view.kind.convert(y_pred, options)
    check_rows(length(pred), Y_PRED, length(y))
    if view.grouping is None:
        return [y, pred]
    if view.grouping in groups:
        labels = encode_together(groups[view.grouping], Argument(view.grouping))
        if view.kind.grouping is None:
            _warn_if_continuous(labels, view.grouping)
        check_rows(length(labels), Argument(view.grouping), length(y))
        return [y, pred, labels]
    if view.kind.grouping is None:
        key = next(iter(view.measures))
        raise InputError(f"{key} needs each row's group. Pass ", Option(view.grouping), ".")
    return [y, pred]


def _warn_if_continuous(groups: Labels, name: str) -> None:
    """Measures that compare groups would compare single rows."""
    if (
        len(groups.values) > _MANY_GROUPS
        and not groups.declared
        and any(map(is_real, groups.values))
    ):
        warn(
            Argument(name) + f" holds {len(groups.values):,} distinct numbers, and each counts as "
            "a group. If it is a continuous quantity, cut it into bins."
        )


def _match(
    view: View, own: list[Column], weights: Array | None, inputs: tuple[Any, Any], options: Options
) -> list[TargetRows]:
    groups = own[2] if len(own) > 2 else None
    if groups is not None:
        assert isinstance(groups, Labels)
        refuse_missing(groups, Argument(str(view.grouping)), options.where)
        if view.kind.grouping and weights is not None:
            check_one_weight(weights, groups, view.kind.unit_nouns[0], options.where)
    parameters = {key: each.params for key, each in view.measures.items()}
    parts = []
    for matched in view.kind.match(Given(own[0], own[1], inputs, parameters, groups), options):
        view.check(matched, options)
        y, pred, classes, target, columns, labels, open_ended = matched
        how = options.threshold, options.link, view.raw, view.limits
        reading = Reading(view.kind.spec, classes, *how, columns, labels, open_ended)
        parts.append(TargetRows(view, target, Rows(y, pred, weights, reading, groups)))
    return parts
