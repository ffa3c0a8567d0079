"""Rank measures that read one point of a curve."""

import math

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.catalog.measures.classification.rank_areas import (
    below,
    class_weights,
    either_class,
    from_ranks,
    positive_weight,
    precisions_in,
)
from lossary.catalog.measures.define import Undefined
from lossary.catalog.summaries.ranking import Ranking, Window
from lossary.losses.facts import UNIT, About, Domain, Floats


def _reaches(part: Floats, rest: Floats, share: float) -> Array:
    """Whether part / (part + rest) ≥ share, even if the sums of weights have been rounded."""
    return part * ((1 - share) * (1 + 1e-10)) >= rest * share


@from_ranks(
    about=About(
        meaning="Kolmogorov-Smirnov statistic: the widest gap between the two classes' "
        "distributions of scores.",
        formula=r"\max_t \left| \frac{\sum_{i: y_i = +} w_i [s_i \ge t]}{\sum_{i: y_i = +} w_i}"
        r" - \frac{\sum_{i: y_i = -} w_i [s_i \ge t]}{\sum_{i: y_i = -} w_i} \right|",
        range=(0, 1),
        best=1,
        proper=False,
        use="Reporting how well a scorecard separates good from bad at its best cut-off.",
        avoid="The cut-off in use lies elsewhere: the rest of the ranking does not count.",
        pitfalls=(
            "The gap has no sign, so scores that run backwards do just as well. Check auc too.",
            "It is a maximum, so random scores get well above 0 on few rows.",
        ),
        related=("youden_j", "auc", "gini"),
        aliases=("kolmogorov smirnov", "ks statistic"),
        tags=("ranking", "credit scoring", "discrimination"),
        chinese="KS统计量",
        source="The manual of H2O, h2o.kolmogorov_smirnov",
    ),
)
def ks(ranking: Ranking) -> float:
    def widest(window: Window) -> float:
        class_weights(window)
        found, wrong = window.found(), window.wrong()
        found /= found[-1] + window.below[0]
        wrong /= wrong[-1] + window.below[1]
        return float(np.abs(found - wrong).max())

    return either_class(ranking, lambda position: max(ranking.scan(widest, position)))


@from_ranks(
    accepts={"recall": UNIT},
    about=About(
        meaning="Precision at a recall: the best precision among the thresholds that find at "
        "least that share of the positives.",
        formula=r"\max \{ \mathrm{precision}_w(t) : \mathrm{recall}_w(t) \ge r \}",
        range=(0, 1),
        best=1,
        proper=False,
        use="A rule fixes how many positives must be caught, and you want the fewest false alarms.",
        avoid="The required recall is near 1 and positives are few: the worst one decides.",
        pitfalls=(
            "The threshold is chosen on the scored rows, so on new rows it will do a little worse.",
        ),
        related=("recall_at_precision", "average_precision", "precision"),
        tags=("imbalanced", "ranking", "threshold", "screening"),
        chinese="给定召回率下的精确率",
        source="The manual of Keras, PrecisionAtRecall",
        example="precision_at_recall(recall=0.8)",
    ),
)
def precision_at_recall(ranking: Ranking, *, recall: float) -> float:
    def best(window: Window) -> float:
        positive_weight(window)
        missed = below(window.steps.positives) + window.below[0]
        return float(precisions_in(window)[_reaches(window.found(), missed, recall)].max(initial=0))

    return max(ranking.scan(best, ranking.classes.positive_index()))


@from_ranks(
    accepts={"precision": UNIT},
    about=About(
        meaning="Recall at a precision: the most positives that can be found by a threshold whose "
        "alarms are right at least that often.",
        formula=r"\max \{ \mathrm{recall}_w(t) : \mathrm{precision}_w(t) \ge q \}",
        range=(0, 1),
        best=1,
        proper=False,
        use="Decisions are automated only at a promised precision, and you want the most of them.",
        avoid="Precision hovers near the target along the curve: one row can make the value jump.",
        pitfalls=(
            "If no threshold reaches the precision it is undefined, where Keras gives 0. "
            "Pass undefined=0 to count that as finding nothing.",
        ),
        related=("precision_at_recall", "average_precision", "recall", "partial_auc"),
        tags=("imbalanced", "ranking", "threshold", "false alarms"),
        chinese="给定精确率下的召回率",
        source="The manual of Keras, RecallAtPrecision",
        example="recall_at_precision(precision=0.5)",
    ),
)
def recall_at_precision(ranking: Ranking, *, precision: float) -> float:
    def best(window: Window) -> float:
        positive_weight(window)
        found = window.found()
        enough = _reaches(found, window.wrong(), precision)
        return float(found[enough].max(initial=-math.inf) / (found[-1] + window.below[0]))

    if (recall := max(ranking.scan(best, ranking.classes.positive_index()))) < 0:
        raise Undefined(f"no threshold reaches a precision of {precision:g}")
    return recall


@from_ranks(
    accepts={"fraction": Domain(0, 1, open_low=True)},
    about=About(
        meaning="Lift: how many times more common positives are in the top fraction of the "
        "scores than in all the rows.",
        formula=r"\frac{\sum_{i \in T} w_i \, [y_i = +]}{f \sum_i w_i \, [y_i = +]}, \quad"
        r" T = \text{the highest scores, with } \sum_{i \in T} w_i = f \sum_i w_i",
        range=(0, math.inf),
        proper=False,
        use="A budget fixes how many cases can be contacted or inspected. Chance is 1.",
        avoid="Comparing data sets of different prevalence, whose inverse caps it.",
        pitfalls=(
            "The fraction is of the weight, and rows tied at the cut are counted in proportion.",
            "It is at most 1 / fraction. Times the fraction, it is the share of positives found.",
        ),
        related=("precision", "average_precision", "gini"),
        aliases=("top decile lift", "enrichment factor"),
        tags=("ranking", "marketing", "imbalanced", "budget"),
        chinese="提升度",
        source="The manual of yardstick, lift_curve",
    ),
)
def lift(ranking: Ranking, *, fraction: float = 0.1) -> float:
    def found(window: Window) -> float:
        steps, positives = window.steps, positive_weight(window)
        sizes = steps.positives + steps.negatives
        edges = np.append(sum(window.above), sizes).cumsum()
        inside = np.clip(fraction * (edges[-1] + sum(window.below)) - edges[:-1], 0, sizes)
        return float((inside / sizes) @ steps.positives) / positives

    return min(sum(ranking.scan(found, ranking.classes.positive_index())), 1.0) / fraction
