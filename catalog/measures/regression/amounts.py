"""Measures of predicted rates and amounts, such as claims, with exposure as the weight."""

import numpy as np

from lossary.adapters.columns.weights import weighted_sum
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.define import from_summary, ratio
from lossary.catalog.measures.regression.explained import spread
from lossary.catalog.summaries.base import StoredRows, Sum, sum_of
from lossary.catalog.summaries.sorting import descending
from lossary.losses.facts import About, Floats
from lossary.losses.sources import YARDSTICK


def truths(rows: Rows) -> Floats:
    return rows.y


def _predictions(rows: Rows) -> Floats:
    return rows.pred


def by_distinct(scores: Floats, *columns: Floats) -> list[Floats]:
    """The distinct scores from the highest down, and the total of each column at each of them."""
    order, ranked = descending(scores)
    starts = np.flatnonzero(np.append(True, ranked[1:] != ranked[:-1]))
    return [ranked[starts], *(np.add.reduceat(each[order], starts) for each in columns)]


def _concentration(scores: Floats, shares: Floats, excess: Floats) -> float:
    """Σ excess · (share of weight with a lower score, plus half that with the same)."""
    _, shares, excess = by_distinct(scores, shares, excess)
    running = shares.cumsum()
    return weighted_sum(excess, running[-1] / 2 - (running - shares / 2))


def gini_ratio(rows: Rows) -> float:
    with np.errstate(all="ignore"):
        shares = rows.all_weights() / rows.total
        excess = shares * rows.centred(rows.y)[2]
        best = spread(_concentration(rows.y, shares, excess))
        return min(max(_concentration(rows.pred, shares, excess) / best, -1.0), 1.0)


@from_summary(
    StoredRows,
    prediction="point",
    direction="maximize",
    about=About(
        meaning="Normalized Gini index: how well predictions put rates or amounts in order, as the "
        "area at their Lorenz curve over that of a perfect order.",
        formula=r"\frac{\operatorname{cov}_w(y, R(\hat y))}{\operatorname{cov}_w(y, R(y))}",
        range=(-1, 1),
        best=1,
        use="A pricing model should tell costly risks from cheap ones. Chance is 0.",
        avoid="The level must be right too: it sees only the order. Use a deviance to choose.",
        pitfalls=(
            "With exposure as the weight, y_true is a rate: the amount divided by the exposure.",
            "Tied predictions count as the mean over their orders, so a constant scores 0. Code "
            "that sorts the rows gives a number that depends on how they came.",
            "Claims are mostly chance, so even the true rates score far below 1.",
            "On a 0/1 target it is gini.",
        ),
        related=("gini", "actual_to_expected", "spearman", "tweedie_deviance"),
        aliases=("normalised gini", "normalized gini coefficient", "normalized gini index"),
        tags=("insurance", "pricing", "claims", "exposure", "lorenz curve", "risk ordering"),
        chinese="归一化基尼系数",
        source=YARDSTICK,
    ),
)
def normalized_gini(kept: StoredRows) -> float:
    return gini_ratio(kept.rows)


@from_summary(
    sum_of(truths),
    sum_of(_predictions),
    prediction="point",
    direction="none",
    propagates_nan=True,
    vectorised=True,
    about=About(
        meaning="Actual to expected: the observed total over the predicted total. Above 1, the "
        "predictions add up to too little.",
        formula=r"\frac{\sum_i w_i \, y_i}{\sum_i w_i \, \hat y_i}",
        best=1,
        estimates="mean",
        use="You check that predicted claims, deaths or sales balance, overall and in each group.",
        avoid="To choose a model: any constant can be scaled to reach 1.",
        pitfalls=(
            "With exposure as the weight, both columns are rates. Amounts with that weight would "
            "count the exposure twice.",
            "It is a ratio of totals, not a mean of ratios, so rows of 0 do no harm.",
        ),
        related=("bias", "normalized_gini", "poisson_deviance", "mpe"),
        aliases=("a/e ratio", "actual over expected", "observed to expected", "o/e ratio"),
        tags=("insurance", "exposure", "balance", "experience study", "mortality"),
        chinese="实际与预期之比",
        source="The manual of actxps, Experience summaries",
    ),
)
def actual_to_expected(actual: Sum, expected: Sum) -> float:
    # Adding 0 times itself turns an infinite divisor into NaN.
    return ratio(actual.mean, expected.mean + 0 * expected.mean, "y_pred adds up to 0")
