"""The columns that some measures work within: queries, which no fold may split, and groups."""

from collections.abc import Mapping, Sequence

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.labels import Labels, encode_together
from lossary.adapters.columns.missing import refuse_missing
from lossary.catalog.kinds.base import kind_of_units
from lossary.catalog.kinds.units import check_whole_units
from lossary.evaluation.resampling.sample import Fold
from lossary.losses.errors import Argument, InputError, Option


def as_column(labels: Labels) -> Array:
    """One label for each row, or None, for inner folds to read again."""
    if not labels.has_missing and all(type(value) is int for value in labels.values):
        return np.array(labels.values).take(labels.codes)
    return np.fromiter([*labels.values, None], object, len(labels.values) + 1).take(labels.codes)


def units_in(groupings: Mapping[str, Labels], groups: Labels | None) -> Labels | None:
    """The rows that are scored together, if any are. Each must lie in one of the `groups`."""
    if (kind := kind_of_units(groupings)) is None:
        return None
    name, noun = str(kind.grouping), kind.unit_nouns[0]
    refuse_missing(groupings[name], Argument(name), advice=f"Every row needs a {noun}.")
    if groups is not None:
        check_whole_units(groups.codes, "groups", groupings[name], noun)
    return groupings[name]


def check_folds_keep_units(
    folds: Sequence[Fold], rows: Array, groupings: Mapping[str, Labels]
) -> None:
    """Refuse folds, of another library or of the caller, that test only a part of a unit."""
    if (kind := kind_of_units(groupings)) is None:
        return
    units = groupings[str(kind.grouping)]
    sizes = np.bincount(units.codes[rows])
    for number, fold in enumerate(folds, 1):
        tested = np.bincount(units.codes[fold.test], minlength=len(sizes))
        if (split := (tested > 0) & (tested != sizes)).any():
            raise InputError(
                f"Fold {number} splits the {kind.unit_nouns[0]} {units.values[split.argmax()]!r}, "
                "whose rows are scored together. Pass a ",
                Option("resampling"),
                " that keeps groups whole, such as CV(nfolds=5).",
            )


def apart_when_retested(units: Labels, rows: Array) -> Labels:
    """The units of `rows`. One that several folds have tested is another unit in each of them."""
    taken = units.take(rows)
    if (times := np.bincount(rows)).max() < 2:
        return taken
    turn = np.empty(len(rows), np.intp)
    turn[np.argsort(rows, kind="stable")] = np.arange(len(rows))
    turn -= (times.cumsum() - times)[rows]
    return encode_together({"unit": taken, "turn": turn}, "query")
