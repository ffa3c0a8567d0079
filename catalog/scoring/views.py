"""What `y_pred` is to each measure. That follows from what was asked, never from the values."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from lossary.adapters.columns.arrays import as_array
from lossary.adapters.columns.labels import Labels
from lossary.catalog.kinds.rows import Limit, Prediction
from lossary.catalog.measures.measure import Measure
from lossary.catalog.scoring.options import Options
from lossary.catalog.summaries.base import Recipe
from lossary.losses.errors import InputError

_WORDS = {
    "point": "point predictions",
    "label": "labels",
    "probability": "probabilities",
    "score": "raw scores",
    "interval": "intervals",
    "quantiles": "quantiles",
}


class View(NamedTuple):
    """The measures that read the columns in one way, and the summaries that they share."""

    prediction: Prediction | None
    measures: dict[str, Measure]
    recipes: list[Recipe]
    needs: dict[str, list[int]]
    """For each measure, the positions of its recipes."""
    limits: tuple[Limit, ...]
    screen: bool
    """Whether a value that is not finite could otherwise pass unnoticed."""


def views_of(
    measures: dict[str, Measure], options: Options, y_true: Any, y_pred: Any
) -> list[View]:
    if len(measures) == 1:
        ((key, only),) = measures.items()
        if only.prediction == "point":  # the commonest call, and the same for any data
            memo = key, options.prediction
            if memo not in only._cache:
                only._cache[memo] = _grouped(measures, options, y_true, y_pred)
            return only._cache[memo]  # type: ignore[no-any-return]
    return _grouped(measures, options, y_true, y_pred)


def _grouped(
    measures: dict[str, Measure], options: Options, y_true: Any, y_pred: Any
) -> list[View]:
    kinds = {each.prediction for each in measures.values()}
    decided = "label" in kinds and (
        options.threshold is not None or bool(kinds & {"probability", "score"}) or is_table(y_pred)
    )
    implied: Prediction = "probability" if decided or "probability" in kinds else "score"
    groups: dict[Prediction | None, dict[str, Measure]] = {}
    for key, each in measures.items():
        reads = _reads(key, each, options.prediction, implied)
        if _takes_soft_truth(each, options, y_true, y_pred):
            reads = "point"
        groups.setdefault(reads, {})[key] = each
    return [_view(reads, group, options.prediction == "score") for reads, group in groups.items()]


def _reads(
    key: str, measure: Measure, stated: Prediction | None, implied: Prediction
) -> Prediction | None:
    own = measure.prediction
    if own is None or stated == own:
        return own
    if stated is None:
        return implied if own == "score" or (own == "label" and implied == "probability") else own
    if own == "point" and stated in ("label", "probability"):
        return own
    if own == "label" and stated == "point":
        return own
    if own in ("label", "score") and stated in ("probability", "score"):
        return stated
    if stated == "score" and measure._takes_scores:
        return "point" if own == "point" else "score"
    wanted = "probabilities or raw scores" if own == "score" else _WORDS[own]
    raise InputError(f"{key} reads {wanted}, but y_pred holds {_WORDS[stated]}.")


def _takes_soft_truth(measure: Measure, options: Options, y_true: Any, y_pred: Any) -> bool:
    """A loss of two probabilities, such as cross-entropy, reads a truth with fractions as it is."""
    if measure.loss is None or measure.loss.reads != "probability" or is_table(y_pred):
        return False
    if options.positive is not None or options.classes is not None or isinstance(y_true, Labels):
        return False
    truth = as_array(y_true, "y_true")
    if truth.dtype == object:
        return any(isinstance(value, float) and value % 1 > 0 for value in truth.flat)
    return truth.dtype.kind == "f" and bool((truth % 1 > 0).any())


def _view(reads: Prediction | None, measures: dict[str, Measure], raw: bool) -> View:
    recipes: list[Recipe] = []
    needs: dict[str, list[int]] = {}
    limits: list[Limit] = []
    for key, each in measures.items():
        own = each._recipes()
        recipes += [recipe for recipe in own if recipe not in recipes]
        needs[key] = [recipes.index(recipe) for recipe in own]
        if reads in ("point", "interval", "quantiles"):
            truth, predicted = (
                domain(**each.params) if callable(domain) else domain
                for domain in (each._truth, each._predicted)
            )
            limits += [Limit(key, "y_true", truth)] if truth else []
            limits += [Limit(key, "y_pred", predicted)] if predicted and not raw else []
    screen = bool(limits) or not any(each._propagates_nan for each in measures.values())
    return View(reads, measures, recipes, needs, tuple(limits), screen)


def is_table(column: Any) -> bool:
    """Whether it has several columns."""
    if type(column) in (list, tuple):
        first = column[0] if column else None
        return hasattr(first, "__len__") and not isinstance(first, str | bytes) and len(first) > 1  # type: ignore[arg-type]
    if isinstance(column, Mapping):
        return len(column) > 1
    shape: tuple[int, ...] = getattr(column, "shape", ())
    return len(shape) == 2 and shape[1] > 1
