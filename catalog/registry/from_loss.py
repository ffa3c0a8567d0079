"""Any loss as a measure: its weighted mean, on the predictions that it reads."""

import dataclasses
import math
from functools import partial
from typing import Any, get_args

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.margins import Multiclass, check_no_favourite
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.measure import Measure
from lossary.catalog.summaries.base import Recipe, Sum, sum_of
from lossary.losses.base import DistanceLoss, Loss, MarginLoss
from lossary.losses.errors import InputError, Message, Option
from lossary.losses.facts import About, Domain, Floats
from lossary.losses.stored import record

_MEAN = Domain(
    0,
    open_low=True,
    hint=Message("It reads means; for their logs, pass ", Option("prediction", "score"), "."),
)


@record
def from_loss(loss: Loss) -> Measure:
    terms = partial(_terms, loss)

    def recipes(**params: Any) -> tuple[Recipe, ...]:
        check_no_favourite(loss, params.get("multiclass"))
        return (sum_of(terms, **params),)

    on_log = loss.reads == "point" and loss.link == "log"
    prediction = "probability" if loss.reads == "score" else loss.reads
    ours = type(loss).__module__ == "lossary"
    return Measure(
        name=loss.name,
        about=loss.about,
        prediction=prediction,
        direction="minimize",
        loss=loss,
        _finish=_mean,
        _vectorised=True,
        params={"multiclass": None} if loss.reads == "score" else {},
        _accepts={"multiclass": get_args(Multiclass)},
        _about_at=partial(_about, loss),
        _recipes_for=recipes,
        _origin=(from_loss, loss),
        _terms=terms,
        _binary=prediction == "probability",
        _takes_scores=loss.reads in ("point", "score"),
        _also_reads=("logit",) if prediction == "probability" else (),
        _takes_fractions=loss.reads == "probability",
        _truth=loss.truth,
        _predicted=_MEAN if on_log else Domain(0, 1) if loss.reads == "probability" else None,
        _propagates_nan=ours and isinstance(loss, DistanceLoss) and bool(loss.traits.convex),
    )


def _about(loss: Loss, multiclass: Multiclass | None = None) -> About:
    """What a margin loss estimates is known for two classes, and "ovr" adds up any number."""
    if multiclass is None:
        return loss.about
    about = dataclasses.replace(loss.about, estimates=None, proper=None)
    if multiclass != "ovr":
        return about
    low = 0 if about.range[0] >= 0 else -math.inf
    return dataclasses.replace(about, range=(low, math.inf), best=0 if about.best == 0 else None)


def _mean(summary: Sum, **params: Any) -> float:
    return summary.mean


def _terms(loss: Loss, rows: Rows, multiclass: Multiclass | None = None) -> Floats:
    if loss.reads == "score":
        return _margin_terms(loss, rows, multiclass)
    return per_row(_values(loss, rows), len(rows), loss.name)


def _margin_terms(loss: Loss, rows: Rows, multiclass: Multiclass | None) -> Floats:
    signs, scores = (each.ravel() for each in rows.signed_scores(multiclass))
    if type(loss).row_value is MarginLoss.row_value and isinstance(loss, MarginLoss):
        values = loss.at(np.multiply(signs, scores, out=signs))
    else:
        if multiclass is None:
            rows.classes.positive_index()  # It may matter to this loss which class is +1.
        values = loss.row_value(signs, scores)
    values = per_row(values, len(signs), loss.name)
    return values.reshape(len(rows), -1).sum(axis=1) if multiclass == "ovr" else values


def _values(loss: Loss, rows: Rows) -> Floats:
    classes, raw = rows.reading.classes, rows.reading.raw
    if classes is None:
        if loss.reads == "probability" and raw:
            return loss._row_value_on_logits(rows.y, rows.pred)
        on_log = loss.link == "log" and not raw
        return loss.row_value(rows.y, np.log(rows.pred) if on_log else rows.pred)
    if loss.reads == "label":
        numeric = all(isinstance(label, int | float) for label in classes.labels)
        values = np.array(classes.labels if numeric else range(len(classes.labels)), np.float64)
        return loss.row_value(values.take(rows.y), values.take(rows.labels()))
    positive = classes.positive_index()
    y = (rows.y == positive).astype(np.float64)
    if raw:
        return loss._row_value_on_logits(y, rows.signed_scores()[1])
    return loss.row_value(y, rows.scores_of(positive))


def per_row(result: Any, count: int, name: str) -> Array:
    """What a user's kernel gave, if that is one number for each row."""
    values = np.asarray(result, np.float64)
    if values.shape != (count,):
        raise InputError(
            f"{name} gave shape {values.shape} for {count} rows. It must give one number per row."
        )
    return values
