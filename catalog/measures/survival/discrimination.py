"""How well predictions tell the rows whose event comes sooner from the others."""

import math

import numpy as np

from lossary.catalog.kinds.rows import Rows
from lossary.catalog.kinds.survival.kaplan_meier import StepCurve
from lossary.catalog.measures.classification.rank_areas import roc_area
from lossary.catalog.measures.define import Undefined, from_summary
from lossary.catalog.measures.survival.censoring import censoring_of, from_training, uncensored
from lossary.catalog.measures.survival.pairs import ordered_pairs
from lossary.catalog.summaries.base import StoredRows
from lossary.catalog.summaries.ranking import steps_of
from lossary.catalog.summaries.sorting import descending
from lossary.losses.facts import NON_NEGATIVE, About, Floats

_PAIRS = r"\left( [r_i > r_j] + \frac{1}{2} [r_i = r_j] \right)"
_ALL_CENSORED = "an event comes after everybody in censoring was censored"


def _by_time(rows: Rows) -> Rows:
    ordered = rows.take(descending(-rows.y[:, 0])[0])
    return ordered.reweighted(ordered.weights)


def _concordance(rows: Rows, factors: Floats, no_pairs: str) -> float:
    """A pair's weight is multiplied by the factor of its earlier row."""
    # Scaled by a power of two, whole weights stay exact and no product overflows.
    weights = np.ldexp(rows.all_weights(), -math.frexp(rows.total)[1])
    event = rows.y[:, 1] == 1
    risks = rows.reading.kind.risks(rows)
    right, wrong, pairs = ordered_pairs(rows.y[:, 0], event, risks, weights * factors, weights)
    if not pairs:
        raise Undefined(no_pairs)
    return min(max((pairs + right - wrong) / (2 * pairs), 0.0), 1.0)


@from_summary(
    StoredRows,
    prediction="risk",
    direction="maximize",
    about=About(
        meaning="Harrell's C-index: of the pairs in which one event is known to come first, the "
        "share where that row has the higher risk.",
        formula=rf"\frac{{\sum_{{i \prec j}} w_i w_j {_PAIRS}}}{{\sum_{{i \prec j}} w_i w_j}}",
        range=(0, 1),
        best=1,
        use="Comparing how well models order the rows of one data set by risk. Chance is 0.5.",
        avoid="Comparing studies with different follow-up, since censoring decides which pairs "
        "count; or the predicted probabilities must be right.",
        pitfalls=(
            'prediction= must say "risk" or "time". scikit-survival reads risks and lifelines '
            "reads times, so one column gives C in one and 1 − C in the other.",
            "An event comes before a censoring at the same time, and two events at one time are "
            "not compared.",
            "Risks tie only when they are equal; scikit-survival ties those within 10⁻⁸.",
        ),
        related=("uno_concordance", "dynamic_auc", "integrated_brier", "auc"),
        aliases=("c index", "concordance index", "harrell's c", "harrell c", "cindex"),
        tags=("survival", "censored", "time to event", "discrimination", "cox"),
        chinese="一致性指数",
        source="Harrell and others (1996), Multivariable prognostic models: issues in developing "
        "models, evaluating assumptions and adequacy, and measuring and reducing errors, "
        "Statistics in Medicine 15(4)",
    ),
)
def concordance(stored: StoredRows) -> float:
    rows = _by_time(stored.rows)
    return _concordance(rows, rows.y[:, 1], "no event is known to come before another row's")


@from_summary(
    StoredRows,
    prediction="risk",
    direction="maximize",
    accepts={"tau": NON_NEGATIVE, "censoring": censoring_of},
    from_training=from_training,
    about=About(
        meaning="Uno's C-index: concordance up to the time tau, with each pair weighted up for "
        "those like it that censoring hid.",
        formula=rf"\frac{{\sum_{{i \prec j}} v_i w_j {_PAIRS}}}{{\sum_{{i \prec j}} v_i w_j}},"
        r" \quad v_i = \frac{w_i \, [T_i \le \tau]}{G(T_i-)^2}",
        range=(0, 1),
        best=1,
        use="Many rows are censored, or the result should not depend on how long a study ran.",
        avoid="Who is censored depends on the features, as when the sickest drop out.",
        pitfalls=(
            "Without tau, the last few events get very large weights. Choose a time at which a "
            "fair share of the rows is still followed.",
            "An event at tau counts, and G is taken just before each event. scikit-survival leaves "
            "that event out and takes G at the event, which is biased where times are tied.",
            "G comes from the scored rows, or from censoring=. evaluate takes it from each "
            "training fold.",
        ),
        related=("concordance", "dynamic_auc", "integrated_brier"),
        aliases=("uno's c", "uno c", "ipcw concordance", "ipcw c index"),
        tags=("survival", "censored", "time to event", "discrimination", "heavy censoring"),
        chinese="Uno一致性指数",
        source="Uno, Cai, Pencina, D'Agostino and Wei (2011), On the C-statistics for evaluating "
        "overall adequacy of risk prediction procedures with censored survival data, Statistics "
        "in Medicine 30(10)",
    ),
)
def uno_concordance(
    stored: StoredRows, *, tau: float | None = None, censoring: StepCurve | None = None
) -> float:
    rows = _by_time(stored.rows)
    time, event = rows.y[:, 0], rows.y[:, 1] == 1
    last = time == time.max()
    leads = event & (~last | (last & ~event).any())  # it has a later row to be compared with
    leads &= tau is None or time <= tau
    chances = uncensored(rows, censoring).before(time[leads])
    if not chances.all():
        raise Undefined(f"{_ALL_CENSORED}; a smaller tau leaves it out")
    factors = np.zeros(len(rows))
    factors[leads] = np.square(chances.min(initial=1) / chances)
    return _concordance(rows, factors, "no event up to tau is known to come before another row's")


@from_summary(
    StoredRows,
    prediction="risk",
    direction="maximize",
    accepts={"time": NON_NEGATIVE, "censoring": censoring_of},
    from_training=from_training,
    about=About(
        meaning="Time-dependent AUC: the chance that a row whose event came by the time t has a "
        "higher risk than one that lasted longer.",
        formula=rf"\frac{{\sum_i \sum_{{j: T_j > t}} v_i w_j {_PAIRS}}}"
        r"{\sum_i v_i \, \sum_{j: T_j > t} w_j}, \quad"
        r" v_i = \frac{w_i \, \delta_i \, [T_i \le t]}{G(T_i-)}",
        range=(0, 1),
        best=1,
        use="The decision has one horizon, such as who will relapse within five years.",
        avoid="Few events have come by that time, or few rows are still followed after it.",
        pitfalls=(
            "It is the cumulative/dynamic form: all events so far against all rows still free of "
            "one. Rows censored earlier count only through G.",
            "Where follow-up ends at exactly t, the rows censored then are those that lasted.",
            "If curves cross, a fixed risk is not the best order at every time. "
            'prediction="survival" reads the probability of surviving to t.',
        ),
        related=("auc", "uno_concordance", "survival_brier"),
        aliases=("time dependent auc", "cumulative dynamic auc", "td auc"),
        tags=("survival", "censored", "time to event", "discrimination", "horizon"),
        chinese="时间依赖AUC",
        source="Uno, Cai, Tian and Wei (2007), Evaluating prediction rules for t-year survivors "
        "with censored regression models, Journal of the American Statistical Association 102",
        example="dynamic_auc(time=4)",
    ),
)
def dynamic_auc(stored: StoredRows, *, time: float, censoring: StepCurve | None = None) -> float:
    rows = stored.rows
    ends, event = rows.y[:, 0], rows.y[:, 1] == 1
    cases, controls = event & (ends <= time), ends > time
    if not controls.any():
        controls = ~event & (ends == time)
    if not (cases.any() and controls.any()):
        raise Undefined(f"no {'row lasts beyond' if cases.any() else 'event comes by'} that time")
    chances = uncensored(rows, censoring).before(ends[cases])
    if not chances.all():
        raise Undefined(_ALL_CENSORED)
    weights, known = rows.all_weights() / rows.total, cases | controls
    weights[cases] /= chances
    risks = rows.reading.kind.risks(rows, (time,))
    return roc_area(steps_of(risks[known], cases[known], weights[known]))
