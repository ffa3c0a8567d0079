"""How closely predictions move with a numeric target."""

from typing import Any

import numpy as np

from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.define import Undefined, from_summary
from lossary.catalog.measures.regression.errors import squared_errors
from lossary.catalog.measures.regression.explained import spread
from lossary.catalog.summaries.base import Moments, StoredRows, Sum, sum_of
from lossary.catalog.summaries.quantiles import weighted_ranks
from lossary.losses.facts import About, Floats
from lossary.losses.sources import YARDSTICK

_ONE_CONSTANT = "y_true and y_pred are one and the same constant"


def _correlation(moments: Moments) -> Any:
    truth, predicted = (
        spread(moments.variances[0]),
        spread(moments.variances[1], "y_pred is constant"),
    )
    # The product of the two could overflow, and that of their roots is inexact where they agree.
    size = np.where(truth == predicted, truth, np.sqrt(truth) * np.sqrt(predicted))
    return np.clip(moments.covariance / size, -1, 1)


@from_summary(
    Moments,
    prediction="point",
    direction="maximize",
    vectorised=True,
    about=About(
        meaning="Pearson's correlation: how near truth and prediction lie to some straight line.",
        formula=r"\frac{\sum_i w_i \, (y_i - \bar y)(\hat y_i - \bar{\hat y})}"
        r"{\sqrt{\sum_i w_i \, (y_i - \bar y)^2} \, "
        r"\sqrt{\sum_i w_i \, (\hat y_i - \bar{\hat y})^2}}",
        range=(-1, 1),
        best=1,
        use="The prediction is a signal on a scale of its own, to be calibrated linearly later.",
        avoid="The values will be used as they are: 10·y + 5 scores a perfect 1.",
        pitfalls=(
            "One extreme row can make it or break it.",
            "It has no value for a constant prediction, such as a baseline model's.",
        ),
        related=("spearman", "ccc", "r2"),
        aliases=("pearson correlation", "pearson r", "correlation", "correlation coefficient"),
        tags=("correlation", "linear association", "scale-free"),
        chinese="皮尔逊相关系数",
        source="The manual of SciPy, scipy.stats.pearsonr",
    ),
)
def pearson(moments: Moments) -> Any:
    return _correlation(moments)


@from_summary(
    StoredRows,
    prediction="point",
    direction="maximize",
    about=About(
        meaning="Spearman's correlation: how well predictions put the targets in order.",
        formula=r"\operatorname{corr}_w(R(y), R(\hat y)), \quad "
        r"R(x)_i = \sum_{j \,:\, x_j < x_i} w_j + \frac{1}{2} \sum_{j \,:\, x_j = x_i} w_j",
        range=(-1, 1),
        best=1,
        use="Only the order matters, as in choosing which candidates to try first.",
        avoid="The size of an error matters, or only the top of the list does.",
        pitfalls=(
            "Weights enter the ranks too, as repeated rows would. Weighting the correlation of "
            "unweighted ranks gives another number.",
            "Tied values share their middle rank, so ties in one column alone keep it below 1.",
        ),
        related=("pearson", "auc"),
        aliases=("spearman correlation", "spearman rho", "rank correlation"),
        tags=("correlation", "ranking", "monotonic", "robust", "outliers", "ordinal"),
        chinese="斯皮尔曼等级相关系数",
        source="Spearman (1904), The proof and measurement of association between two things, "
        "American Journal of Psychology 15(1)",
    ),
)
def spearman(kept: StoredRows) -> Any:
    rows = kept.rows
    truth, predicted = (weighted_ranks(each, rows.weights) for each in (rows.y, rows.pred))
    ranks = Rows(truth, predicted, None, rows.reading).reweighted(rows.weights)
    return _correlation(Moments.of(ranks))


@from_summary(
    Moments,
    prediction="point",
    direction="maximize",
    vectorised=True,
    about=About(
        meaning="Lin's concordance correlation: how near truth and prediction lie to ŷ = y.",
        formula=r"\frac{2 \operatorname{cov}_w(y, \hat y)}{\operatorname{var}_w y + "
        r"\operatorname{var}_w \hat y + (\bar{\hat y} - \bar y)^2}",
        range=(-1, 1),
        best=1,
        use="Two instruments or methods should agree in level and in scale, not just correlate.",
        avoid="You want expected values: it rewards stretching them to the spread of the truth.",
        pitfalls=(
            "Variances divide by the total weight. Dividing by n − 1 gives a slightly other value.",
            "It is unrelated to the concordance index of survival analysis.",
        ),
        related=("pearson", "willmott_d", "bias", "kappa"),
        aliases=("concordance correlation coefficient", "lin concordance"),
        tags=("agreement", "correlation", "method comparison", "reproducibility"),
        chinese="一致性相关系数",
        source="Lin (1989), A concordance correlation coefficient to evaluate reproducibility, "
        "Biometrics 45(1), 255–268",
    ),
)
def ccc(moments: Moments) -> Any:
    truth, predicted, _ = moments.variances
    shift = moments.means[2]
    size = spread(truth + predicted + shift * shift, _ONE_CONSTANT)
    return np.clip(2 * moments.covariance / size, -1, 1)


@from_summary(
    StoredRows,
    prediction="point",
    direction="maximize",
    about=About(
        meaning="Willmott's index of agreement: 1 minus the squared error over the most it could "
        "be at these distances from the mean.",
        formula=r"1 - \frac{\sum_i w_i \, (\hat y_i - y_i)^2}"
        r"{\sum_i w_i \, (|\hat y_i - \bar y| + |y_i - \bar y|)^2}",
        range=(0, 1),
        best=1,
        use="You compare with studies in climate, crop or water modelling that report it.",
        avoid="You need a clear zero for no skill: unrelated predictions score around 0.4.",
        pitfalls=(
            "Predictions enter the divisor, so exaggerated ones can beat the true expected values.",
            "This is the index of 1981, with squares, not a later one with absolute errors.",
        ),
        related=("r2", "ccc", "rms"),
        aliases=("index of agreement", "willmott index"),
        tags=("agreement", "hydrology", "climate", "bounded"),
        chinese="威尔莫特一致性指数",
        source="Willmott (1981), On the validation of models, Physical Geography 2(2), 184–194",
    ),
)
def willmott_d(kept: StoredRows) -> float:
    rows = kept.rows
    with np.errstate(all="ignore"):
        origin, offset, deviations = rows.centred(rows.y)
        reach = np.abs(rows.pred - origin - offset) + np.abs(deviations)
        potential = spread(rows.mean(reach * reach), _ONE_CONSTANT)
        return max(1 - rows.mean(squared_errors(rows)) / potential, 0.0)


def _excess(rows: Rows, *, sign: int) -> Floats:
    misses: Floats = sign * (rows.pred - rows.y)
    return np.maximum(misses, 0)


def _on_side(rows: Rows, *, over: bool) -> Floats:
    return np.where(rows.pred > rows.y, float(over), float(not over))


@from_summary(
    Moments,
    sum_of(_excess, sign=1),
    sum_of(_on_side, over=True),
    sum_of(_excess, sign=-1),
    sum_of(_on_side, over=False),
    prediction="point",
    direction="maximize",
    about=About(
        meaning="Index of ideality of correlation: pearson, scaled down by how much the misses "
        "above the truth and those below it differ in size.",
        formula=r"r \, \frac{\min(A, B)}{\max(A, B)}",
        range=(-1, 1),
        best=1,
        use="You compare with studies of chemical structure and activity (QSAR) that report it.",
        avoid="Errors are skewed by nature, so that even the best model misses unevenly.",
        pitfalls=(
            "It is blind to how large the misses are, and to how many lie on each side.",
            "An exact prediction counts among those below. With all misses on one side it is "
            "undefined.",
        ),
        related=("pearson", "ccc", "mae", "bias"),
        aliases=("index of ideality of correlation",),
        tags=("qsar", "chemistry", "correlation"),
        chinese="相关理想性指数",
        source=f"{YARDSTICK}, after Toropova and Toropov (2017)",
    ),
)
def iic(moments: Moments, excess: Sum, over: Sum, shortfall: Sum, under: Sum) -> float:
    correlation: float = _correlation(moments)
    if not excess.mean and not shortfall.mean:
        return correlation
    if not over.mean or not under.mean:
        raise Undefined("all predictions lie on one side of the truth")
    sizes = excess.mean / over.mean, shortfall.mean / under.mean
    return correlation * min(sizes) / max(sizes)
