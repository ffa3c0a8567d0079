"""How often a class is predicted, and how far that and the error rates differ between groups."""

import math
from functools import partial
from typing import Any

import numpy as np

from lossary.catalog.measures.classification.against_rest import (
    ABSENT,
    against_rest,
    from_counts,
    over,
)
from lossary.catalog.measures.define import Incomplete, Undefined, from_summary, ratio
from lossary.catalog.summaries.confusion import Confusion
from lossary.catalog.summaries.group_confusion import GroupConfusion
from lossary.losses.facts import About, Floats

_between_groups = partial(
    from_summary,
    GroupConfusion,
    prediction="label",
    grouping="sensitive",
    binary=True,
    bias="sets the highest group against the lowest, which differ even by chance, so its "
    "interval cannot show that there is a gap; Report.disparity can",
)
_FAIRLEARN = "The user guide of Fairlearn, Common fairness metrics"
_HARDT = f"{_FAIRLEARN}, which credits Hardt, Price and Srebro (2016)"
_CHANCE = (
    "Groups that are treated alike still differ by chance, and more so the more and the smaller "
    "they are. Its interval can show that a gap is small, but not that there is one: for that, "
    "use Report.disparity."
)


def _tables(groups: GroupConfusion) -> Floats:
    if len(groups.tables) < 2:
        raise Undefined("only one group has weight, and there is nothing to compare it with")
    return groups.tables


def _selection_rates(groups: GroupConfusion, positive: int) -> Floats:
    predicted = _tables(groups).sum(axis=1)
    return predicted[:, positive] / predicted.sum(axis=1)  # type: ignore[no-any-return]


def _largest_gap(groups: GroupConfusion, truths: list[int], positive: int) -> float | Incomplete:
    """Among the rows of each of these true classes, in how often `positive` is predicted."""
    tables = _tables(groups)[:, truths]
    rates = over(tables[..., positive], tables.sum(axis=2))
    lacks = np.isnan(rates)
    rest = rates[~lacks.any(axis=1)]
    gap = float(np.ptp(rest, axis=0).max()) if len(rest) > 1 else math.nan
    if not lacks.any():
        return gap
    absent = (groups.classes.labels[truths[at]] for at in np.flatnonzero(lacks.any(axis=0)))
    why = f"no row there is truly {' or '.join(map(repr, absent))}"
    return Incomplete(gap, groups.named(lacks.any(axis=1)), why)


@from_counts(
    direction="none",
    about=About(
        meaning="Selection rate: the share of the rows predicted positive, rightly or not.",
        formula=r"\frac{\sum_i w_i \, [\hat y_i = +]}{\sum_i w_i}",
        range=(0, 1),
        use="Showing how many are hired, lent to or flagged, in each group of a report.",
        avoid="Judging a model: it does not read the truth, so no value is the best.",
        pitfalls=("From probabilities it depends wholly on the threshold.",),
        related=("demographic_parity_difference", "demographic_parity_ratio", "precision"),
        aliases=("predicted positive rate", "acceptance rate"),
        tags=("fairness", "bias", "workload"),
        chinese="选择率",
        source=_FAIRLEARN,
    ),
)
def selection_rate(table: Confusion, *, average: str | None = None) -> Any:
    return against_rest(
        table, average, lambda c: over(c.tp + c.fp, c.tp + c.fp + c.fn + c.tn), ABSENT
    )


@_between_groups(
    direction="minimize",
    about=About(
        meaning="Demographic parity difference: the highest selection rate of a group minus the "
        "lowest.",
        formula=r"\max_g \Pr_w(\hat y = + \mid g) - \min_g \Pr_w(\hat y = + \mid g)",
        range=(0, 1),
        best=0,
        use="A benefit should reach each group equally often, or the recorded truth is itself "
        "biased.",
        avoid="The groups truly differ in how often they are positive: a perfect model then shows "
        "a gap.",
        pitfalls=(_CHANCE, "Selecting nobody scores 0, so read it beside a measure of accuracy."),
        related=("demographic_parity_ratio", "selection_rate", "equalized_odds_difference"),
        aliases=("demographic parity", "statistical parity", "statistical parity difference"),
        tags=("fairness", "bias", "discrimination", "protected groups"),
        chinese="人口均等差异",
        source=_FAIRLEARN,
    ),
)
def demographic_parity_difference(groups: GroupConfusion) -> float:
    return float(np.ptp(_selection_rates(groups, groups.classes.pivot)))


@_between_groups(
    direction="maximize",
    about=About(
        meaning="Demographic parity ratio: the lowest selection rate of a group over the highest.",
        formula=r"\frac{\min_g \Pr_w(\hat y = + \mid g)}{\max_g \Pr_w(\hat y = + \mid g)}",
        range=(0, 1),
        best=1,
        use="Few are selected, so rates of 2% and 1% are a wide gap though a small difference.",
        avoid="Taking 0.8 as proof of fairness: the four-fifths rule is a rule of thumb from US "
        "employment practice.",
        pitfalls=(
            _CHANCE,
            "It changes with the positive class: approvals of 98% and 96% are refusals of 2% and "
            "4%.",
        ),
        related=("demographic_parity_difference", "selection_rate"),
        aliases=("disparate impact", "disparate impact ratio", "adverse impact ratio"),
        tags=("fairness", "bias", "discrimination", "four-fifths rule", "protected groups"),
        chinese="人口均等比率",
        source=_FAIRLEARN,
    ),
)
def demographic_parity_ratio(groups: GroupConfusion) -> float:
    rates = _selection_rates(groups, groups.classes.positive_index())
    return float(ratio(float(rates.min()), float(rates.max()), "no row is predicted positive"))


@_between_groups(
    direction="minimize",
    about=About(
        meaning="Equal opportunity difference: the highest recall of a group minus the lowest.",
        formula=r"\max_g \mathrm{TPR}_g - \min_g \mathrm{TPR}_g",
        range=(0, 1),
        best=0,
        use="Those who deserve a benefit should have the same chance of it in every group.",
        avoid="A false alarm does harm too: equalized_odds_difference counts both errors.",
        pitfalls=(
            _CHANCE,
            "A group without positives makes it undefined. Fairlearn takes that recall as 0, and "
            "so gives a perfect model the worst value.",
        ),
        related=("equalized_odds_difference", "recall", "demographic_parity_difference"),
        aliases=("equal opportunity", "true positive rate difference"),
        tags=("fairness", "bias", "discrimination", "protected groups"),
        chinese="机会均等差异",
        source=_HARDT,
    ),
)
def equal_opportunity_difference(groups: GroupConfusion) -> float | Incomplete:
    positive = groups.classes.positive_index()
    return _largest_gap(groups, [positive], positive)


@_between_groups(
    direction="minimize",
    about=About(
        meaning="Equalized odds difference: the larger of the gaps between groups in the true and "
        "in the false positive rate.",
        formula=r"\max \left( \max_g \mathrm{TPR}_g - \min_g \mathrm{TPR}_g, \; "
        r"\max_g \mathrm{FPR}_g - \min_g \mathrm{FPR}_g \right)",
        range=(0, 1),
        best=0,
        use="Misses and false alarms both do harm, and neither should fall more on one group.",
        avoid="The recorded truth is biased, as arrests can be: equal errors repeat that bias.",
        pitfalls=(
            _CHANCE,
            "A group that lacks either class makes it undefined, and the warning names the group.",
        ),
        related=("equal_opportunity_difference", "recall", "fpr", "demographic_parity_difference"),
        aliases=("equalized odds", "equalised odds"),
        tags=("fairness", "bias", "discrimination", "protected groups"),
        chinese="几率均等差异",
        source=_FAIRLEARN,
    ),
)
def equalized_odds_difference(groups: GroupConfusion) -> float | Incomplete:
    return _largest_gap(groups, [0, 1], groups.classes.pivot)
