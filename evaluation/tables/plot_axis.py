"""The axis on which a result's plot shows a measure. It shows one, since scales differ."""

from collections.abc import Mapping
from typing import Any

from lossary.catalog.measures.measure import Measure
from lossary.evaluation.tables.table import keys_among
from lossary.losses.errors import InputError

BETTER: dict[str | None, str] = {"minimize": "lower", "maximize": "higher"}


def measure_label(key: str, direction: str | None) -> str:
    return f"{key} ({BETTER[direction]} is better)" if direction in BETTER else key


def choose_measure(measures: Mapping[str, Measure], asked: Any) -> tuple[str, str]:
    """The key of the measure to draw, and the label of its axis."""
    key, *others = keys_among(measures, asked)
    if others and asked is not None:
        raise InputError("A plot shows one measure. Draw each on axes of its own, with ax=.")
    return key, measure_label(key, measures[key].direction)
