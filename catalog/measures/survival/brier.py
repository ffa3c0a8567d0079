"""The squared error of probabilities of surviving, with weights that make up for censoring."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lossary.catalog.kinds.rows import Rows
from lossary.catalog.kinds.survival.kaplan_meier import StepCurve
from lossary.catalog.measures.define import Undefined, from_summary
from lossary.catalog.measures.survival.censoring import censoring_of, from_training, uncensored
from lossary.catalog.summaries.base import Recipe, StoredRows, Sum, Terms, sum_of
from lossary.losses.facts import NON_NEGATIVE, About, Floats

_TOO_LATE = "follow-up ends before a time that was asked for"
_GRAF = (
    "Graf, Schmoor, Sauerbrei and Schumacher (1999), Assessment and comparison of prognostic "
    "classification schemes for survival data, Statistics in Medicine 18(17-18)"
)


def _times(given: Any) -> tuple[float, ...]:
    times = np.asarray(given)
    numeric = times.ndim == 1 and len(times) > 1 and times.dtype.kind in "fiu"
    if not (numeric and 0 <= times[0] < times[-1] < math.inf and (times[1:] > times[:-1]).all()):
        raise ValueError(
            f"they must be two or more increasing times, such as [30, 90, 365], not {given!r}."
        )
    return tuple(times.astype(np.float64).tolist())


def _errors(
    rows: Rows, times: Sequence[float], shares: Sequence[float], censoring: StepCurve | None
) -> Floats:
    """Each row's weighted-up squared errors, added over the times in these shares."""
    ends, event = rows.y[:, 0], rows.y[:, 1] == 1
    followed = uncensored(rows, censoring)
    if not followed.before(times[-1]):
        return np.full(len(rows), np.nan)
    observed = event & (ends <= times[-1])
    factors, total = np.zeros((2, len(rows)))
    factors[observed] = 1 / followed.before(ends[observed])
    table = rows.reading.kind.at(rows, times)
    for time, share, surviving in zip(times, shares, table.T, strict=True):
        lasted, chance = ends > time, followed(time)
        if not chance:  # follow-up ends just then, so those who were censored then have lasted
            lasted, chance = lasted | (~event & (ends == time)), followed.before(time)
        total += share * np.where(lasted, (1 - surviving) ** 2 / chance, surviving**2 * factors)
    return total


def _at_one_time(rows: Rows, *, time: float, censoring: StepCurve | None) -> Floats:
    return _errors(rows, [time], [1], censoring)


def _over_times(rows: Rows, *, times: tuple[float, ...], censoring: StepCurve | None) -> Floats:
    widths = np.diff(times, prepend=times[0], append=times[-1])
    trapezoids = (widths[:-1] + widths[1:]) / (2 * (times[-1] - times[0]))
    return _errors(rows, times, trapezoids.tolist(), censoring)


def _recipe(terms: Terms) -> Callable[..., Recipe]:
    """Only where G is given can a row be scored without the others."""
    return lambda **own: Recipe(StoredRows) if own["censoring"] is None else sum_of(terms, **own)


def _mean(summary: StoredRows | Sum, terms: Terms, **params: Any) -> float:
    if isinstance(summary, StoredRows):
        summary = Sum.of(summary.rows, terms, params)
    if math.isnan(summary.mean):
        raise Undefined(_TOO_LATE)
    return summary.mean


@from_summary(
    _recipe(_at_one_time),
    per_row=_at_one_time,
    prediction="survival",
    direction="minimize",
    accepts={"time": NON_NEGATIVE, "censoring": censoring_of},
    undefined=_TOO_LATE,
    from_training=from_training,
    about=About(
        meaning="Survival Brier score: the squared error of the probability of having no event up "
        "to the time t, allowing for censoring.",
        formula=r"\frac{1}{\sum_i w_i} \sum_i w_i \left("
        r" \frac{\delta_i \, [T_i \le t] \, S_i(t)^2}{G(T_i-)}"
        r" + \frac{[T_i > t] \, (1 - S_i(t))^2}{G(t)} \right)",
        range=(0, 1),
        best=0,
        proper=True,
        use="The chance of lasting to one horizon is what will be quoted or acted on.",
        avoid="Censoring depends on the features: it is proper only where censoring is random.",
        pitfalls=(
            "y_pred is the probability of surviving, not that of the event.",
            "A constant 0.5 scores 0.25, but early and late times are easy. Compare it with the "
            "Kaplan-Meier curve, which is a leaderboard's baseline.",
            "G is taken just before each event. scikit-survival takes it at the event, which is "
            "biased where an event and a censoring share a time.",
            "With G from other rows, through censoring= or in evaluate, the weights add up to the "
            "total only on average, so a few rows can score above 1.",
        ),
        related=("integrated_brier", "dynamic_auc", "brier"),
        aliases=("time dependent brier score", "ipcw brier score", "graf score"),
        tags=("survival", "censored", "time to event", "calibration", "horizon"),
        chinese="生存布里尔分数",
        source=_GRAF,
        example="survival_brier(time=4)",
    ),
)
def survival_brier(
    summary: StoredRows | Sum, *, time: float, censoring: StepCurve | None = None
) -> float:
    return _mean(summary, _at_one_time, time=time, censoring=censoring)


@from_summary(
    _recipe(_over_times),
    per_row=_over_times,
    prediction="survival",
    direction="minimize",
    accepts={"times": _times, "censoring": censoring_of},
    undefined=_TOO_LATE,
    from_training=from_training,
    about=About(
        meaning="Integrated Brier score: the mean height of the survival Brier score over a range "
        "of times, joined by straight lines.",
        formula=r"\frac{1}{t_K - t_1} \sum_{k=1}^{K-1} (t_{k+1} - t_k) \,"
        r" \frac{B(t_k) + B(t_{k+1})}{2}",
        range=(0, 1),
        best=0,
        proper=True,
        use="Choosing among models of whole survival curves, by one number.",
        avoid="The times reach so late that few rows are still followed: those few then decide.",
        pitfalls=(
            "y_pred has a column for each of times, in order or named for them.",
            "It is divided by the range of the times, so it compares only over the same times.",
        ),
        related=("survival_brier", "uno_concordance", "concordance"),
        aliases=("ibs", "integrated brier score"),
        tags=("survival", "censored", "time to event", "calibration", "survival curves"),
        chinese="综合布里尔分数",
        source=_GRAF,
        example="integrated_brier(times=[2, 4, 6])",
    ),
)
def integrated_brier(
    summary: StoredRows | Sum, *, times: tuple[float, ...], censoring: StepCurve | None = None
) -> float:
    return _mean(summary, _over_times, times=times, censoring=censoring)
