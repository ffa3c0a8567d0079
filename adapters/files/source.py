"""Rows from files, in batches or whole, as numbers and labels."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lossary.adapters.columns.labels import MAX_CLASSES, Labels
from lossary.adapters.files.cell_labels import Label, LabelPool
from lossary.adapters.files.read_options import ReadOptions
from lossary.losses.errors import InputError, warn

Side = Literal["truth", "predictions"]


class NoRows(InputError):
    """A source has no row, or none with all the needed values."""


class Field(NamedTuple):
    """A column, and what to read it as."""

    kind: Literal["number", "label", "group", "id", "number feature", "text feature"]
    column: str


class Chunk(NamedTuple):
    """Rows on their way to a batch: numbers as floats, labels as codes, missing values as null."""

    fields: dict[Field, pl.Series]
    where: Callable[[int], str]


@dataclass(frozen=True)
class Batch:
    """Rows with no needed value missing. Each mapping is keyed by the names as they were asked."""

    numbers: dict[str, NDArray[np.float64]]
    label_codes: dict[str, tuple[LabelPool, pl.Series]]
    group_codes: dict[str, tuple[LabelPool, pl.Series]]
    features: pl.DataFrame
    """Float64 and String columns, which may hold nulls. Only `Files.table` fills it."""
    rows: int
    where: Callable[[int], str]
    """From a position in this batch to its file and line."""
    label: Callable[[str], Label]
    """From a typed label, or a probability column's name, to that class as `labels` hold it."""

    @cached_property
    def labels(self) -> dict[str, Any]:
        """Polars columns of text, or NumPy arrays."""
        return {name: pool.decode(codes) for name, (pool, codes) in self.label_codes.items()}

    @cached_property
    def groups(self) -> dict[str, Any]:
        return {name: pool.decode(codes) for name, (pool, codes) in self.group_codes.items()}

    @cached_property
    def encoded_labels(self) -> dict[str, Labels]:
        """`labels` as scoring holds them, which spares decoding and encoding every row."""
        return {name: pool.as_labels(codes) for name, (pool, codes) in self.label_codes.items()}

    @cached_property
    def encoded_groups(self) -> dict[str, Labels]:
        return {name: pool.as_labels(codes) for name, (pool, codes) in self.group_codes.items()}


class Source(ABC):
    """A table to read. The columns given as `labels` share their classes; `groups` do not."""

    def __init__(self, name: str, columns: list[str], options: ReadOptions) -> None:
        self.name, self.columns, self.options = name, columns, options
        self.rows = self.dropped = 0
        """The rows kept, and those dropped for a missing value, so far in the latest reading."""
        self._classes = LabelPool(exact=options.exact_labels, limit=MAX_CLASSES)

    @abstractmethod
    def column(self, name: str, side: Side | None = None) -> str:
        """The column that `name` means. Where two files are joined, `side` says whose."""

    @abstractmethod
    def looks_numeric(self, name: str) -> bool:
        """Whether the first rows of a column are numbers, a rare stray word aside."""

    @abstractmethod
    def looks_continuous(self, name: str) -> bool:
        """Whether the first rows of a column are numbers, not all of them whole."""

    @abstractmethod
    def _chunks(self, fields: Sequence[Field], classes: LabelPool) -> Iterator[Chunk]: ...

    @abstractmethod
    def _pool(self, field: Field) -> LabelPool:
        """The labels of a column that shares them with no other."""

    def batches(
        self, *, numbers: Iterable[str] = (), labels: Iterable[str] = (), groups: Iterable[str] = ()
    ) -> Iterator[Batch]:
        """The rows in order, in batches of bounded size, with progress shown on a terminal."""
        asked = self._asked(numbers, labels, groups)
        for chunk in self._complete(
            self._chunks(list(dict.fromkeys(asked.values())), self._classes)
        ):
            yield self._batch(chunk, asked)

    def read(
        self, *, numbers: Iterable[str] = (), labels: Iterable[str] = (), groups: Iterable[str] = ()
    ) -> Batch:
        """All the rows as one batch."""
        asked = self._asked(numbers, labels, groups)
        chunks = self._chunks(list(dict.fromkeys(asked.values())), self._classes)
        return self._batch(concatenated(self._complete(chunks)), asked)

    def _asked(
        self, numbers: Iterable[str], labels: Iterable[str], groups: Iterable[str]
    ) -> dict[Field, Field]:
        """From each field as it was asked for to the same with the column's own name."""
        fields = [
            *(Field("number", name) for name in numbers),
            *(Field("label", name) for name in labels),
            *(Field("group", name) for name in groups),
        ]
        return {field: Field(field.kind, self.column(field.column)) for field in fields}

    def _complete(self, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        """The chunks without the rows that lack a needed value."""
        self.rows = self.dropped = 0
        first = ""
        for chunk in chunks:
            needed = [each for field, each in chunk.fields.items() if "feature" not in field.kind]
            if nulls := [each.is_null().to_numpy() for each in needed if each.has_nulls()]:
                lacking = np.logical_or.reduce(nulls)
                first = first or chunk.where(int(lacking.argmax()))
                self.dropped += int(lacking.sum())
                chunk = taken(chunk, np.flatnonzero(~lacking))
            if count := height(chunk):
                self.rows += count
                yield chunk
        if not self.rows:
            rest = " with all the needed values" if self.dropped else ""
            raise NoRows(f"{self.name} has no rows{rest}.")
        if self.dropped:
            warn(
                f"Dropped {self.dropped:,} of {self.rows + self.dropped:,} rows for a missing "
                f"value, the first at {first}."
            )

    def _batch(self, chunk: Chunk, asked: dict[Field, Field]) -> Batch:
        numbers, labels, groups, features = {}, {}, {}, {}
        for (kind, name), field in asked.items():
            values = chunk.fields[field]
            if kind == "number":
                numbers[name] = values.to_numpy()
            elif kind == "label":
                labels[name] = self._classes, values
            elif kind == "group":
                groups[name] = self._pool(field), values
            else:
                features[name] = self._pool(field).texts(values) if "text" in kind else values
        for pool, _ in (*labels.values(), *groups.values()):
            pool.settle()
        table = pl.DataFrame(features)
        return Batch(
            numbers, labels, groups, table, height(chunk), chunk.where, self._classes.label
        )


def height(chunk: Chunk) -> int:
    return len(next(iter(chunk.fields.values())))


def taken(chunk: Chunk, rows: NDArray[np.integer[Any]]) -> Chunk:
    where = chunk.where
    fields = {field: values.gather(rows) for field, values in chunk.fields.items()}
    return Chunk(fields, lambda row: where(int(rows[row])))


def concatenated(chunks: Iterable[Chunk]) -> Chunk:
    """One or more chunks as one."""
    every = list(chunks)
    starts = np.cumsum([0, *map(height, every)])
    wheres = [chunk.where for chunk in every]

    def where(row: int) -> str:
        at = int(starts.searchsorted(row, side="right")) - 1
        return wheres[at](row - int(starts[at]))

    def column(field: Field) -> pl.Series:  # a few labels have narrower codes than many
        frames = (each.fields[field].to_frame("cell") for each in every)
        return pl.concat(frames, how="vertical_relaxed").to_series()

    return Chunk({field: column(field) for field in every[0].fields}, where)
