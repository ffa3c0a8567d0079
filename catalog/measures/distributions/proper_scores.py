"""Proper scoring rules for a predicted distribution of numbers."""

import math
from typing import Any

import numpy as np

from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.define import from_terms
from lossary.losses.errors import Y_PRED, InputError
from lossary.losses.facts import About, Floats
from lossary.losses.sources import GNEITING


def _switch(given: Any) -> bool:
    if not isinstance(given, bool | np.bool_):
        raise ValueError(f"it must be True or False, not {given!r}.")
    return bool(given)


@from_terms(
    prediction="ensemble",
    direction="minimize",
    accepts={"fair": _switch},
    propagates_nan=True,
    about=About(
        meaning="Continuous ranked probability score: the mean distance from a draw X to the "
        "truth, less half that between two draws.",
        formula=r"\frac{1}{\sum_i w_i} \sum_i w_i \left( \operatorname{E} |X_i - y_i| "
        r"- \frac{1}{2} \operatorname{E} |X_i - X'_i| \right)",
        range=(0, math.inf),
        best=0,
        proper=True,
        use="Predicted distributions are to be ranked in the target's units. For a single number "
        "it is the mae.",
        avoid="Series of very different sizes are pooled, or only the far tail matters.",
        pitfalls=(
            "Few members score worse than many from the same distribution. fair=True removes "
            "that, if they are independent draws.",
        ),
        related=("weighted_interval_score", "mae", "ranked_probability_score"),
        aliases=("continuous ranked probability score",),
        tags=("probabilistic forecasting", "ensembles", "samples", "uncertainty", "weather"),
        chinese="连续分级概率评分",
        source=GNEITING,
    ),
)
def crps(rows: Rows, *, fair: bool = False) -> Floats:
    count = rows.pred.shape[1]
    if fair and count < 2:
        raise InputError("A fair score needs two members or more, but ", Y_PRED, " has one column.")
    errors = np.subtract(rows.pred, rows.y[:, None], order="C")
    errors.sort(axis=1)
    # In order, each member adds a pinball loss. No term is negative, so nothing cancels.
    below = (2 * np.arange(count) + (not fair)) / (count * (count - fair))
    over = np.maximum(errors, 0)
    errors -= over
    return np.vecdot(over, below[::-1].copy()) - np.vecdot(errors, below)  # type: ignore[no-any-return]
