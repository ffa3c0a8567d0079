"""The result of `evaluate`."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import UNSEEN
from lossary.adapters.files.file import FilePath
from lossary.catalog.score import as_asked
from lossary.catalog.scoring.tally import warn_and_unwrap
from lossary.evaluation.folds import out_of_fold
from lossary.evaluation.folds.fold_scorer import FoldScorer
from lossary.evaluation.folds.run import FoldResult
from lossary.evaluation.pages.document import text_or_file
from lossary.evaluation.reports.report import spec_for
from lossary.evaluation.reports.report_table import Report
from lossary.evaluation.resampling.sample import Fold
from lossary.evaluation.results import fold_curves, fold_statistics, result_tables
from lossary.evaluation.results.by_segment import by_segment
from lossary.evaluation.results.comparable import check_same_measures, check_same_rows
from lossary.evaluation.results.page.evaluation_page import evaluation_page
from lossary.evaluation.results.result_plot import plot_evaluation
from lossary.evaluation.results.scored_folds import Provenance, ScoredFolds
from lossary.evaluation.results.worst import WorstRows, worst_rows
from lossary.evaluation.tables.shown import Shown
from lossary.evaluation.tables.table import as_columns, keys_among, table_of
from lossary.evaluation.uncertainty import results as intervals
from lossary.losses.errors import InputError
from lossary.losses.stored import public, record


@public
class Evaluation(ScoredFolds, Shown):
    """How a model did on its test folds. Every mapping is keyed by the measures as given.

    - `measurement`: the folds' values combined, each fold counted by its total weight.
    - `per_fold`: a list with each fold's value.
    - `operation`: the method of the model that each measure read.
    - `predictions`: for each operation, a list with each fold's output for its test rows.
    - `classes`: the classes in the order of the columns of those outputs, or None.
    - `train_test_rows`: each fold's (train, test) row positions.
    - `models`: each fold's fitted model with `keep_models=True`, else None.

    As a dataframe or JSON it has a row for each measure, whose `value` is the measurement.
    """

    def __init__(
        self, fold_scorer: FoldScorer, results: Sequence[FoldResult], provenance: Provenance
    ) -> None:
        super().__init__(fold_scorer, results, provenance)
        self.predictions: dict[str, list[Array]] = {
            name: [each.predictions[name] for each in results] for name in fold_scorer.operations
        }
        classes = fold_scorer.target.classes
        self.classes = classes and [None if each is UNSEEN else each for each in classes.labels]
        self.train_test_rows: Sequence[tuple[Array, Array]] = _Pairs([e.fold for e in results])
        self.models = None if results[0].model is None else [each.model for each in results]

    @property
    def fit_times(self) -> list[float]:
        """The seconds that each fold's fit took."""
        return [each.fit_time for each in self._results]

    @cached_property
    def pooled(self) -> dict[str, Any]:
        """Each measure on all out-of-fold predictions at once, averaged over any repeats."""
        return warn_and_unwrap(self._pooled)

    @cached_property
    def per_observation(self) -> dict[str, list[Any] | None]:
        """An array for each fold, whose plain mean (for a sum, whose sum) is the fold's value.

        It is None for a measure without per-row values, such as auc.
        """
        return {
            key: out_of_fold.per_observation(self._fold_scorer, key, self._results)
            for key in self.measurement
        }

    def roc_curve(self, *, positive: Any = None) -> Any:
        """The ROC curve of the out-of-fold predictions."""
        return fold_curves.predicted(self._fold_scorer, self._results, positive).roc()

    def pr_curve(self, *, positive: Any = None) -> Any:
        """The precision-recall curve of the out-of-fold predictions."""
        return fold_curves.predicted(self._fold_scorer, self._results, positive).pr()

    def gain_curve(self, *, positive: Any = None) -> Any:
        """The gain curve of the out-of-fold predictions."""
        return fold_curves.predicted(self._fold_scorer, self._results, positive).gain()

    def lift_curve(self, *, positive: Any = None) -> Any:
        """The lift curve of the out-of-fold predictions."""
        return fold_curves.predicted(self._fold_scorer, self._results, positive).lift()

    def calibration_curve(
        self, *, bins: int = 10, strategy: str = "uniform", positive: Any = None
    ) -> Any:
        """The calibration curve of the out-of-fold probabilities."""
        predicted = fold_curves.predicted(self._fold_scorer, self._results, positive)
        return predicted.calibration(bins, strategy)

    def threshold_curve(self, measure: Any, *, positive: Any = None, **parameters: Any) -> Any:
        """A measure of labels against the threshold, on the out-of-fold predictions."""
        predicted = fold_curves.predicted(self._fold_scorer, self._results, positive)
        return predicted.threshold(measure, parameters)

    def interval(self, measure: Any = None, *, level: float = 0.95, rng: Any = 0) -> Any:
        """An `Interval` around the measurement; without one `measure`, a mapping of them.

        It comes from the spread of the folds, as in `compare`. Where there is only one fold, its
        rows or groups are resampled, with the seed `rng`.
        """
        keys, spec = keys_among(self.measurement, measure), fold_statistics.spec_at(level, rng)
        found = intervals.warn_and_unwrap(fold_statistics.intervals(self, keys, spec))
        return found if measure is None else as_asked(measure, found)

    def compare(self, other: "Evaluation", measure: Any = None, *, level: float = 0.95) -> Any:
        """This measurement minus the other's, as a `Comparison`, on the same folds.

        The method is the corrected resampled t-test of Nadeau and Bengio. Without one `measure`,
        the result is a mapping, by default of all that the two evaluations share.
        """
        if not isinstance(other, Evaluation):
            raise InputError(f"compare needs another Evaluation, not a {type(other).__name__}.")
        shared = [key for key in self.measurement if key in other.measurement]
        if not shared:
            raise InputError("The evaluations share no measure. Ask for the same ones in both.")
        keys, spec = keys_among(shared, measure), fold_statistics.spec_at(level)
        check_same_rows(self, other)
        if len(fold_statistics.counted_folds(self)) < 2:
            raise InputError(
                "One test fold shows nothing of the spread between folds. Evaluate with CV or with "
                "repeats=, or pass the two predictions of its rows to lossary.compare."
            )
        check_same_measures(self, other, keys)
        compared = fold_statistics.comparisons(self, other, keys, spec, count_retests=True)
        found = intervals.warn_and_unwrap(compared)
        return found if measure is None else as_asked(measure, found)

    def by(
        self,
        segment: Any,
        measure: Any = None,
        *,
        ci: float | None = None,
        clusters: Any = None,
        resamples: int = 1000,
        rng: Any = None,
    ) -> Report:
        """The `report` of the out-of-fold predictions. `segment` has an entry for each row of X.

        Each value is the group's `pooled` one. Intervals resample the `groups` of the evaluation,
        unless given other `clusters`.
        """
        spec = spec_for(ci, clusters, resamples, rng)
        fold_scorer = out_of_fold.only(self._fold_scorer, keys_among(self.measurement, measure))
        clusters = self._groups if clusters is None else clusters
        return by_segment(fold_scorer, self._results, segment, spec, clusters)

    def worst(self, n: int = 10, measure: Any = None, *, weighted: bool = False) -> WorstRows:
        """The `n` test rows with the largest loss, by the first measure that has one for each row.

        With `weighted=True` they are those that add most to the measure, weights counted.
        """
        keys = keys_among(self.measurement, measure)
        return worst_rows(self._fold_scorer, self._results, n, keys, weighted)

    def out_of_fold(self, operation: str | None = None, *, repeat: int = 0) -> tuple[Array, Array]:
        """The positions of all the tested rows, in order, and the prediction for each.

        `operation` may be left out where the measures read only one. Repeats count from 0.
        """
        return out_of_fold.in_row_order(self._results, operation, repeat)

    def plot(self, ax: Any = None, *, measure: Any = None) -> Any:
        """Draw each fold's value of one measure, by default the first, and return the axes.

        The dashed line is the measurement. Evaluations drawn on one `ax` can be compared.
        """
        return plot_evaluation(self, ax, measure)

    def to_html(self, path: FilePath | None = None, *, by: Any = None, title: str = "") -> Any:
        """A self-contained page about it: as text or, given a `path`, written there.

        `by` adds the segments that `Evaluation.by` reports.
        """
        return text_or_file(evaluation_page(self, by, title), path)

    def _tidy(self) -> dict[str, Any]:
        return as_columns(self._records())

    def _records(self) -> list[dict[str, Any]]:
        return result_tables.records(self)

    def _about(self) -> dict[str, Any]:
        return result_tables.about(self)

    def _table(self) -> dict[str, Any]:
        lines, notes = result_tables.printed(self)
        return table_of(lines, result_tables.title(self), notes)


@record
class _Pairs(Sequence[tuple[Array, Array]]):
    """Each fold's training and test rows, made when they are asked for."""

    def __init__(self, folds: list[Fold]) -> None:
        self._folds = folds

    @property
    def n_repeats(self) -> int | None:
        """How many rounds of resampling these are, as scikit-learn's repeated splitters say it."""
        sizes = Counter(fold.repeat for fold in self._folds)
        return len(sizes) if len(set(sizes.values())) == 1 else None

    def __len__(self) -> int:
        return len(self._folds)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return _Pairs(self._folds[at])
        return self._folds[at].train.copy(), self._folds[at].test.copy()

    def __repr__(self) -> str:
        return repr(list(self)) if len(self) <= 10 else f"<{len(self):,} (train, test) pairs>"
