"""One model against one other: both values, and their difference with its interval."""

from typing import Any

import numpy as np

from lossary.catalog.scoring.groups import Segments
from lossary.evaluation.folds.out_of_fold import joined, joined_rows, only
from lossary.evaluation.reports.comparisons import comparison_fields, with_comparisons
from lossary.evaluation.reports.report import Findings, laid_out
from lossary.evaluation.reports.report_table import Report
from lossary.evaluation.results import fold_statistics
from lossary.evaluation.results.by_segment import design_of, occurring, pooled_scorings
from lossary.evaluation.results.comparable import check_same_measures, check_same_truth
from lossary.evaluation.results.rescoring import rescored
from lossary.evaluation.results.result import Evaluation
from lossary.evaluation.uncertainty.estimation import estimate_rows
from lossary.evaluation.uncertainty.results import warn_and_unwrap
from lossary.evaluation.uncertainty.spec import IntervalSpec
from lossary.losses.errors import InputError, Option


def compared_by_fold(
    a: Evaluation, b: Evaluation, spec: IntervalSpec, own_limits: bool
) -> tuple[list[dict[str, Any]], str]:
    """The fields for each of `a`'s numbers, as `Evaluation.compare` has them; and the method."""
    keys = list(a.measurement)
    found = fold_statistics.comparisons(a, b, keys, spec, count_retests=True)
    warn_and_unwrap(found)
    sides = [fold_statistics.intervals(each, keys, spec) for each in (a, b) if own_limits]
    lines = [comparison_fields(found[cell], [own[cell] for own in sides]) for cell in found]
    return lines, next(iter(found.values())).method


def compared_by_row(
    a: Evaluation, b: Evaluation, segments: Segments, spec: IntervalSpec, own_limits: bool
) -> Report:
    """The out-of-fold predictions of both, in each of `tested_segments`."""
    if a._repeats > 1:
        raise InputError(
            "Groups are compared row by row, which needs one prediction for each. Leave out ",
            Option("repeats"),
            " or ",
            Option("by"),
            ".",
        )
    rows, design, segments = joined_rows(a._results), design_of(a, spec), occurring(segments)
    parts = []
    for key in a.measurement:
        pair = [next(pooled_scorings(only(e._fold_scorer, [key]), e._results)) for e in (a, b)]
        parts.append(estimate_rows(pair, segments, design.on(pair[0], rows)))
    tallies = parts[0].tallies
    findings = {
        group: Findings(
            size,
            weight,
            {cell: each for part in parts for cell, each in part.estimates[group].items()},
            {cell: each for part in parts for cell, each in part.intervals[group].items()},
        )
        for group, size, weight in zip(
            tallies, tallies.rows.tolist(), tallies.weights.tolist(), strict=True
        )
    }
    report = laid_out(findings, segments.names, a._fold_scorer.measures)
    return with_comparisons(report, parts, own_limits)


def scored_like(old: Evaluation, new: Evaluation) -> Evaluation:
    """`old` by the measures of `new`. It keeps its threshold, if it has decided classes before."""
    scorer, threshold = old._fold_scorer, new._fold_scorer.options.threshold
    decided = any(each._kind.takes_threshold for each in scorer.measures.values())
    options = {} if decided or threshold is None else {"threshold": threshold}
    found = rescored(old, new._fold_scorer.measures, options)
    check_same_measures(new, found, list(new.measurement))
    return found


def on_rows_of(old: Evaluation, new: Evaluation) -> Evaluation:
    """The out-of-fold predictions of `old` as one fold, that of the given predictions `new`.

    The rows that each has scored must be the same ones, in the same order.
    """
    (rows, outputs), (own,) = joined(old._results), new._results
    if len(rows) != len(own.fold.test) or len(rows) > len(old._tested_rows()):
        raise InputError(
            f"It has {len(rows):,} predictions of {len(old._tested_rows()):,} rows, and there are "
            f"{len(own.fold.test):,} here. A comparison needs one for each of the same rows."
        )
    order = np.argsort(rows)
    check_same_truth(old._fold_scorer, rows[order], new._fold_scorer, own.fold.test)
    scorer = scored_like(old, new)._fold_scorer._replace(target=new._fold_scorer.target)
    outputs = {name: each[order] for name, each in outputs.items()}
    result = own._replace(predictions=outputs, outcomes=scorer.outcomes(own.fold.test, outputs, {}))
    return Evaluation(scorer, [result], new._provenance._replace(model_name=old._model_name))
