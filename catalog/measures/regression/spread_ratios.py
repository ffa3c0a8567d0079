"""The root mean squared error beside the spread of the truth."""

import math

import numpy as np

from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.define import Undefined, from_summary, ratio
from lossary.catalog.measures.regression.amounts import truths
from lossary.catalog.measures.regression.errors import squared_errors
from lossary.catalog.measures.regression.explained import CONSTANT, Variation, spread
from lossary.catalog.summaries.base import Maximum, Recipe, StoredRows, Sum, sum_of
from lossary.catalog.summaries.quantiles import weighted_quantile
from lossary.losses.facts import About, Floats
from lossary.losses.sources import YARDSTICK

_RMS = r"\sqrt{\sum_i w_i \, (\hat y_i - y_i)^2 / \sum_i w_i}"


def _over_rms(size: float, errors: Sum, why: str) -> float:
    if errors.mean == 0:
        if size == 0:
            raise Undefined(f"{why}, and there is no error")
        return math.inf
    return size / math.sqrt(spread(errors.mean))


def _negated(rows: Rows) -> Floats:
    return np.negative(rows.y)


def _divisor(*, relative_to: str) -> list[Recipe]:
    if relative_to == "range":
        return [Recipe(Maximum, (truths, {})), Recipe(Maximum, (_negated, {}))]
    return [sum_of(truths) if relative_to == "mean" else Recipe(Variation)]


@from_summary(
    sum_of(squared_errors),
    _divisor,
    prediction="point",
    direction="minimize",
    accepts={"relative_to": ("range", "mean", "std")},
    about=About(
        meaning="Relative rmse: the rms as a fraction of the truth's range or, by relative_to, of "
        "the size of its mean or of its standard deviation.",
        formula=rf"\frac{{{_RMS}}}{{\max y - \min y}}",
        range=(0, math.inf),
        best=0,
        estimates="mean",
        use="Errors in targets of different units are to be shown side by side.",
        avoid="Samples differ in size: a range grows with more rows, and with one outlier.",
        pitfalls=(
            "NRMSE has no one meaning. yardstick divides by the range, TorchMetrics by the mean.",
            "The divisor comes from the scored rows, so each fold or group has its own.",
        ),
        related=("rms", "rpd", "rse", "wape"),
        aliases=("relative rmse", "nrmse", "normalized rmse", "normalised rmse"),
        tags=("scale-free", "normalized", "hydrology"),
        chinese="归一化均方根误差",
        source=YARDSTICK,
    ),
)
def rmse_relative(
    errors: Sum, *of_truth: Maximum | Sum | Variation, relative_to: str = "range"
) -> float:
    rms = math.sqrt(errors.mean)
    match of_truth:
        case (Maximum() as highest, Maximum() as lowest):
            return ratio(rms / 2, highest.value / 2 + lowest.value / 2, CONSTANT)
        case (Variation() as variation,):
            return math.sqrt(errors.mean / spread(variation.variance))
        case (Sum() as total,):
            return ratio(rms, abs(total.mean), "the mean of y_true is 0")
    raise AssertionError(of_truth)


@from_summary(
    sum_of(squared_errors),
    Variation,
    prediction="point",
    direction="maximize",
    propagates_nan=True,
    about=About(
        meaning="Ratio of performance to deviation: the truth's standard deviation over the rms. "
        "Predicting the mean scores 1.",
        formula=r"\sqrt{\frac{\sum_i w_i \, (y_i - \bar y)^2}{\sum_i w_i \, (\hat y_i - y_i)^2}}",
        range=(0, math.inf),
        best=math.inf,
        estimates="mean",
        use="You report a calibration in near-infrared spectroscopy, where it is the custom.",
        avoid="The target is skewed, so that its standard deviation misleads; rpiq is for that.",
        pitfalls=(
            "It is 1/√(1 − r2), and adds nothing to r2.",
            "The variance divides by the total weight. With n − 1, as in yardstick, the result is "
            "√(n/(n − 1)) times as large.",
        ),
        related=("rpiq", "r2", "rmse_relative"),
        aliases=("ratio of performance to deviation",),
        tags=("spectroscopy", "chemometrics", "scale-free"),
        chinese="相对分析误差",
        source=f"{YARDSTICK}, after Williams (1987)",
    ),
)
def rpd(errors: Sum, variation: Variation) -> float:
    deviation = variation.variance and math.sqrt(spread(variation.variance))
    return _over_rms(deviation, errors, CONSTANT)


@from_summary(
    sum_of(squared_errors),
    StoredRows,
    prediction="point",
    direction="maximize",
    about=About(
        meaning="Ratio of performance to interquartile distance: the span of the middle half of "
        "the truth, over the rms.",
        formula=rf"\frac{{Q_{{3/4}} - Q_{{1/4}}}}{{{_RMS}}}",
        range=(0, math.inf),
        best=math.inf,
        estimates="mean",
        use="You would report rpd, but the target is skewed, as soil properties are.",
        avoid="Most targets are equal, as with many zeros: the quartiles then meet, and it is 0.",
        pitfalls=(
            "Its quartiles are those of repeated rows, R's type 2. yardstick interpolates between "
            "rows, which differs in a small sample.",
            "Only the spread is robust. One wild error still decides the rms.",
        ),
        related=("rpd", "rmse_relative", "rms"),
        aliases=("ratio of performance to interquartile", "ratio of performance to iqr"),
        tags=("spectroscopy", "chemometrics", "soil", "scale-free"),
        chinese="性能与四分位距之比",
        source=f"{YARDSTICK}, after Bellon-Maurel and others (2010)",
    ),
)
def rpiq(errors: Sum, kept: StoredRows) -> float:
    rows = kept.rows
    low, high = (weighted_quantile(rows.y, rows.weights, level) for level in (0.25, 0.75))
    return _over_rms(high - low, errors, "the quartiles of y_true are equal")
