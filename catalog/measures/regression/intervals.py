"""Measures of predicted intervals and quantiles."""

import math
from typing import Any

import numpy as np

from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.define import from_terms
from lossary.catalog.measures.regression.explained import pinball
from lossary.losses.errors import Y_PRED, InputError
from lossary.losses.facts import About, Domain, Floats
from lossary.losses.sources import GNEITING


def _levels(given: Any) -> tuple[float, ...]:
    levels = np.atleast_1d(given)
    numeric = levels.ndim == 1 and levels.size and levels.dtype.kind == "f"
    if not (numeric and (np.diff(levels, prepend=0, append=1) > 0).all()):
        raise ValueError(
            "they must be increasing quantile levels between 0 and 1, such as [0.1, 0.5, 0.9], "
            f"not {given!r}."
        )
    return tuple(levels.tolist())


@from_terms(
    prediction="interval",
    direction="none",
    about=About(
        meaning="The share of targets that lie within their predicted interval, ends included.",
        formula=r"\frac{\sum_i w_i \, [l_i \le y_i \le u_i]}{\sum_i w_i}",
        range=(0, 1),
        use="You want to check that 90% intervals hold about 90% of the outcomes.",
        avoid="To rank models: an interval that is wide enough covers everything.",
        pitfalls=(
            "The aim is the intervals' own level, not 1.",
            "It can be right overall and wrong in every group. Check it by group too.",
        ),
        related=("interval_score", "weighted_interval_score"),
        aliases=("interval coverage", "picp", "prediction interval coverage probability"),
        tags=("prediction intervals", "uncertainty", "calibration", "conformal", "forecasting"),
        chinese="区间覆盖率",
        source="The manual of scoringutils, interval_coverage",
    ),
)
def coverage(rows: Rows) -> Floats:
    return ((rows.pred[:, 0] <= rows.y) & (rows.y <= rows.pred[:, 1])).astype(np.float64)


@from_terms(
    prediction="interval",
    direction="minimize",
    accepts={"alpha": Domain(0, 1, open_low=True)},
    about=About(
        meaning="The width of a central 1 − α interval, plus 2/α times any distance outside it.",
        formula=r"\frac{1}{\sum_i w_i} \sum_i w_i \left( u_i - l_i "
        r"+ \frac{2}{\alpha} \max(l_i - y_i, \, y_i - u_i, \, 0) \right)",
        range=(0, math.inf),
        best=0,
        estimates="quantile",
        proper=True,
        use="Intervals of one level are to be ranked on being both narrow and right.",
        avoid="The intervals are not central, such as one-sided or shortest intervals.",
        pitfalls=(
            "alpha is the share meant to fall outside: 0.1 for a 90% interval, not 0.9.",
            "Some packages multiply it by α/2, as weighted_interval_score does.",
        ),
        related=("coverage", "weighted_interval_score", "QuantileLoss"),
        aliases=("winkler score", "mean interval score"),
        tags=("prediction intervals", "uncertainty", "sharpness", "conformal", "forecasting"),
        chinese="区间评分",
        source=GNEITING,
        example="interval_score(alpha=0.2)",
    ),
)
def interval_score(rows: Rows, *, alpha: float) -> Floats:
    lower, upper = rows.pred.T
    outside = np.maximum(np.maximum(lower - rows.y, rows.y - upper), 0)
    return upper - lower + 2 * outside / alpha  # type: ignore[no-any-return]


@from_terms(
    prediction="quantiles",
    direction="minimize",
    accepts={"levels": _levels},
    about=About(
        meaning="The error of a forecast given as K quantiles: twice their mean pinball loss ρ.",
        formula=r"\frac{1}{\sum_i w_i} \sum_i w_i \, "
        r"\frac{2}{K} \sum_{k=1}^{K} \rho_{\tau_k}(y_i - q_{ik})",
        range=(0, math.inf),
        best=0,
        estimates="quantile",
        proper=True,
        use="A whole predictive distribution is to be scored in the target's units, like a mae.",
        avoid="The forecasts give different levels, or series of very different sizes are pooled.",
        pitfalls=(
            "levels are the quantile levels of y_pred's columns, in order, not interval widths. "
            "A median with an 80% interval is [0.1, 0.5, 0.9].",
            "With the median and symmetric pairs it is the usual sum of interval scores, each "
            "times α/2, and half the median's absolute error, divided by the number of intervals "
            "plus ½. With many evenly spaced levels it nears the CRPS.",
            "Quantiles that cross are scored as they stand, not sorted.",
        ),
        related=("interval_score", "QuantileLoss", "coverage", "mae"),
        aliases=("wis", "multi-quantile score"),
        tags=("probabilistic forecasting", "quantiles", "uncertainty", "epidemics", "crps"),
        chinese="加权区间评分",
        source="Bracher, Ray, Gneiting and Reich (2021), Evaluating epidemic forecasts in an "
        "interval format, PLOS Computational Biology 17(2), e1008618",
        example="weighted_interval_score(levels=[0.1, 0.5, 0.9])",
    ),
)
def weighted_interval_score(rows: Rows, *, levels: tuple[float, ...]) -> Floats:
    if rows.pred.shape[1] != len(levels):
        raise InputError(
            f"weighted_interval_score has {len(levels)} levels, but ",
            Y_PRED,
            f" has {rows.pred.shape[1]} columns. Give the quantile level of each column.",
        )
    total = np.zeros(len(rows))
    for level, quantiles in zip(levels, rows.pred.T, strict=True):
        total += pinball(quantiles - rows.y, level)
    total *= 2 / len(levels)
    return total
