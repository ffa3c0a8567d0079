"""The result of `evaluate`."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Unpack, overload

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import UNSEEN
from lossary.adapters.files.file import FilePath
from lossary.catalog.confusion_matrix import ConfusionMatrix
from lossary.catalog.kinds.keywords import ScoreOptions
from lossary.catalog.registry.specs import MeasureLike
from lossary.catalog.score import Measures, as_asked
from lossary.catalog.scoring.columns import Columns
from lossary.catalog.scoring.groups import Segments
from lossary.catalog.scoring.tally import warn_and_unwrap
from lossary.catalog.sources.opening import open_call
from lossary.evaluation.archive.container import Tables, write_archive
from lossary.evaluation.curves.amount_curves import LorenzCurve
from lossary.evaluation.curves.curve_kinds import (
    CalibrationCurve,
    GainCurve,
    LiftCurve,
    PrCurve,
    RocCurve,
)
from lossary.evaluation.curves.functions import Predicted
from lossary.evaluation.curves.pit import PitHistogram
from lossary.evaluation.curves.threshold_curve import ThresholdCurve
from lossary.evaluation.folds import out_of_fold
from lossary.evaluation.folds.combine import warn_of_undefined_folds
from lossary.evaluation.folds.fold_scorer import FoldScorer
from lossary.evaluation.folds.keywords import (
    RescoreOptions,
)
from lossary.evaluation.folds.run import FoldResult
from lossary.evaluation.pages.document import text_or_file
from lossary.evaluation.reports.report import spec_for
from lossary.evaluation.reports.report_table import Report
from lossary.evaluation.resampling.pairs import _Pairs
from lossary.evaluation.results import fold_curves, fold_statistics, result_tables
from lossary.evaluation.results.by_segment import (
    Design,
    by_segment,
    design_of,
    horizon_segments,
    tested_segments,
)
from lossary.evaluation.results.comparable import check_same_measures, check_same_rows
from lossary.evaluation.results.given import scored_predictions
from lossary.evaluation.results.page.evaluation_page import evaluation_page
from lossary.evaluation.results.pooling import curve_caveats, pooling_caveats
from lossary.evaluation.results.rescoring import (
    on_same_measures,
    own_keys,
    pooled_confusion,
    rescored,
)
from lossary.evaluation.results.result_plot import plot_evaluation
from lossary.evaluation.results.saved.writing import evaluation_to_json
from lossary.evaluation.results.scored_folds import Provenance, ScoredFolds
from lossary.evaluation.results.worst import WorstRows, worst_rows
from lossary.evaluation.tables.shown import Shown
from lossary.evaluation.tables.table import as_columns, table_of
from lossary.evaluation.uncertainty import results as intervals
from lossary.evaluation.uncertainty.results import Comparison, Interval
from lossary.evaluation.uncertainty.spec import Method
from lossary.losses.errors import InputError, warn
from lossary.losses.stored import public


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
            name: [each.predictions[name] for each in results] for name in results[0].predictions
        }
        classes = fold_scorer.target.classes
        self.classes = classes and [None if each is UNSEEN else each for each in classes.labels]
        self.train_test_rows: Sequence[tuple[Array, Array]] = _Pairs([e.fold for e in results])
        self.models = None if results[0].model is None else [each.model for each in results]

    @classmethod
    def of_predictions(
        cls,
        measure: Measures,
        y_true: Any,
        y_pred: Any,
        *,
        weights: Any = None,
        data: Any = None,
        clusters: Any = None,
        strata: Any = None,
        name: str = "Predictions",
        **options: Unpack[ScoreOptions],
    ) -> "Evaluation":
        """Predictions that were made elsewhere, as one fold. It takes the options of `score`.

        It can be saved, sliced, compared and made into a page. The rows are held in memory.
        """
        columns = Columns(y_true, y_pred, weights, clusters=clusters, strata=strata)
        parts = scored_predictions(open_call(measure, columns, data, options), [name])[name]
        return cls(*parts)._with_warnings()

    @property
    def fit_times(self) -> list[float]:
        """The seconds that each fold's fit took."""
        return [each.fit_time for each in self._results]

    @cached_property
    def pooled(self) -> dict[str, Any]:
        """Each measure on all out-of-fold predictions at once, averaged over any repeats."""
        _warn_of(pooling_caveats(self))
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

    def score(
        self, measure: Measures | None = None, **options: Unpack[RescoreOptions]
    ) -> "Evaluation":
        """The evaluation of the same predictions by other measures, with no new fit.

        It takes the options of `evaluate` that no fit depends on, such as `threshold`,
        `positive`, `operation` and the measures' parameters. Those that are left out stay as they
        were, and so do the measures by default.
        """
        return rescored(self, measure, options)._with_warnings()

    def confusion_matrix(self, **options: Unpack[RescoreOptions]) -> ConfusionMatrix:
        """That of the out-of-fold predictions, with the options of `score`, such as `threshold`.

        Each fold's test rows count, and repeats are averaged.
        """
        return pooled_confusion(self, options)

    def roc_curve(self, *, positive: Any = None) -> RocCurve | Any:
        """The ROC curve of the out-of-fold predictions."""
        return self._for_curves(positive).roc()

    def pr_curve(self, *, positive: Any = None) -> PrCurve | Any:
        """The precision-recall curve of the out-of-fold predictions."""
        return self._for_curves(positive).pr()

    def gain_curve(self, *, positive: Any = None) -> GainCurve | Any:
        """The gain curve of the out-of-fold predictions."""
        return self._for_either(positive).gain()

    def lorenz_curve(self) -> LorenzCurve:
        """The Lorenz curve of a regressor's out-of-fold predictions."""
        return self._of_numbers().lorenz()

    def pit_histogram(self, *, bins: int = 10) -> PitHistogram:
        """The PIT histogram of the out-of-fold distributions."""
        return self._of_numbers(spread=True).pit(bins)

    def lift_curve(self, *, positive: Any = None) -> LiftCurve | Any:
        """The lift curve of the out-of-fold predictions."""
        return self._for_curves(positive).lift()

    def calibration_curve(
        self, *, bins: int = 10, strategy: str | None = None, positive: Any = None
    ) -> CalibrationCurve | Any:
        """The calibration curve of the out-of-fold probabilities, or numbers."""
        return self._for_either(positive).calibration(bins, strategy)

    def threshold_curve(
        self, measure: Any, *, positive: Any = None, **parameters: Any
    ) -> ThresholdCurve | Any:
        """A measure of labels against the threshold, on the out-of-fold predictions."""
        predicted = self._for_curves(positive)
        return predicted.threshold(measure, parameters)

    @overload
    def interval(  # type: ignore[overload-overlap]
        self, measure: MeasureLike, *, level: float = ..., rng: Any = ...
    ) -> Interval | Any: ...
    @overload
    def interval(
        self, measure: Measures | None = ..., *, level: float = ..., rng: Any = ...
    ) -> dict[str, Interval | Any]: ...
    def interval(self, measure: Any = None, *, level: float = 0.95, rng: Any = 0) -> Any:
        """An `Interval` around the measurement; without one `measure`, a mapping of them.

        It comes from the spread of the folds, as in `compare`. Where there is only one fold, its
        rows or groups are resampled, with the seed `rng`.
        """
        own, keys = self._having(measure)
        spec = fold_statistics.spec_at(level, rng)
        found = intervals.warn_and_unwrap(fold_statistics.intervals(own, keys, spec))
        return found if measure is None else as_asked(measure, found)

    @overload
    def compare(  # type: ignore[overload-overlap]
        self,
        other: "Evaluation",
        measure: MeasureLike,
        *,
        level: float = ...,
        **options: Unpack[RescoreOptions],
    ) -> Comparison | Any: ...
    @overload
    def compare(
        self,
        other: "Evaluation",
        measure: Measures | None = ...,
        *,
        level: float = ...,
        **options: Unpack[RescoreOptions],
    ) -> dict[str, Comparison | Any]: ...
    def compare(
        self,
        other: "Evaluation",
        measure: Any = None,
        *,
        level: float = 0.95,
        **options: Unpack[RescoreOptions],
    ) -> Any:
        """This measurement minus the other's, as a `Comparison`, on the same folds.

        The method is the corrected resampled t-test of Nadeau and Bengio, or for one fold a paired
        bootstrap of its rows. Without one `measure`, the result is a mapping, by default of all
        that the two share. Other measures, and the options of `score`, apply to both.
        """
        if not isinstance(other, Evaluation):
            raise InputError(f"compare needs another Evaluation, not a {type(other).__name__}.")
        spec = fold_statistics.spec_at(level)
        check_same_rows(self, other)
        (a, b), keys = on_same_measures([self, other], measure, options)
        check_same_measures(a, b, keys)
        compared = fold_statistics.comparisons(a, b, keys, spec, count_retests=True)
        found = intervals.warn_and_unwrap(compared)
        return found if measure is None else as_asked(measure, found)

    def by(
        self,
        segment: Any,
        measure: Any = None,
        *,
        ci: float | None = None,
        clusters: Any = None,
        strata: Any = None,
        method: Method = "bootstrap",
        resamples: int = 1000,
        rng: Any = None,
        **options: Unpack[RescoreOptions],
    ) -> Report:
        """The `report` of the out-of-fold predictions. `segment` has an entry for each row of X.

        Each value is the group's `pooled` one. Intervals resample the `groups` of the evaluation,
        unless given other `clusters`. Other measures and `options` are as in `score`.
        """
        spec = spec_for(ci, clusters, resamples, rng, method, strata)
        design = spec and design_of(self, spec, clusters, strata)
        return self._report(tested_segments(self, segment), measure, design, options)

    def by_horizon(
        self,
        measure: Any = None,
        *,
        by: Any = None,
        ci: float | None = None,
        clusters: Any = None,
        method: Method = "bootstrap",
        resamples: int = 1000,
        rng: Any = None,
        **options: Unpack[RescoreOptions],
    ) -> Report:
        """A backtest's report for each horizon, within any groups `by`. Options are as in `by`.

        A test row's horizon is the number of dates, or else rows, since its fold's training ended.
        """
        spec = spec_for(ci, clusters, resamples, rng, method)
        design = spec and design_of(self, spec, clusters)
        return self._report(horizon_segments(self, by), measure, design, options)

    def worst(self, n: int = 10, measure: Any = None, *, weighted: bool = False) -> WorstRows:
        """The `n` test rows with the largest loss, by the first measure that has one for each row.

        With `weighted=True` they are those that add most to the measure, weights counted.
        """
        own, keys = self._having(measure)
        return worst_rows(own._fold_scorer, own._results, n, keys, weighted)

    def out_of_fold(self, operation: str | None = None, *, repeat: int = 0) -> tuple[Array, Array]:
        """The positions of all the tested rows, in order, and the prediction for each.

        `operation` may be left out where the measures read only one. Repeats count from 0.
        """
        if operation is None and len(read := set(self.operation.values())) == 1:
            (operation,) = read
        return out_of_fold.in_row_order(self._results, operation, repeat)

    def plot(self, ax: Any = None, *, measure: Any = None) -> Any:
        """Draw each fold's value of one measure, by default the first, and return the axes.

        The dashed line is the measurement. Evaluations drawn on one `ax` can be compared.
        """
        return plot_evaluation(self, ax, measure)

    def to_html(
        self, path: FilePath | None = None, *, by: Any = None, title: str = "", level: float = 0.95
    ) -> Any:
        """A self-contained page about it: as text or, given a `path`, written there.

        `by` adds the segments that `Evaluation.by` reports. `level` is that of the intervals.
        """
        return text_or_file(evaluation_page(self, by, title, fold_statistics.spec_at(level)), path)

    def save(self, path: FilePath) -> None:
        """Write all of it but the fitted models to one file, which `lossary.load` opens."""
        tables = Tables()
        write_archive(path, {"evaluation": evaluation_to_json(self, tables)}, tables)

    def _having(self, measure: Any, **options: Any) -> tuple["Evaluation", list[str]]:
        """Itself or, if it lacks them, its predictions scored by these measures; and their keys."""
        if not options and (keys := own_keys(self, measure)):
            return self, keys
        made = rescored(self, measure, options)
        return made, list(made.measurement)

    def _report(
        self, segments: Segments, measure: Any, design: Design | None, options: Mapping[str, Any]
    ) -> Report:
        own, keys = self._having(measure, **options)
        _warn_of(pooling_caveats(own, keys))
        return by_segment(own, keys, segments, design)

    def _for_curves(self, positive: Any) -> Predicted:
        predicted = fold_curves.predicted(self._fold_scorer, self._results, positive)
        _warn_of(curve_caveats(self))
        return predicted

    def _of_numbers(self, *, spread: bool = False) -> Predicted:
        return fold_curves.of_numbers(self._fold_scorer, self._results, spread=spread)

    def _for_either(self, positive: Any) -> Predicted:
        numeric = self._fold_scorer.target.classes is None and positive is None
        return self._of_numbers() if numeric else self._for_curves(positive)

    def _with_warnings(self) -> "Evaluation":
        warn_of_undefined_folds(self._fold_scorer.measures, self._results)
        return self

    def _tidy(self) -> dict[str, Any]:
        return as_columns(self._records())

    def _records(self) -> list[dict[str, Any]]:
        return result_tables.records(self)

    def _about(self) -> dict[str, Any]:
        return result_tables.about(self)

    def _table(self) -> dict[str, Any]:
        lines, notes = result_tables.printed(self)
        return table_of(lines, result_tables.title(self), notes)


def _warn_of(caveats: Sequence[str]) -> None:
    for each in caveats:
        warn(each)
