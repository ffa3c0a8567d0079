"""Pictures of what a measure responds to, made by scoring small made-up predictions."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from lossary.catalog.lookup.entry import Entry
from lossary.catalog.measures.measure import Measure
from lossary.catalog.score import score
from lossary.evaluation.curves.functions import pr_curve, roc_curve
from lossary.losses.facts import Floats
from lossary.reference.charts import Area, Chart, Line, chart

_CELLS = {"TP": (1, 1, 30), "FN": (1, 0, 10), "FP": (0, 1, 20), "TN": (0, 0, 140)}
_TRUE, _PREDICTED, _COUNTS = np.array([*_CELLS.values()]).T
_SKEWED = np.array([2.0, 3, 4, 5, 6, 8, 10, 16, 27])
_MISSES = np.array([0.5, -0.5, 1, -1, 0.5, -1, 0, 1.5, -1])
_MOVED = 6
_SHARES = np.linspace(0.02, 0.98, 49)
_ROC_AREAS = ("auc", "gini", "partial_auc")
_ALONG_CURVE = ("max_fpr", "recall", "fraction")
_ON_PR_CURVE = ("average_precision", "precision_at_recall", "recall_at_precision")


class Cell(NamedTuple):
    """A cell of a two-class confusion table, and what one more row in it does to a measure."""

    name: str
    rows: int
    change: float
    effect: str


def cells(entry: Entry, measure: Measure) -> tuple[float, list[Cell]]:
    """The measure on one confusion table, and the table's cells."""
    value = _scored(measure, _TRUE, _PREDICTED, _COUNTS)
    sign = {"maximize": 1, "minimize": -1}.get(entry.direction or "", 0)
    found = []
    for name, count, extra in zip(_CELLS, _COUNTS.tolist(), np.eye(4), strict=True):
        change = _scored(measure, _TRUE, _PREDICTED, _COUNTS + extra) - value
        effect = "better" if sign * change > 0 else "worse" if sign else "used"
        found.append(Cell(name, count, change, effect if abs(change) > 1e-12 else "unused"))
    return value, found


def measure_charts(entry: Entry, measure: Measure) -> list[Chart]:
    draw = _BY_NAME.get(entry.name) or _BY_PREDICTION.get(entry.prediction or "")
    charts = draw(entry, measure) if draw else []
    return [
        replace(each, caption=f"{each.caption} That makes no difference to {entry.name}.")
        if each.lines[0].flat
        else each
        for each in charts
        if np.isfinite(each.lines[0].shown).any()
    ]


def _scored(measure: Measure, y: Any, pred: Any, weights: Any = None, **options: Any) -> float:
    return float(score(measure, y, pred, weights=weights, undefined=math.nan, **options))


def _line(label: str, at: Callable[[float], float], xs: Iterable[float], style: str = "c0") -> Line:
    return Line(label, [np.array([at(x) for x in xs], np.float64)], style=style)


def _of_numbers(entry: Entry, measure: Measure) -> list[Chart]:
    name, truth, xs = entry.name, _SKEWED[_MOVED], np.linspace(1, 30, 59)
    others = np.arange(len(_SKEWED)) != _MOVED
    if entry.per_observation:
        line = _line(name, lambda x: _scored(measure, [truth], [x]), xs)
        caption = "The score of one row whose truth is 10, as its prediction moves."
    else:
        near = _SKEWED + _MISSES
        line = _line(name, lambda x: _scored(measure, _SKEWED, np.where(others, near, x)), xs)
        caption = "Eight predictions stay close to their truths, while the ninth moves."
    one_row = chart(xs, [line], "prediction for one row", name, caption, {"truth": truth})
    if entry.estimates or entry.direction == "minimize":
        xs = np.linspace(2, 16, 57)
        line = _line(name, lambda x: _scored(measure, _SKEWED, np.full_like(_SKEWED, x)), xs)
        marks = {"median": float(np.median(_SKEWED)), "mean": float(_SKEWED.mean())}
        caption = "One constant is predicted for the skewed truths 2, 3, 4, 5, 6, 8, 10, 16, 27."
        return [one_row, chart(xs, [line], "constant prediction", name, caption, marks)]
    xs = np.linspace(0.25, 2, 71)
    line = _line(name, lambda x: _scored(measure, _SKEWED, x * (_SKEWED + _MISSES)), xs)
    caption = "Nine good predictions are all multiplied by one factor."
    return [one_row, chart(xs, [line], "factor", name, caption, {"unchanged": 1})]


def _of_labels(entry: Entry, measure: Measure) -> list[Chart]:
    def classifier(found: float, alarms: float) -> Callable[[float], float]:
        rates = np.array([found, 1 - found, alarms, 1 - alarms])
        return lambda share: _scored(
            measure, _TRUE, _PREDICTED, 200 * rates * np.where(_TRUE, share, 1 - share)
        )

    lines = [
        _line("this classifier", classifier(0.75, 0.125), _SHARES),
        _line("a coin toss", classifier(0.5, 0.5), _SHARES, "guide"),
    ]
    caption = (
        "The same classifier (it finds 75% of the positives and flags 12.5% of the negatives), "
        "as the balance of the 200 rows changes."
    )
    return [_by_balance(entry, lines, caption, {"the table": 0.2})]


def _by_balance(entry: Entry, lines: list[Line], caption: str, marks: dict[str, float]) -> Chart:
    ends = [end for end in entry.range if 0 <= end <= 1]
    return chart(_SHARES, lines, "share of positive rows", entry.name, caption, marks, ends)


def _of_probabilities(entry: Entry, measure: Measure) -> list[Chart]:
    name, xs, axis = entry.name, _SHARES, "predicted probability of the event"
    line = _line(name, lambda p: _scored(measure, [1, 0], [p, p], [0.7, 0.3]), xs)
    caption = "One probability is predicted for all rows, and the event happens in 70% of them."
    expected = chart(xs, [line], axis, name, caption, {"honest": 0.7})
    if not entry.per_observation:
        return [expected]
    lines = [
        _line("it happens", lambda p: _scored(measure, [1], [p]), xs),
        _line("it does not", lambda p: _scored(measure, [0], [p]), xs, "c1"),
    ]
    return [chart(xs, lines, axis, name, "The score of one row, by its outcome."), expected]


def _of_scores(entry: Entry, measure: Measure) -> list[Chart]:
    bell = np.array([NormalDist().inv_cdf((i + 0.5) / 60) for i in range(60)])
    y, scores = np.repeat([1, 0], len(bell)), np.concatenate([bell + 1.4, bell])

    def weights(share: float) -> Floats:
        return np.where(y, share, 1 - share)

    value = _scored(measure, y, scores, weights(0.2))
    here = f"Here {entry.spec} is {value:.3g}."
    if entry.name in _ON_PR_CURVE:
        xs, heights, _ = pr_curve(y, scores, weights=weights(0.2))
        area = entry.name == "average_precision"
        titles, chance = ("recall", "precision"), np.full(len(xs), 0.2)
        caption = f"The precision-recall curve of a model, with 20% positive rows. {here}"
    elif entry.name == "lift":
        xs, area, titles = _SHARES, False, ("fraction of the rows taken", "lift")
        heights = np.array([_scored(measure(fraction=x), y, scores, weights(0.2)) for x in xs])
        chance = np.ones(len(xs))
        caption = f"The rows are taken from the highest score down; 20% are positive. {here}"
    else:
        xs, heights, _ = roc_curve(y, scores)
        area = entry.name in _ROC_AREAS
        titles, chance = ("false positive rate", "true positive rate"), xs
        caption = f"The ROC curve of a model, traced by lowering its threshold. {here}"
    lines = [Line("this model", [heights]), Line("random scores", [chance], style="guide")]
    shade = None
    if area:
        inside = xs <= measure.params.get("max_fpr", 1) + 1e-9
        above = xs if entry.name == "gini" else 0 * xs
        shade = Area(np.where(inside, heights, np.nan), above)
    marks = {key: at for key, at in measure.params.items() if key in _ALONG_CURVE}
    if entry.name == "ks":
        marks = {"widest gap": float(xs[np.argmax(heights - xs)])}
    if entry.name == "recall_at_precision":
        marks = {"recall reached": value}
    curve = replace(chart(xs, lines, *titles, caption, marks, include=[0, 1]), area=shade)
    lines = [
        _line("this model", lambda share: _scored(measure, y, scores, weights(share)), _SHARES),
        _line(
            "equal scores", lambda s: _scored(measure, y, 0 * scores, weights(s)), _SHARES, "guide"
        ),
    ]
    return [curve, _by_balance(entry, lines, "The same scores, as the class balance changes.", {})]


def _of_ranges(entry: Entry, measure: Measure) -> list[Chart]:
    xs, ends = np.linspace(4, 16, 481), {"lower": 8.0, "upper": 12.0}
    pred = [np.linspace(8, 12, len(measure.params.get("levels", ends)))]
    line = _line(entry.name, lambda truth: _scored(measure, [truth], pred), xs)
    caption = "The score of one prediction that spans 8 to 12, by where the truth falls."
    return [chart(xs, [line], "truth", entry.name, caption, ends, include=[0])]


def _of_rivals(entry: Entry, measure: Measure) -> list[Chart]:
    xs, rivals = np.linspace(-2, 4, 481), {"rival 3": 0.0, "rival 2": 1.0, "rival 1": 2.0}
    options = {"classes": range(4), "prediction": "score"}
    line = _line(
        entry.name, lambda s: _scored(measure, [0], [[s, *rivals.values()]], **options), xs
    )
    caption = "One row of four classes. Three wrong classes have the scores 0, 1 and 2."
    return [chart(xs, [line], "score of the true class", entry.name, caption, rivals)]


def _of_grades(entry: Entry, measure: Measure) -> list[Chart]:
    def missing_by(grades: int) -> Callable[[float], float]:
        right, wrong = np.eye(4)[[0, grades]]
        return lambda p: _scored(measure, [0], [p * wrong + (1 - p) * right], classes=range(4))

    lines = [_line(f"{by} away", missing_by(by), _SHARES, f"c{by - 1}") for by in (1, 2, 3)]
    caption = "One row of four ordered classes: a wrong class costs more the further away it is."
    near = chart(_SHARES, lines, "probability given to one wrong class", "score", caption)
    return [near, _of_probabilities(entry, measure)[-1]]


_Draw = Callable[[Entry, Measure], list[Chart]]
_BY_PREDICTION: dict[str, _Draw] = {
    "point": _of_numbers,
    "label": _of_labels,
    "probability": _of_probabilities,
    "score": _of_scores,
    "interval": _of_ranges,
    "quantiles": _of_ranges,
}
_BY_NAME: dict[str, _Draw] = {
    "top_k_accuracy": _of_rivals,
    "multiclass_hinge": _of_rivals,
    "ranked_probability_score": _of_grades,
}
