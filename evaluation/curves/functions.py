"""Curves from predictions. They read their input as `score` does, and sort each column once."""

import dataclasses
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple, Unpack

from lossary.adapters.columns.classes import UNSEEN, Classes, NotDiscrete
from lossary.adapters.columns.probabilities import TooManyClasses
from lossary.catalog.kinds.base import kind_named
from lossary.catalog.kinds.keywords import CurveOptions, ScoreOptions
from lossary.catalog.kinds.options import Options, split_options, stand_in
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.kinds.truths import NUMBER, refuse_several_labels
from lossary.catalog.measures.builtin import all_measures
from lossary.catalog.measures.classification.cost_matrix import CostMatrix
from lossary.catalog.measures.measure import Measure, asks_for_labels
from lossary.catalog.registry.specs import MeasureLike, check_used, is_several, resolve_all
from lossary.catalog.scoring.columns import Columns
from lossary.catalog.sources.base import DataSource
from lossary.catalog.sources.opening import open_source
from lossary.catalog.summaries.base import Recipe, StoredRows, Summary
from lossary.catalog.summaries.binned import bin_count
from lossary.catalog.summaries.ranking import Ranking
from lossary.evaluation.curves.amount_curves import (
    AmountCalibrationCurve,
    AmountGainCurve,
    LorenzCurve,
)
from lossary.evaluation.curves.curve import Curve, Curves
from lossary.evaluation.curves.curve_kinds import (
    CalibrationCurve,
    GainCurve,
    LiftCurve,
    OneClass,
    PrCurve,
    RocCurve,
)
from lossary.evaluation.curves.pit import PitHistogram, PitShares
from lossary.evaluation.curves.threshold_curve import ThresholdCurve
from lossary.losses.errors import Y_PRED, Y_TRUE, InputError, Option
from lossary.losses.facts import NON_NEGATIVE

_AGAINST_REST = Classes((False, True), 1)
_SORTING = all_measures()["auc"](average="per_class")
_KEEPING = all_measures()["normalized_gini"]


class Predicted(NamedTuple):
    """The input of a curve, from a caller, a file or an evaluation."""

    y_true: Any
    y_pred: Any
    weights: Any
    options: Options
    open: Callable[[Columns, dict[str, Measure], Options], DataSource] = open_source

    def roc(self) -> Any:
        return self._each(self._ranking("roc_curve"), RocCurve)

    def pr(self) -> Any:
        return self._each(self._ranking("pr_curve"), PrCurve)

    def gain(self) -> Any:
        return self._by_truth(
            lambda: self._each(self._ranking("gain_curve"), GainCurve),
            lambda: AmountGainCurve(
                self._amounts("gain_curve", _truth=NON_NEGATIVE), stand_in(self.options.undefined)
            ),
        )

    def lorenz(self) -> LorenzCurve:
        rows = self._amounts("lorenz_curve", _truth=NON_NEGATIVE)
        return LorenzCurve(rows, stand_in(self.options.undefined))

    def pit(self, bins: int) -> PitHistogram:
        name, recipe = "pit_histogram", Recipe(PitShares, (_checked_bins("pit_histogram", bins),))
        measure = dataclasses.replace(
            all_measures()["crps"],
            _also_reads=("distribution",),
            _recipes_for=lambda **_: (recipe,),
            _propagates_nan=False,
        )
        shares = self._summary(name, measure)
        assert isinstance(shares, PitShares)
        return PitHistogram(shares)

    def lift(self) -> Any:
        return self._each(self._ranking("lift_curve"), LiftCurve)

    def calibration(self, bins: int, strategy: str | None) -> Any:
        if strategy not in (None, "uniform", "quantile"):
            raise InputError(f'strategy must be "uniform" or "quantile", not {strategy!r}.')
        name = "calibration_curve"
        bins = _checked_bins(name, bins)
        return self._by_truth(
            lambda: self._each(
                self._ranking(name, prediction="probability"),
                lambda one: CalibrationCurve(one, bins, strategy or "uniform"),
            ),
            lambda: AmountCalibrationCurve(self._amounts(name), bins, strategy or "quantile"),
        )

    def threshold(self, asked: MeasureLike, parameters: dict[str, Any]) -> Any:
        if is_several(asked):
            raise InputError(
                'threshold_curve takes one measure first: ("f1", ', Y_TRUE, ", ", Y_PRED, ")."
            )
        ((key, measure),) = resolve_all(asked, parameters).items()
        if measure.task == "multilabel":
            refuse_several_labels("A curve")
        if not measure._kind.takes_threshold:
            raise InputError(
                f"{key} is not a measure of labels, so it has no threshold. Ask for one such as "
                'f1, or describe a function with lossary.measure(prediction="label").'
            )
        ranking = self._ranking("threshold_curve", prediction="probability", _takes_scores=True)
        classes = ranking.rows.classes
        if len(classes.labels) > 2:
            classes, costs = _AGAINST_REST, measure.params.get("costs")
            if isinstance(costs, CostMatrix) and (costs.names or len(costs.matrix) > 2):
                raise InputError(
                    "A threshold sets one class against the rest, so the cost matrix must be 2 × 2 "
                    "without labels: the rest first, and then the class."
                )
        return self._each(ranking, lambda one: ThresholdCurve(one, key, measure, classes))

    def _by_truth(self, of_classes: Callable[[], Any], of_numbers: Callable[[], Any]) -> Any:
        """A truth with fractions can only be numbers. Whole numbers are classes unless said."""
        held = kind_named(self.options.prediction)
        if held.truth is NUMBER:
            return of_numbers()
        try:
            return of_classes()
        except NotDiscrete:
            if held.name is not None or self.options.positive is not None:
                raise
        except TooManyClasses as error:
            counts = Option("prediction", "point")
            raise InputError(
                error.message, " If they are counts or amounts, pass ", counts, "."
            ) from None
        return of_numbers()

    def _ranking(self, name: str, **reads: Any) -> Ranking:
        ranking = self._summary(name, dataclasses.replace(_SORTING, **reads))
        assert isinstance(ranking, Ranking)
        return ranking

    def _amounts(self, name: str, **reads: Any) -> Rows:
        kept = self._summary(name, dataclasses.replace(_KEEPING, **reads))
        assert isinstance(kept, StoredRows)
        return kept.rows

    def _summary(self, name: str, measure: Measure) -> Summary:
        if self.options.threshold is not None:
            raise InputError(
                f"{name} does not take ", Option("threshold"), ", since it cuts the scores itself."
            )
        check_used(self.options._replace(link="linear"), {name: measure})
        tally = self.open(Columns(*self[:3]), {name: measure}, self.options).tally()
        tally.check()
        if len(tally.pieces) > 1:
            raise InputError(f"{name} draws one target, but there are {len(tally.pieces)}.")
        (summary,) = tally.pieces[0].summaries[name]
        return summary

    def _each(self, ranking: Ranking, make: Callable[[OneClass], Curve]) -> Curve | Curves:
        """The positive class's curve or, where there are more classes and none is, one for each."""
        classes = ranking.rows.classes
        stated: Any = kind_named(self.options.prediction)

        def curve(position: int) -> Curve:
            label, steps = classes.labels[position], ranking.steps(position)
            if self.options.prediction and ranking.rows.reading.kind.raw:
                steps = steps._replace(scores=stated.thresholds(steps.scores))
            return make(OneClass(None if label is UNSEEN else label, steps, self.options.undefined))

        if len(classes.labels) == 2:
            return curve(classes.positive_index())
        if classes.positive is not None:
            return curve(classes.positive)
        return Curves({label: curve(position) for position, label in enumerate(classes.labels)})


def _checked_bins(name: str, bins: Any) -> int:
    try:
        return bin_count(bins)
    except ValueError as error:
        raise InputError(f"{name} cannot take this bins: {error}") from None


def _given(
    y_true: Any, y_pred: Any, weights: Any, data: Any, keywords: Mapping[str, Any]
) -> Predicted:
    options, unknown = split_options(keywords)
    if asks_for_labels(unknown):
        refuse_several_labels("A curve")
    for name in unknown:
        advice = " Weights are passed as weights=." * (name == "sample_weight")
        raise InputError(f"{name}= is not an option of this curve.{advice}")
    return Predicted(y_true, y_pred, weights, options, partial(open_source, data=data))


def roc_curve(
    y_true: Any,
    y_pred: Any,
    *,
    weights: Any = None,
    data: Any = None,
    **options: Unpack[CurveOptions],
) -> RocCurve | Any:
    """The true against the false positive rate, at every threshold on any real scores.

    It takes the options of `score`. More than two classes give a mapping with a curve for each
    against the rest, unless `positive=` names one. The same holds for every curve.

    >>> curve = roc_curve([1, 0, 1, 0], [0.9, 0.6, 0.6, 0.1])
    >>> fprs, tprs, thresholds = curve
    >>> fprs.tolist(), tprs.tolist(), thresholds.tolist(), curve.auc
    ([0.0, 0.0, 0.5, 1.0], [0.0, 0.5, 1.0, 1.0], [inf, 0.9, 0.6, 0.1], 0.875)
    """
    return _given(y_true, y_pred, weights, data, options).roc()


def pr_curve(
    y_true: Any,
    y_pred: Any,
    *,
    weights: Any = None,
    data: Any = None,
    **options: Unpack[CurveOptions],
) -> PrCurve | Any:
    """Precision against recall at every distinct score, from the highest down.

    Unlike scikit-learn's, it has no added point at recall 0, where precision has no value.

    >>> recalls, precisions, thresholds = pr_curve([1, 0, 1], [0.9, 0.6, 0.6], weights=[1, 2, 1])
    >>> recalls.tolist(), precisions.tolist(), thresholds.tolist()
    ([0.5, 1.0], [1.0, 0.5], [0.9, 0.6])
    """
    return _given(y_true, y_pred, weights, data, options).pr()


def gain_curve(
    y_true: Any,
    y_pred: Any,
    *,
    weights: Any = None,
    data: Any = None,
    **options: Unpack[CurveOptions],
) -> GainCurve | Any:
    """The share of the positives found against the fraction taken, highest scores first.

    For a numeric target it is the share of the total. Counts need `prediction="point"`.

    >>> fractions, gains, thresholds = gain_curve([1, 0, 1, 0], [4, 3, 2, 1])
    >>> fractions.tolist(), gains.tolist()
    ([0.0, 0.25, 0.5, 0.75, 1.0], [0.0, 0.5, 0.5, 1.0, 1.0])
    """
    return _given(y_true, y_pred, weights, data, options).gain()


def lorenz_curve(
    y_true: Any,
    y_pred: Any,
    *,
    weights: Any = None,
    data: Any = None,
    **options: Unpack[CurveOptions],
) -> LorenzCurve:
    """The share of a numeric target's total against that of the weight, lowest predictions first.

    With exposure as the weight, `y_true` is a rate. Tied predictions are joined by a straight line.

    >>> fractions, shares, thresholds = lorenz_curve([0, 1, 3], [0.5, 2, 2], weights=[2, 1, 1])
    >>> fractions.tolist(), shares.tolist(), thresholds.tolist()
    ([0.0, 0.5, 1.0], [0.0, 0.0, 1.0], [-inf, 0.5, 2.0])
    """
    return _given(y_true, y_pred, weights, data, options).lorenz()


def lift_curve(
    y_true: Any,
    y_pred: Any,
    *,
    weights: Any = None,
    data: Any = None,
    **options: Unpack[CurveOptions],
) -> LiftCurve | Any:
    """How many times more common positives are in each top fraction than in all the rows.

    >>> fractions, lifts, thresholds = lift_curve([1, 0, 0, 0], [4, 3, 1, 1])
    >>> fractions.tolist(), lifts.tolist()
    ([0.25, 0.5, 1.0], [4.0, 2.0, 1.0])
    """
    return _given(y_true, y_pred, weights, data, options).lift()


def calibration_curve(
    y_true: Any,
    y_pred: Any,
    *,
    weights: Any = None,
    data: Any = None,
    bins: int = 10,
    strategy: str | None = None,
    **options: Unpack[CurveOptions],
) -> CalibrationCurve | Any:
    """The observed frequency of a class against its mean predicted probability, in bins.

    The bins have equal width, or with `strategy="quantile"` equal weight. Empty ones are left
    out. The predicted come first; scikit-learn returns the observed first.

    For a numeric target it sets means side by side, and the bins have equal weight unless
    `strategy="uniform"`. Counts need `prediction="point"`.

    >>> predicted, observed, weights = calibration_curve([0, 1, 1], [0.25, 0.25, 0.75], bins=2)
    >>> predicted.tolist(), observed.tolist(), weights.tolist()
    ([0.25, 0.75], [0.5, 1.0], [2.0, 1.0])
    """
    return _given(y_true, y_pred, weights, data, options).calibration(bins, strategy)


def pit_histogram(
    y_true: Any,
    y_pred: Any,
    *,
    weights: Any = None,
    data: Any = None,
    bins: int = 10,
    **options: Unpack[CurveOptions],
) -> PitHistogram:
    """Where the truths fall in their predicted distributions, as a share of the weight in each bin.

    `y_pred` is an ensemble or a distribution. Honest ones give a level histogram. A truth with a
    probability of its own, as a count has, is spread evenly over the range that this takes up.

    >>> pit_histogram([2, 9], [[1, 2, 2, 6], [1, 2, 2, 6]], bins=4).shares.tolist()
    [0.0, 0.25, 0.25, 0.5]
    """
    return _given(y_true, y_pred, weights, data, options).pit(bins)


def threshold_curve(
    measure: MeasureLike,
    y_true: Any,
    y_pred: Any,
    *,
    weights: Any = None,
    data: Any = None,
    **options: Unpack[ScoreOptions],
) -> ThresholdCurve | Any:
    """A measure of labels at every threshold, with the best threshold for the positive class.

    Each value is what `score` gives with that `threshold=`, and NaN where that is undefined.
    Raw scores need `prediction="score"`. Other keywords are parameters of the measure.

    >>> y, p = [0, 1, 0, 1], [0.1, 0.3, 0.4, 0.8]
    >>> curve = threshold_curve("f1", y, p)
    >>> curve.best_threshold, curve.best_value
    (0.3, 0.8)
    >>> threshold_curve("expected_cost", y, p, costs=[[0, 3], [1, 0]]).best_threshold
    0.8
    """
    chosen, parameters = split_options(options)
    predicted = Predicted(y_true, y_pred, weights, chosen, partial(open_source, data=data))
    return predicted.threshold(measure, parameters)
