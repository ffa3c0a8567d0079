"""A small weighted example for each entry, run as the site is built."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lossary.catalog.lookup.entry import Entry
from lossary.losses.base import Loss


class Data(NamedTuple):
    story: str
    y: list[Any]
    pred: list[Any]
    weights: list[float]
    options: str = ""


_DELIVERIES = Data(
    "Delivery times in days, weighted by the parcels in each shipment",
    [3, 5, 2, 8, 4],
    [2.5, 5, 3.5, 6, 4.5],
    [3, 1, 3, 1, 2],
)
_OUTLIER = _DELIVERIES._replace(
    story="Delivery times in days, one of them wild, weighted by parcels", y=[3, 5, 2, 40, 4]
)
_SALES = Data(
    "Sales of small and large shops, weighted by the days that each was open",
    [12, 40, 150, 900],
    [15, 36, 180, 810],
    [7, 7, 5, 6],
)
_CLAIMS = Data(
    "Claims per year, weighted by the years that each policy ran",
    [0, 0, 1, 4, 2],
    [0.2, 0.6, 0.9, 2.5, 1.8],
    [1, 0.5, 1, 0.5, 2],
)
_PHASES = Data(
    "Times as fractions of a day (0.95 is close to 0.05), weighted by visitors",
    [0.95, 0.25, 0.5],
    [0.05, 0.3, 0.9],
    [3, 2, 1],
)
_CHURN = Data(
    "Who left, and the predicted probability of leaving, weighted by account size",
    ["churn", "stay", "churn", "stay", "stay", "churn"],
    [0.9, 0.2, 0.4, 0.6, 0.1, 0.7],
    [3, 2, 1, 1, 4, 2],
    ', positive="churn"',
)
_CHURN_LABELS = Data(
    "Who left, and who was predicted to, weighted by account size",
    ["churn", "churn", "stay", "stay", "stay"],
    ["churn", "stay", "churn", "stay", "stay"],
    [3, 1, 2, 4, 5],
    _CHURN.options,
)
_FRAUD = Data(
    "Payments (1 is fraud), where a missed fraud costs 5 and a false alarm 1, weighted by amount",
    [1, 1, 0, 0, 0],
    [1, 0, 1, 0, 0],
    _CHURN_LABELS.weights,
)
_GRADES = Data(
    "Grades from 1 to 3, and the probability of each, weighted by batch size",
    [1, 2, 3, 3],
    [[0.7, 0.2, 0.1], [0.5, 0.3, 0.2], [0.1, 0.3, 0.6], [0.6, 0.3, 0.1]],
    [2, 1, 3, 1],
)
_INTERVALS = Data(
    "Delivery times in days, with a lower and an upper bound, weighted by parcels",
    [3, 5, 9],
    [[2, 4], [3, 6], [4, 7]],
    [4, 1, 2],
)
_QUANTILES = _INTERVALS._replace(
    story="Delivery times in days, with three predicted quantiles, weighted by parcels",
    pred=[[2, 3, 4], [3, 4, 6], [4, 5, 7]],
)
_BY_PREDICTION = {
    "label": _CHURN_LABELS,
    "probability": _CHURN,
    "score": _CHURN,
    "interval": _INTERVALS,
    "quantiles": _QUANTILES,
}
# The first of these words in an entry's name or tags picks the data for a regression measure.
_BY_WORD = {
    "periodic": _PHASES,
    "poisson": _CLAIMS,
    "tweedie": _CLAIMS,
    "gamma": _SALES,
    "relative": _SALES,
    "percent": _SALES,
    "outliers": _OUTLIER,
}
_MANY_CLASSES = ("top_k_accuracy", "ranked_probability_score", "multiclass_hinge")


def session(entry: Entry) -> str:
    """The example as it looks at the Python prompt, with what each line gave."""
    names: dict[str, Any] = {}
    lines = []
    for line in _lines(entry):
        lines.append(f">>> {line}")
        try:
            expression = compile(line, "<example>", "eval")
        except SyntaxError:
            exec(line, names)
        else:
            lines.append(repr(eval(expression, names)))
    return "\n".join(lines)


def data_for(entry: Entry) -> Data:
    if entry.name in _MANY_CLASSES:
        return _GRADES
    if entry.name == "expected_cost":
        return _FRAUD
    if entry.prediction in _BY_PREDICTION:
        return _BY_PREDICTION[entry.prediction]
    words = " ".join([entry.name.lower(), *entry.tags])
    return next((data for word, data in _BY_WORD.items() if word in words), _DELIVERIES)


def _lines(entry: Entry) -> Iterator[str]:
    """Only the spec comes from the entry, as a string literal; only a built-in loss is code."""
    data, spec = data_for(entry), _literal(entry.spec)
    yield "import lossary as lo"
    yield f"y = {_literal(data.y)}"
    yield f"pred = {_literal(data.pred)}"
    yield f"w = {data.weights}"
    yield f"lo.score({spec}, y, pred, weights=w{data.options})"
    yield f"lo.score({spec}, y, pred{data.options})  # unweighted"
    if entry.per_observation:
        yield f"lo.per_observation({spec}, y, pred, weights=w{data.options}).round(3)"
    if "average" in entry.parameters and entry.prediction == "label":
        yield 'y, pred, w = list("aabbcc"), list("abbcca"), [5, 1, 3, 2, 4, 1]  # three classes'
        yield f'lo.score({spec}, y, pred, weights=w, average="macro")'
    loss = entry.loss
    if loss and type(loss).__module__ == "lossary" and loss.name == entry.name:
        yield from _kernel_lines(loss)


def _kernel_lines(loss: Loss) -> Iterator[str]:
    if loss.reads == "label":
        return
    rows, what = {
        "score": ("[1, 1, -1], [2, 0.5, 0.5]", "±1 targets and raw scores"),
        "probability": ("[1, 1, 0], [0.9, 0.4, 0.4]", "0/1 targets and probabilities"),
    }.get(loss.reads, ("[3, 3, 3], [0, 3.25, 5]", "truths and predictions"))
    if loss.link == "log":
        rows, what = "[1, 1, 3], [0, 1, 1]", "truths and the logs of predicted means"
    code = repr(loss).replace(f"{loss.name}", f"lo.{loss.name}", 1).replace("loss=", "loss=lo.")
    code = re.sub(r"Loss(?!\()", "Loss()", code)
    yield f"loss = {code}  # row by row, on {what}"
    yield f"loss({rows}).round(3)"
    yield f"loss.deriv({rows}).round(3)"


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
