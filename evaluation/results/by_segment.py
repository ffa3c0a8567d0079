"""An evaluation's out-of-fold predictions, scored for each group of rows."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.missing import position
from lossary.catalog.kinds.rows import Reading, Rows
from lossary.catalog.scoring.grouped.tallies import tallies_by
from lossary.catalog.scoring.groups import Key, Segments, segments_of
from lossary.catalog.scoring.scoring import Scoring
from lossary.catalog.scoring.tally import Outcome
from lossary.catalog.summaries.base import sum_of
from lossary.evaluation.folds.combine import averaged, by_repeat
from lossary.evaluation.folds.fold_scorer import FoldScorer
from lossary.evaluation.folds.out_of_fold import joined, only, scaled_keys
from lossary.evaluation.folds.row_terms import row_terms
from lossary.evaluation.folds.run import FoldResult
from lossary.evaluation.reports.report import Findings, laid_out
from lossary.evaluation.reports.report_table import Report
from lossary.evaluation.uncertainty.cells import estimates_of
from lossary.evaluation.uncertainty.design import design_labels
from lossary.evaluation.uncertainty.methods import intervals_by
from lossary.evaluation.uncertainty.results import Interval
from lossary.evaluation.uncertainty.spec import IntervalSpec, check_size
from lossary.losses.facts import Floats


def by_segment(
    fold_scorer: FoldScorer,
    results: Sequence[FoldResult],
    segment: Any,
    spec: IntervalSpec | None,
    clusters: Any,
) -> Report:
    """Each repeat is reported by itself, and then the repeats are averaged."""
    target = fold_scorer.target
    column = target.labels.codes if target.labels is not None else target.values
    assert column is not None
    beside = {} if target.index is None else {"y": target.index.to_series()}
    segments = segments_of(segment, len(column), **beside)
    tested = np.unique(np.concatenate([each.fold.test for each in results]))
    if spec is not None:
        check_size(spec, len(segments.keys) * len(fold_scorer.measures) * len(by_repeat(results)))
    codes = None
    if clusters is not None:
        codes = design_labels(
            "clusters", clusters, len(column), tested, lambda at: position(tested[at]), beside
        ).codes
    repeats = [
        _one_repeat(fold_scorer, folds, segments, spec, codes) for folds in by_repeat(results)
    ]
    sizes = np.bincount(segments.codes[tested])
    weights = np.bincount(segments.codes[tested], fold_scorer.weights(tested))
    found = {
        key: _over_repeats([each[key] for each in repeats if key in each], len(repeats))._replace(
            rows=int(sizes[at]), weight=float(weights[at])
        )
        for at in np.flatnonzero(sizes).tolist()
        for key in [segments.keys[at]]
    }
    return laid_out(found, segments.names, fold_scorer.measures)


def _one_repeat(
    fold_scorer: FoldScorer,
    folds: Sequence[FoldResult],
    segments: Segments,
    spec: IntervalSpec | None,
    clusters: Array | None,
) -> dict[Key, Findings]:
    rows = np.concatenate([each.fold.test for each in folds])
    present, codes = np.unique(segments.codes[rows], return_inverse=True)
    own = Segments(segments.names, [segments.keys[at] for at in present], codes)
    if spec is not None and (clusters is not None or np.bincount(rows).max() > 1):
        # A row that several folds test is still one observation.
        spec = spec._replace(clusters=rows if clusters is None else clusters[rows])
    found: dict[Key, Findings] = {}
    for scoring in _scorings(fold_scorer, folds):
        tallies = tallies_by(scoring, own)
        estimates = estimates_of(tallies, scoring.options)
        intervals = None if spec is None else intervals_by(scoring, own, estimates, spec)
        for key, tally in tallies.items():
            group = found.setdefault(key, Findings(tally.rows, tally.weight, {}, {}))
            group.estimates.update(estimates[key])
            group.intervals.update(intervals[key] if intervals else {})
    order = list(fold_scorer.measures)
    return {
        key: each._replace(
            estimates=dict(sorted(each.estimates.items(), key=lambda e: order.index(e[0][0])))
        )
        for key, each in found.items()
    }


def _scorings(fold_scorer: FoldScorer, folds: Sequence[FoldResult]) -> Iterator[Scoring]:
    scaled = scaled_keys(fold_scorer, folds)
    plain = only(fold_scorer, [key for key in fold_scorer.measures if key not in scaled])
    yield from plain.scorings(*joined(folds), {})
    for key in scaled:
        yield _with_fold_scales(fold_scorer, key, folds)


def _with_fold_scales(fold_scorer: FoldScorer, key: str, folds: Sequence[FoldResult]) -> Scoring:
    """A measure such as mase, as a sum of terms that each keep their own fold's scale."""
    scorings, terms = zip(*(row_terms(fold_scorer, key, each) for each in folds), strict=True)
    weights = fold_scorer.weights(np.concatenate([each.fold.test for each in folds]))
    parts = []
    for part in scorings[0].parts:
        column = np.concatenate([each[part.target] for each in terms])
        view = part.view._replace(recipes=[sum_of(_as_given)])
        parts.append(part._replace(view=view, rows=Rows(column, column, weights, Reading(None))))
    return Scoring(scorings[0].measures, scorings[0].options, parts, len(parts[0].rows))


def _as_given(rows: Rows) -> Floats:
    return rows.pred


def _over_repeats(repeats: Sequence[Findings], count: int) -> Findings:
    """The mean over the repeats in which a group has weight, out of `count`."""
    counted = [each for each in repeats if each.weight] or repeats
    if count == 1:
        return counted[0]
    estimates = {
        cell: Outcome(
            averaged([each.estimates[cell].value for each in counted]),
            max(each.estimates[cell].reason for each in counted),
        )
        for cell in counted[0].estimates
    }
    intervals = {
        cell: _mean_limits([each.intervals[cell] for each in counted], count)
        for cell in counted[0].intervals
    }
    return counted[0]._replace(estimates=estimates, intervals=intervals)


def _mean_limits(intervals: Sequence[Interval], count: int) -> Interval:
    """The repeats share their rows, so their mean is taken to be no surer than each of them."""
    doubtful = max(
        intervals, key=lambda each: (np.isnan(each.low), each.undefined_resamples, each.reason)
    )
    return dataclasses.replace(
        doubtful,
        low=averaged([each.low for each in intervals]),
        high=averaged([each.high for each in intervals]),
        standard_error=averaged([each.standard_error for each in intervals]),
        method=f"{doubtful.method}, averaged over {count} repeats",
    )
