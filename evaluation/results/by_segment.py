"""An evaluation's out-of-fold predictions, scored for each group of rows."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.labels import Labels
from lossary.adapters.columns.missing import position
from lossary.catalog.kinds.rows import Reading, Rows
from lossary.catalog.scoring.grouped.tallies import tallies_by
from lossary.catalog.scoring.groups import Key, Segments, segments_of
from lossary.catalog.scoring.scoring import Scoring
from lossary.catalog.scoring.tally import Outcome
from lossary.catalog.summaries.base import sum_of
from lossary.evaluation.folds.combine import averaged, by_repeat
from lossary.evaluation.folds.fold_scorer import FoldScorer
from lossary.evaluation.folds.out_of_fold import (
    NOT_POOLED,
    joined,
    joined_rows,
    only,
    scaled_keys,
    unpooled_keys,
)
from lossary.evaluation.folds.row_terms import row_terms
from lossary.evaluation.folds.run import FoldResult
from lossary.evaluation.folds.timeline import goes_forward
from lossary.evaluation.reports.report import Findings, laid_out
from lossary.evaluation.reports.report_table import Report
from lossary.evaluation.results.scored_folds import ScoredFolds
from lossary.evaluation.uncertainty.cells import estimates_of
from lossary.evaluation.uncertainty.design import design_labels, shares_clusters, with_design
from lossary.evaluation.uncertainty.methods import intervals_by
from lossary.evaluation.uncertainty.results import Interval
from lossary.evaluation.uncertainty.spec import IntervalSpec, check_size
from lossary.losses.errors import InputError
from lossary.losses.facts import Floats


class Design(NamedTuple):
    """How to make intervals, with the cluster and the stratum of every row of the data."""

    spec: IntervalSpec
    clusters: Labels | None = None
    strata: Labels | None = None

    def on(self, scoring: Scoring, rows: Array) -> IntervalSpec:
        """The spec for `scoring`, which holds these rows of the data."""
        clusters: Any = self.clusters and self.clusters.take(rows)
        if clusters is None and np.bincount(rows).max() > 1:
            clusters = rows  # a row that several folds test is still one observation
        return with_design(self.spec, scoring, clusters, self.strata and self.strata.take(rows))


def design_of(
    result: ScoredFolds, spec: IntervalSpec, clusters: Any = None, strata: Any = None
) -> Design:
    """Columns that are not given are the result's own."""
    size, tested = result._fold_scorer.target.size, result._tested_rows()

    def read(name: str, column: Any, own: Labels | None) -> Labels | None:
        if column is None:
            return own
        return design_labels(name, column, size, tested, lambda at: position(tested[at]), beside)

    beside = _beside(result)
    return Design(
        spec, read("clusters", clusters, result._groups), read("strata", strata, result._strata)
    )


def _beside(result: ScoredFolds) -> dict[str, Any]:
    """What a further column's pandas index must agree with."""
    index = result._fold_scorer.target.index
    return {} if index is None else {"y": index.to_series()}


def tested_segments(result: ScoredFolds, segment: Any) -> Segments:
    """The groups of a column with an entry for each row of the data, for each fold's test rows."""
    segments = segments_of(segment, result._fold_scorer.target.size, **_beside(result))
    return segments._replace(codes=segments.codes[joined_rows(result._results)])


def horizon_segments(result: ScoredFolds, segment: Any = None) -> Segments:
    """The same by horizon: the dates, or else rows, from the last that was trained on."""
    periods, folds = result._fold_scorer.target.periods, [each.fold for each in result._results]
    if periods is None or not goes_forward(periods, folds):
        raise InputError(
            "Horizons need a backtest, whose test rows all follow their training rows. Evaluate "
            "with TimeSeriesCV, and pass any dates as groups."
        )
    ahead = np.concatenate([periods[fold.test] - periods[fold.train].max() for fold in folds])
    others = tested_segments(result, segment)
    pairs = others.codes.astype(np.int64) * (span := int(ahead.max()) + 1) + ahead
    present, codes = np.unique(pairs, return_inverse=True)
    keys = [(*others.keys[pair // span], pair % span) for pair in present.tolist()]
    names = ("by_horizon" if name == "horizon" else name for name in others.names)
    return Segments((*names, "horizon"), keys, codes)


def by_segment(
    result: ScoredFolds, keys: Sequence[str], segments: Segments, design: Design | None = None
) -> Report:
    """Each repeat is reported by itself, and then the repeats are averaged.

    `segments` has a code for each fold's test rows, one fold after another.
    """
    fold_scorer, rounds = only(result._fold_scorer, keys), by_repeat(result._results)
    if design is not None:
        check_size(design.spec, len(segments.keys) * len(keys) * len(rounds))
    ends = np.cumsum([sum(len(each.fold.test) for each in folds) for folds in rounds])
    repeats = [
        _one_repeat(fold_scorer, folds, segments._replace(codes=codes), design)
        for folds, codes in zip(rounds, np.split(segments.codes, ends[:-1]), strict=True)
    ]
    rows, codes = joined_rows(result._results), segments.codes
    if np.bincount(rows).max() > 1:
        size = fold_scorer.target.size
        codes, rows = np.divmod(np.unique(codes.astype(np.int64) * size + rows), size)
    sizes, weights = np.bincount(codes), np.bincount(codes, fold_scorer.weights(rows))
    found = {
        key: _over_repeats([each[key] for each in repeats if key in each], len(repeats))._replace(
            rows=int(sizes[at]), weight=float(weights[at])
        )
        for at in np.flatnonzero(sizes).tolist()
        for key in [segments.keys[at]]
    }
    report = laid_out(found, segments.names, fold_scorer.measures)
    if design and design.clusters:
        clusters = design.clusters.codes[joined_rows(result._results)]
        report._shares_clusters = shares_clusters(design.spec._replace(clusters=clusters), segments)
    return report


def occurring(segments: Segments) -> Segments:
    """Without the groups that have no row."""
    present, codes = np.unique(segments.codes, return_inverse=True)
    return Segments(segments.names, [segments.keys[at] for at in present], codes)


def _one_repeat(
    fold_scorer: FoldScorer, folds: Sequence[FoldResult], segments: Segments, design: Design | None
) -> dict[Key, Findings]:
    rows, own = joined_rows(folds), occurring(segments)
    found: dict[Key, Findings] = {}
    for scoring in pooled_scorings(fold_scorer, folds):
        tallies = tallies_by(scoring, own)
        estimates = estimates_of(tallies, scoring.options)
        intervals = design and intervals_by(scoring, own, estimates, design.on(scoring, rows))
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


def pooled_scorings(fold_scorer: FoldScorer, folds: Sequence[FoldResult]) -> Iterator[Scoring]:
    """The test rows of these folds, one fold after another. Each measure is in one of them."""
    for key in unpooled_keys(fold_scorer, folds):
        raise InputError(f"{key} {NOT_POOLED}. Evaluate on one Holdout for this.")
    scaled = scaled_keys(fold_scorer, folds)
    plain = only(fold_scorer, [key for key in fold_scorer.measures if key not in scaled])
    yield from plain.scorings(*joined(folds), {})
    for key in scaled:
        yield _with_fold_scales(fold_scorer, key, folds)


def _with_fold_scales(fold_scorer: FoldScorer, key: str, folds: Sequence[FoldResult]) -> Scoring:
    """A measure such as mase, as a sum of terms that each keep their own fold's scale."""
    scorings, terms = zip(*(row_terms(fold_scorer, key, each) for each in folds), strict=True)
    weights = fold_scorer.weights(joined_rows(folds))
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
