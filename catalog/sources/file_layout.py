"""Which columns of a file a call reads, and whether as numbers or as labels."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from lossary.adapters.files.cell_labels import rereading
from lossary.adapters.files.source import Batch, Source
from lossary.catalog.scoring.columns import GROUPINGS, LABELLING, Columns, named
from lossary.losses.errors import Argument, InputError

ReadLabel = Callable[[str], Any]
"""From text to the label that a file's reader makes of it."""


class Layout(NamedTuple):
    """What to read. A prediction maps the name that scoring sees to a column of the file."""

    truth: list[str]
    predictions: list[dict[Any, str]]
    weights: str | None
    by: dict[str, str]
    ids: dict[str, list[str]]
    """The other columns that only tell rows apart, such as clusters, by their roles."""
    truth_is_labels: bool = False
    predicts_labels: bool = False
    truth_keys: tuple[Any, ...] = ()
    """What each column of the truth is for, where the caller gave a mapping."""
    encoded: bool = False
    """Whether labels come as their codes, which is far quicker."""

    @property
    def keyed_truth(self) -> dict[Any, str]:
        return dict(zip(self.truth_keys or self.truth, self.truth, strict=True))

    def fields(self) -> dict[str, list[str]]:
        """The arguments of `Source.batches`."""
        fields: dict[str, list[str]] = {
            "numbers": [*filter(None, [self.weights])],
            "labels": [],
            "groups": [*self.by.values(), *chain(*self.ids.values())],
        }
        fields["labels" if self.truth_is_labels else "numbers"] += self.truth
        for each in self.predictions:
            fields["labels" if self.predicts_labels else "numbers"] += each.values()
        return fields

    def columns(self, batch: Batch) -> Columns:
        labels = batch.encoded_labels if self.encoded else batch.labels
        true = labels if self.truth_is_labels else batch.numbers
        predicted = labels if self.predicts_labels else batch.numbers
        y_true = {key: true[name] for key, name in self.keyed_truth.items()}
        tables = ({key: predicted[name] for key, name in own.items()} for own in self.predictions)
        y_pred, *against = (each.get(None, each) for each in tables)
        ids: dict[str, Any] = {
            role: {name: batch.groups[name] for name in names} if others else batch.groups[first]
            for role, names in self.ids.items()
            for first, *others in [names]
        }
        return Columns(
            y_true if len(y_true) > 1 else true[self.truth[0]],
            y_pred,
            batch.numbers.get(self.weights or ""),
            {shown: batch.encoded_groups[name] for shown, name in self.by.items()} or None,
            where=batch.where,
            against=tuple(against),
        )._replace(**ids)


def numeric_layout(source: Source, columns: Columns) -> Layout:
    """The columns that are named, with the truth and the predictions read as numbers."""
    truth = [source.column(name, "truth") for name in (named(columns.y_true) or {}).values()]
    predictions = [
        {key: source.column(name, "predictions") for key, name in (named(each) or {}).items()}
        for each in (columns.y_pred, *columns.against)
    ]
    for each in predictions:
        if own := [name for name in each.values() if name in truth]:
            raise InputError(f"The column {own[0]!r} cannot be both the truth and the prediction.")
    lone = {}
    for role, name in columns.given().items():
        if role == "weights" or (role in LABELLING and role != "by"):
            if not isinstance(name, str) and role not in GROUPINGS:
                raise InputError(Argument(role), f" must name one column, not {name!r}.")
            lone[role] = [source.column(each) for each in (named(name) or {}).values()]
    by = (named(columns.by) or {}).items()
    return Layout(
        truth,
        [each if len(each) > 1 else {None: next(iter(each.values()))} for each in predictions],
        lone.pop("weights")[0] if "weights" in lone else None,
        {source.column(name) if key == name else key: source.column(name) for key, name in by},
        lone,
        truth_keys=tuple(columns.y_true) if isinstance(columns.y_true, Mapping) else (),
    )


def first_labels(
    source: Source, layout: Layout, columns: Sequence[str], enough: int
) -> tuple[list[Any], ReadLabel]:
    """The distinct values of `columns`, read until there are `enough`; and how text is a label."""
    found, label = distinct_until(
        source, layout, columns, lambda *seen: len(set().union(*seen)) >= enough
    )
    return list(dict.fromkeys(value for seen in found for value in seen)), label


def distinct_until(
    source: Source, layout: Layout, columns: Sequence[str], done: Callable[..., bool]
) -> tuple[list[dict[Any, None]], ReadLabel]:
    """Each column's distinct values, read until they satisfy `done`; and how text is a label."""

    def read() -> tuple[list[dict[Any, None]], ReadLabel]:
        found: list[dict[Any, None]] = [{} for _ in columns]
        for batch in source.batches(**layout.fields()):
            for name, seen in zip(columns, found, strict=True):
                values = batch.labels[name] if name in batch.labels else batch.numbers[name]
                distinct = (
                    np.unique(values) if isinstance(values, np.ndarray) else values.unique().sort()
                )
                seen.update(dict.fromkeys(np.asarray(distinct).tolist()))
            if done(*found):
                break
        return found, batch.label

    return rereading(read)
