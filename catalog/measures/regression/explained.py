"""Regression errors set against those of the best constant."""

import math
import sys
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from lossary.adapters.columns.weights import shares_of
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.define import Number, Undefined, from_summary
from lossary.catalog.measures.regression.errors import absolute_errors, squared_errors
from lossary.catalog.summaries.base import Moments, StoredRows, Sum, Summary, sum_of
from lossary.catalog.summaries.quantiles import weighted_quantile
from lossary.losses.facts import UNIT, About, Floats
from lossary.losses.sources import KOENKER, MLR3, SKLEARN
from lossary.losses.stored import record

CONSTANT = "y_true is constant"


def spread(mean: Number, why: str = CONSTANT) -> Number:
    """A mean of deviations that is fit to divide by."""
    if isinstance(mean, np.ndarray):
        return np.where((mean >= sys.float_info.min) & (mean < math.inf), mean, math.nan)
    if mean == 0:
        raise Undefined(why)
    if not sys.float_info.min <= mean < math.inf:
        raise Undefined("the values or weights are too large or too small for a float")
    return float(mean)


@record
class Variation(Summary):
    """The variance of the truth alone, for a third of the work of `Moments`."""

    __slots__ = ("offset", "origin", "variance", "weight")

    def __init__(self, weight: float, origin: float, offset: float, variance: float) -> None:
        self.weight, self.origin, self.offset, self.variance = weight, origin, offset, variance

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        origin, offset, deviations = rows.centred(rows.y)
        deviations *= deviations
        return cls(rows.total, origin, offset, rows.mean(deviations))

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        shares, weight = shares_of([part.weight for part in parts])
        origin = parts[int(shares.argmax())].origin
        with np.errstate(all="ignore"):
            offsets = np.array([part.origin - origin + part.offset for part in parts])
            mean = shares @ offsets
            variance = shares @ ([part.variance for part in parts] + (offsets - mean) ** 2)
        return cls(weight, origin, mean, variance)


def pinball(residuals: Floats, tau: float) -> Floats:
    return np.maximum((1 - tau) * residuals, -tau * residuals)


def _pinball_skill(rows: Rows, tau: float) -> float:
    with np.errstate(all="ignore"):
        constant = weighted_quantile(rows.y, rows.weights, tau)
        model = rows.mean(pinball(rows.pred - rows.y, tau))
        baseline = rows.mean(pinball(constant - rows.y, tau))
    return 1 - model / spread(baseline, CONSTANT if 0 < tau < 1 else "a constant has no loss")


@from_summary(
    sum_of(squared_errors),
    Variation,
    prediction="point",
    direction="maximize",
    propagates_nan=True,
    vectorised=True,
    about=About(
        meaning="Coefficient of determination: the share of the mean's squared error that the "
        "predictions remove.",
        formula=r"1 - \frac{\sum_i w_i \, (\hat y_i - y_i)^2}{\sum_i w_i \, (y_i - \bar y)^2}",
        range=(-math.inf, 1),
        best=1,
        estimates="mean",
        use="You want a figure without units, on which 0 is no better than predicting the mean.",
        avoid="Test sets differ in spread, or a series trends: equal errors then score unequally.",
        pitfalls=(
            "It can be negative, and it is not the square of pearson, though some call that R².",
            "The baseline is the mean of the scored rows, so small folds give erratic values.",
        ),
        related=("mse", "rse", "explained_variance", "pearson", "d2_absolute"),
        aliases=(
            "r squared",
            "R²",
            "coefficient of determination",
            "nse",
            "Nash-Sutcliffe efficiency",
        ),
        tags=("goodness of fit", "baseline", "scale-free", "skill", "hydrology"),
        chinese="决定系数",
        source=SKLEARN,
    ),
)
def r2(errors: Sum, variation: Variation) -> Any:
    return 1 - errors.mean / spread(variation.variance)


@from_summary(
    Moments,
    prediction="point",
    direction="maximize",
    vectorised=True,
    about=About(
        meaning="The share of the target's variance that is gone from the errors e = ŷ − y.",
        formula=r"1 - \frac{\sum_i w_i \, (e_i - \bar e)^2}{\sum_i w_i \, (y_i - \bar y)^2}",
        range=(-math.inf, 1),
        best=1,
        use="A constant offset will be calibrated away, and you want the r2 that would remain.",
        avoid="The level matters: predictions that are all 1000 too high score a perfect 1.",
        pitfalls=("It is never below r2, and the gap is the squared bias over the variance.",),
        related=("r2", "bias", "pearson"),
        aliases=("variance explained", "variance accounted for"),
        tags=("goodness of fit", "offset", "scale-free"),
        chinese="解释方差",
        source=SKLEARN,
    ),
)
def explained_variance(moments: Moments) -> Any:
    return 1 - moments.variances[2] / spread(moments.variances[0])


@from_summary(
    sum_of(squared_errors),
    Variation,
    prediction="point",
    direction="minimize",
    propagates_nan=True,
    vectorised=True,
    about=About(
        meaning="Relative squared error: the squared error as a multiple of the mean's, 1 − r2.",
        formula=r"\frac{\sum_i w_i \, (\hat y_i - y_i)^2}{\sum_i w_i \, (y_i - \bar y)^2}",
        range=(0, math.inf),
        best=0,
        estimates="mean",
        use="Fits are so close that r2 is a row of nines, or targets in several units are pooled.",
        avoid="The targets hardly vary: the divisor is then mostly noise.",
        pitfalls=(
            "No root is taken. The root relative squared error is the square root of this.",
            "In regression summaries RSE stands for the residual standard error, another thing.",
        ),
        related=("r2", "rae", "mse"),
        aliases=("relative squared error", "fraction of variance unexplained"),
        tags=("relative", "baseline", "scale-free"),
        chinese="相对平方误差",
        source=MLR3,
    ),
)
def rse(errors: Sum, variation: Variation) -> Any:
    return errors.mean / spread(variation.variance)


@from_summary(
    StoredRows,
    prediction="point",
    direction="minimize",
    about=About(
        meaning="Relative absolute error: the absolute error as a multiple of that of the mean.",
        formula=r"\frac{\sum_i w_i \, |\hat y_i - y_i|}{\sum_i w_i \, |y_i - \bar y|}",
        range=(0, math.inf),
        best=0,
        estimates="median",
        use="You want mae without its unit, to compare across targets that may be 0 or negative.",
        avoid="The targets are skewed: the mean is then a weak rival, and flatters any model.",
        pitfalls=("The constant median already scores 1 or less. d2_absolute measures from it.",),
        related=("d2_absolute", "rse", "mae", "mase"),
        aliases=("relative absolute error",),
        tags=("relative", "baseline", "scale-free"),
        chinese="相对绝对误差",
        source=MLR3,
    ),
)
def rae(kept: StoredRows) -> float:
    rows = kept.rows
    with np.errstate(all="ignore"):
        baseline = rows.mean(np.abs(rows.centred(rows.y)[2]))
        return rows.mean(absolute_errors(rows)) / spread(baseline)


@from_summary(
    StoredRows,
    prediction="point",
    direction="maximize",
    about=About(
        meaning="D² of the absolute error: the share of the median's mae that predictions remove.",
        formula=r"1 - \frac{\sum_i w_i \, |\hat y_i - y_i|}"
        r"{\sum_i w_i \, |y_i - \operatorname{median}_w y|}",
        range=(-math.inf, 1),
        best=1,
        estimates="median",
        use="You want something like r2 for a model of the median, less swayed by extreme rows.",
        avoid="The model predicts means of a skewed target: a good one can score below 0.",
        pitfalls=("It usually reads lower than r2 for the same fit, so the two do not compare.",),
        related=("mae", "r2", "rae", "d2_pinball"),
        aliases=("d2 absolute error", "absolute error skill score"),
        tags=("robust", "outliers", "baseline", "skill", "goodness of fit"),
        chinese="绝对误差 D² 分数",
        source=KOENKER,
    ),
)
def d2_absolute(kept: StoredRows) -> float:
    return _pinball_skill(kept.rows, 0.5)


@from_summary(
    StoredRows,
    prediction="point",
    direction="maximize",
    accepts={"tau": UNIT},
    about=About(
        meaning="D² of the pinball loss ρ: the share of the constant τ-quantile q's loss that "
        "predictions remove.",
        formula=r"1 - \frac{\sum_i w_i \, \rho_\tau(y_i - \hat y_i)}"
        r"{\sum_i w_i \, \rho_\tau(y_i - q_\tau)}",
        range=(-math.inf, 1),
        best=1,
        estimates="quantile",
        use="You want to know how much a quantile regression gains over one fixed quantile.",
        avoid="The level is so extreme that only a handful of rows lie beyond it.",
        pitfalls=(
            "tau must be the level that the model was trained for. At 0.5 it is d2_absolute.",
            "Its baseline comes from the scored rows, so it is proper only as they grow many.",
        ),
        related=("QuantileLoss", "d2_absolute", "weighted_interval_score"),
        aliases=("quantile skill score", "pinball skill score"),
        tags=("quantile regression", "asymmetric", "baseline", "skill"),
        chinese="分位数损失 D² 分数",
        source=KOENKER,
    ),
)
def d2_pinball(kept: StoredRows, *, tau: float = 0.5) -> float:
    return _pinball_skill(kept.rows, tau)
