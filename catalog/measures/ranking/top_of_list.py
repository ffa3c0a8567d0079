"""What the measures of ranked lists share: the cut-off k, and how they are defined."""

from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from lossary.catalog.measures.define import from_units
from lossary.catalog.summaries.ranked_lists import RankedLists
from lossary.losses.facts import Floats

from_lists = partial(
    from_units,
    RankedLists,
    prediction="ranking",
    direction="maximize",
    undefined="no item is relevant",
)


def cut_off(k: Any) -> int:
    if isinstance(k, bool) or not isinstance(k, Real) or not 1 <= float(k) < 1e18 or k % 1:
        raise ValueError(f"it must be a whole number of places from 1, not {k!r}.")
    return int(float(k))


def ranks(table: Floats) -> Floats:
    """1, 2, ... for its columns."""
    return np.arange(1.0, table.shape[1] + 1)
