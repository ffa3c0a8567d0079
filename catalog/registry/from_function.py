"""A user's function as a measure."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, get_args

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import UNSEEN
from lossary.adapters.columns.weights import weighted_sum
from lossary.catalog.kinds.rows import Prediction, Rows
from lossary.catalog.measures.define import aggregated
from lossary.catalog.measures.measure import Aggregation, Direction, Measure
from lossary.catalog.registry.from_loss import per_row as one_per_row
from lossary.catalog.summaries.base import Recipe, StoredRows, Sum, sum_of
from lossary.losses.errors import InputError
from lossary.losses.facts import About
from lossary.losses.stored import record


class NoRowValues(InputError):
    """A measure was asked for per-observation values that it does not have."""


def measure(
    function: Callable[..., Any],
    *,
    name: str | None = None,
    direction: Direction | None = None,
    prediction: Prediction = "point",
    aggregation: Aggregation = "mean",
    per_row: bool | None = None,
    about: About | None = None,
) -> Measure:
    """A measure from `function(y_true, y_pred)`, which gets checked NumPy arrays.

    The function returns one value per row, and lossary does the weighting; or one number, and it
    then takes weights through an argument named `weights` or `sample_weight`. Say `per_row=True`
    for the first kind to have it run in blocks, on threads and on streams in fixed memory.

    With `prediction="label"` it gets the labels. With "probability" or "score" it gets 0/1 for
    the positive class and that class's column or, for more than two classes, each row's class
    number and a table. `about` is its reference entry; the default is the docstring's first line.

    >>> import lossary as lo
    >>> cubed = lo.measure(lambda y, p: abs(p - y) ** 3, name="cubed", direction="minimize")
    >>> cubed([1, 2], [3, 2], weights=[1, 3])
    2.0
    """
    for option, value, choices in (
        ("direction", direction, (*get_args(Direction), None)),
        ("prediction", prediction, get_args(Prediction)),
        ("aggregation", aggregation, get_args(Aggregation)),
    ):
        if value not in choices:
            raise InputError(f"{option} must be one of {choices}, not {value!r}.")
    if not callable(function):
        raise InputError(f"measure needs a function of (y_true, y_pred), not {function!r}.")
    return from_function(function, name, direction, prediction, aggregation, per_row, about)


@record
def from_function(
    function: Callable[..., Any],
    name: str | None = None,
    direction: Direction | None = None,
    prediction: Prediction | None = None,
    aggregation: Aggregation = "mean",
    per_row: bool | None = None,
    about: About | None = None,
) -> Measure:
    """With the defaults, a bare function: nothing is known of it, and nothing is guessed."""
    inner = function.func if isinstance(function, partial) else function
    called = name or str(getattr(inner, "__name__", type(inner).__name__))
    keyword = None if per_row else _weights_argument(function, called)
    per_row = False if keyword else per_row

    def terms(rows: Rows) -> Array:
        result = function(*_arguments(rows, prediction))
        if per_row is None and np.ndim(result) == 0:
            raise NoRowValues(f"{called} gives one number, and no value for each row.")
        return one_per_row(result, len(rows), called)

    def finish(summary: Sum | StoredRows) -> float:
        if isinstance(summary, Sum):
            return aggregated(summary, aggregation)
        rows = summary.rows
        weights = {keyword: rows.weights} if keyword and rows.weights is not None else {}
        if keyword and _signature(function).parameters[keyword].default is inspect.Parameter.empty:
            weights = {keyword: rows.all_weights()}
        result = function(*_arguments(rows, prediction), **weights)
        if result is None or isinstance(result, str | Mapping):
            raise InputError(f"{called} must give a number, or one per row, not {result!r}.")
        if np.ndim(result) == 0:
            if rows.weights is not None and not keyword:
                raise InputError(
                    f"{called} cannot take weights. Give it an argument named weights or "
                    "sample_weight, or have it return one value per row."
                )
            return float(result)
        if per_row is False:
            raise InputError(f"{called} must give one number, not shape {np.shape(result)}.")
        values = one_per_row(result, len(rows), called)
        if aggregation == "max":
            return float(values.max())
        return aggregated(Sum(weighted_sum(values, rows.weights), rows.total), aggregation)

    recipe = sum_of(terms) if per_row and aggregation != "max" else Recipe(StoredRows)
    summary = (inspect.getdoc(inner) or "").split("\n\n")[0]
    return Measure(
        name=called,
        about=about or About(meaning=" ".join(summary.split())),
        prediction=prediction,
        direction=direction,
        aggregation=aggregation,
        _finish=finish,
        _recipes_for=lambda: (recipe,),
        _origin=(from_function, function, name, direction, prediction, aggregation, per_row, about),
        _terms=terms if per_row is not False and aggregation in ("mean", "sum") else None,
    )


def check_pos_label(key: str, measure: Measure, positive: Any) -> None:
    """A function from scikit-learn that gets the labels has a positive class of its own."""
    maker, *arguments = measure._origin
    if positive is None or maker is not from_function or measure.prediction not in (None, "label"):
        return
    own = _signature(arguments[0]).parameters.get("pos_label")
    if own is not None and positive != (1 if own.default is None else own.default):
        raise InputError(
            f"{key} is a function, so positive={positive!r} does not reach its pos_label. "
            f"Pass functools.partial(function, pos_label={positive!r}), or a measure by its name."
        )


def _signature(function: Callable[..., Any]) -> inspect.Signature:
    try:
        return inspect.signature(function)
    except ValueError:  # compiled functions may have none
        return inspect.signature(lambda *columns: None)


def _weights_argument(function: Callable[..., Any], name: str) -> str | None:
    """The name that it takes weights by, once it is known to take the two columns."""
    signature = _signature(function)
    keyword = next(
        (each for each in ("sample_weight", "weights") if each in signature.parameters), None
    )
    try:
        signature.bind(None, None, **({keyword: None} if keyword else {}))
    except TypeError:
        raise InputError(
            f"{name} takes {signature}, but a measure is a function of (y_true, y_pred). "
            "For a scikit-learn scorer, pass its metric, or the name of one of our measures."
        ) from None
    return keyword


def _arguments(rows: Rows, prediction: Prediction | None) -> tuple[Array, Array]:
    """The two columns as the function sees them: copies, so it cannot change the caller's data."""
    classes = rows.reading.classes
    if classes is None:
        return rows.y.copy(), rows.pred.copy()
    if prediction == "label":
        seen = classes.known[0]
        predicted = rows.labels()
        if UNSEEN in classes.labels and (predicted == classes.labels.index(UNSEEN)).any():
            raise InputError(f"Only the class {seen!r} occurs. Name the other one with classes=.")
        labels = np.array([seen if label is UNSEEN else label for label in classes.labels])
        return labels.take(rows.y), labels.take(predicted)
    if len(classes.labels) > 2:
        return rows.y.astype(np.int64), rows.pred.copy()
    positive = classes.positive_index()
    return (rows.y == positive).astype(np.int64), rows.scores_of(positive).copy()
