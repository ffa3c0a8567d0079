"""Truth and predictions from two files, matched by an id."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from lossary.adapters.files.cell_labels import LabelPool
from lossary.adapters.files.cell_numbers import quoted
from lossary.adapters.files.column_names import matches, resolve, some
from lossary.adapters.files.reader import Files
from lossary.adapters.files.source import Chunk, Field, Side, Source, concatenated, taken
from lossary.losses.errors import InputError


class Joined(Source):
    """Two sources as one, in the truth's row order. The needed columns are held in memory.

    Both may have a column of one name: `column(name, side)` gives a name that tells them apart.
    Without a side, a name means the truth's column if it has one.
    """

    def __init__(self, *, truth: Files, predictions: Files, id: str) -> None:
        self._truth, self._predictions = truth, predictions
        self._ids = {side: Field("id", side.column(id)) for side in (truth, predictions)}
        self._origins = {name: (truth, name) for name in truth.columns}
        self._renamed = {}
        for name in predictions.columns:
            shown = name
            while shown in self._origins:
                shown += " (predicted)"
            self._origins[shown], self._renamed[name] = (predictions, name), shown
        super().__init__(
            f"{truth.name} with {predictions.name}", list(self._origins), truth.options
        )

    def column(self, name: str, side: Side | None = None) -> str:
        if side == "predictions":
            own = resolve(name, self._predictions.columns, self._predictions.name)
            return self._renamed[own]
        if side == "truth" or (name not in self._origins and matches(name, self._truth.columns)):
            return resolve(name, self._truth.columns, self._truth.name)
        return resolve(name, self.columns, self.name)

    def looks_numeric(self, name: str) -> bool:
        side, own = self._origins[self.column(name)]
        return side.looks_numeric(own)

    def looks_continuous(self, name: str) -> bool:
        side, own = self._origins[self.column(name)]
        return side.looks_continuous(own)

    def _pool(self, field: Field) -> LabelPool:
        side, own = self._origins[field.column]
        return side._pool(Field(field.kind, own))

    def _chunks(self, fields: Sequence[Field], classes: LabelPool) -> Iterator[Chunk]:
        truth, true_ids = self._load(self._truth, fields, classes)
        predicted, predicted_ids = self._load(self._predictions, fields, classes)
        rows = true_ids.replace_strict(
            predicted_ids, pl.int_range(len(predicted_ids), eager=True), default=None
        )
        if rows.has_nulls() or len(true_ids) != len(predicted_ids):
            faults = [
                _unmatched(true_ids, truth, predicted_ids, self._truth, self._predictions),
                _unmatched(predicted_ids, predicted, true_ids, self._predictions, self._truth),
            ]
            raise InputError(" ".join([*filter(None, faults), "Both must hold the same ids."]))
        predicted = taken(predicted, rows.to_numpy())
        true_where, predicted_where = truth.where, predicted.where
        yield Chunk(
            truth.fields | predicted.fields,
            lambda row: f"{true_where(row)} and {predicted_where(row)}",
        )

    def _load(
        self, side: Files, fields: Sequence[Field], classes: LabelPool
    ) -> tuple[Chunk, pl.Series]:
        """One side's share of `fields`, and its ids."""
        own = {
            field: Field(field.kind, self._origins[field.column][1])
            for field in fields
            if self._origins[field.column][0] is side
        }
        chunks = list(side._chunks([self._ids[side], *own.values()], classes))
        if not chunks:
            raise InputError(f"{side.name} has no rows.")
        whole = concatenated(chunks)
        ids = whole.fields[self._ids[side]]
        if len(again := (~ids.is_first_distinct()).arg_true()):
            first = int(np.argmax((ids == ids[again[0]]).to_numpy()))
            repeated = ids.gather(again).unique(maintain_order=True).to_list()
            raise InputError(
                f"{whole.where(again[0])}, column {self._ids[side].column!r}: the id "
                f"{quoted(ids[first])} is also at {whole.where(first)}. Each id must occur once; "
                f"repeated: {some(repeated)}."
            )
        return Chunk({field: whole.fields[name] for field, name in own.items()}, whole.where), ids


def _unmatched(ids: pl.Series, chunk: Chunk, others: pl.Series, side: Files, other: Files) -> str:
    rows = (~ids.is_in(others.implode())).arg_true()
    if rows.is_empty():
        return ""
    return (
        f"{other.name} lacks {len(rows):,} of the {len(ids):,} ids in {side.name}: "
        f"{some(ids.gather(rows).to_list())} (the first at {chunk.where(rows[0])})."
    )
