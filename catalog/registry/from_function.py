"""A user's function as a measure."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from numbers import Real
from typing import Any, get_args

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.catalog.kinds.base import kind_named
from lossary.catalog.kinds.names import kind_names
from lossary.catalog.kinds.options import PUBLIC
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.define import aggregated, over_units
from lossary.catalog.measures.measure import REQUIRED, Aggregation, Direction, Measure, NoRowValues
from lossary.catalog.registry.from_loss import per_row as one_per_row
from lossary.catalog.summaries.base import Recipe, StoredRows, StoredUnits, Sum, sum_of
from lossary.losses.errors import Y_PRED, Y_TRUE, InputError, Option
from lossary.losses.facts import About, Floats
from lossary.losses.stored import record

_WEIGHTS = ("sample_weight", "weights")
_SENSITIVE = ("sensitive", "sensitive_features")


def measure(
    function: Callable[..., Any],
    *,
    name: str | None = None,
    direction: Direction | None = None,
    prediction: str = "point",
    aggregation: Aggregation = "mean",
    per_row: bool | None = None,
    about: About | None = None,
    whole_weights: bool = False,
) -> Measure:
    """A measure from `function(y_true, y_pred)`, which gets checked NumPy arrays.

    The function returns one value per row, and lossary does the weighting; or one number, and it
    then takes weights through an argument named `weights` or `sample_weight`. Say `per_row=True`
    for the first kind to have it run in blocks, on threads and on streams in fixed memory.

    With `prediction="label"` it gets the labels. With "probability" or "score" it gets 0/1 for
    the positive class and that class's column or, for more than two classes, each row's class
    number and a table. `about` is its reference entry; the default is the docstring's first line.
    With "ranking" it gets one query's relevances and scores, and returns one number, or NaN;
    lossary averages over the queries. An argument named `sensitive` gets each row's group.
    Its other keyword-only arguments become the measure's parameters. `whole_weights=True` is for
    one that depends on the number of rows, as a count of pairs does: other weights are refused.

    >>> import lossary as lo
    >>> cubed = lo.measure(lambda y, p: abs(p - y) ** 3, name="cubed", direction="minimize")
    >>> cubed([1, 2], [3, 2], weights=[1, 3])
    2.0
    """
    for option, value, choices in (
        ("direction", direction, (*get_args(Direction), None)),
        ("prediction", prediction, tuple(kind_names())),
        ("aggregation", aggregation, get_args(Aggregation)),
    ):
        if value not in choices:
            raise InputError(f"{option} must be one of {choices}, not {value!r}.")
    if not callable(function):
        raise InputError(
            "measure needs a function of (", Y_TRUE, ", ", Y_PRED, f"), not {function!r}."
        )
    facts = direction, prediction, aggregation, per_row, about, whole_weights
    return from_function(function, name, *facts)


@record
def from_function(
    function: Callable[..., Any],
    name: str | None = None,
    direction: Direction | None = None,
    prediction: str | None = None,
    aggregation: Aggregation = "mean",
    per_row: bool | None = None,
    about: About | None = None,
    whole_weights: bool = False,
) -> Measure:
    """With the defaults, a bare function: nothing is known of it, and nothing is guessed."""
    inner = function.func if isinstance(function, partial) else function
    called = name or str(getattr(inner, "__name__", type(inner).__name__))
    params = {} if prediction is None else _parameters(function)
    grouped = [each for each in _SENSITIVE if each in _signature(function).parameters][:1]
    grouped *= prediction is not None
    keyword = None if per_row else _weights_argument(function, called, [*params, *grouped])
    per_row = False if keyword else per_row
    kind = kind_named(prediction)
    if kind.grouping and (keyword or grouped or aggregation == "max"):
        one, several = kind.unit_nouns
        raise InputError(
            f"{called} is called for one {one} at a time, and lossary weights the {several}. It "
            'can take neither weights nor groups, and its aggregation cannot be "max".'
        )

    def call(rows: Rows, **keywords: Any) -> Any:
        if grouped and rows.groups:
            values = np.fromiter(rows.groups.values, object, len(rows.groups.values))
            keywords[grouped[0]] = values.take(rows.groups.codes)
        return function(*kind.for_parameters(keywords).arguments(rows), **keywords)

    def per_unit(summary: StoredUnits, **params: Any) -> Floats:
        values = [call(each, **params) for each in summary.units.each(summary.rows)]
        for value in (each for each in values if not isinstance(each, Real | np.bool_)):
            raise InputError(
                f"{called} must give one number for a {kind.unit_nouns[0]}, not {value!r}."
            )
        return np.array(values, np.float64) ** (2 if aggregation == "rms" else 1)

    def terms(rows: Rows, **params: Any) -> Array:
        result = call(rows, **params)
        if per_row is None and np.ndim(result) == 0:
            raise NoRowValues(f"{called} gives one number, and no value for each row.")
        return one_per_row(result, len(rows), called)

    def finish(summary: Sum | StoredRows, **params: Any) -> float:
        if isinstance(summary, Sum):
            return aggregated(summary, aggregation)
        rows = summary.rows
        weights = {keyword: rows.weights} if keyword and rows.weights is not None else {}
        if keyword and _signature(function).parameters[keyword].default is inspect.Parameter.empty:
            weights = {keyword: rows.all_weights()}
        result = call(rows, **weights, **params)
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
        return aggregated(Sum.of_values(values, rows), aggregation)

    def recipes(**params: Any) -> tuple[Recipe]:
        if kind.grouping:
            return (Recipe(StoredUnits),)
        summed = per_row and aggregation != "max"
        return (sum_of(terms, **params) if summed else Recipe(StoredRows),)

    has_terms = per_row is not False and aggregation in ("mean", "sum") and not kind.grouping
    facts = direction, prediction, aggregation, per_row, about, whole_weights
    summary = (inspect.getdoc(inner) or "").split("\n\n")[0]
    return Measure(
        name=called,
        about=about or About(meaning=" ".join(summary.split())),
        prediction=prediction,
        direction=direction,
        aggregation=aggregation,
        params=params,
        _vectorised=bool(per_row) and not kind.grouping,
        _finish=over_units(per_unit, "its function gives NaN") if kind.grouping else finish,
        _recipes_for=recipes,
        _origin=(from_function, function, name, *facts),
        _whole_weights=whole_weights,
        _may_give_nan=True,
        _terms=terms if has_terms else None,
        _per_unit=per_unit if kind.grouping else None,
        _grouping="sensitive" if grouped else None,
    )


def check_pos_label(key: str, measure: Measure, positive: Any) -> None:
    """A function from scikit-learn that gets the labels has a positive class of its own."""
    maker, *arguments = measure._origin
    if positive is None or maker is not from_function or measure._kind.numeric:
        return
    own = _signature(arguments[0]).parameters.get("pos_label")
    if own is not None and positive != (1 if own.default is None else own.default):
        raise InputError(
            f"{key} is a function, so ",
            Option("positive", positive, repr(positive)),
            " does not reach its pos_label. Pass functools.partial(function, "
            f"pos_label={positive!r}), or a measure by its name.",
        )


def _signature(function: Callable[..., Any]) -> inspect.Signature:
    try:
        return inspect.signature(function)
    except ValueError:  # compiled functions may have none
        return inspect.signature(lambda *columns: None)


def _parameters(function: Callable[..., Any]) -> dict[str, Any]:
    """Its keyword-only arguments, but for the weights and those that are options of `score`."""
    return {
        name: REQUIRED if each.default is each.empty else each.default
        for name, each in _signature(function).parameters.items()
        if each.kind is each.KEYWORD_ONLY
        and name not in (*_WEIGHTS, *_SENSITIVE, *PUBLIC, "pos_label")
    }


def _weights_argument(function: Callable[..., Any], name: str, others: list[str]) -> str | None:
    """The name that it takes weights by, once it is known to take the two columns."""
    signature = _signature(function)
    keyword = next((each for each in _WEIGHTS if each in signature.parameters), None)
    try:
        signature.bind(None, None, **dict.fromkeys(others), **({keyword: None} if keyword else {}))
    except TypeError:
        raise InputError(
            f"{name} takes {signature}, but a measure is a function of (",
            Y_TRUE,
            ", ",
            Y_PRED,
            "). For a scikit-learn scorer, pass its metric, or the name of one of our measures.",
        ) from None
    return keyword
