"""What every file format provides."""

from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from types import MappingProxyType
from typing import NamedTuple, TypeVar

import polars as pl

from lossary.adapters.files.formats.raw import RawFile, Span
from lossary.losses.threads import thread_count

T = TypeVar("T")
U = TypeVar("U")

Paths = Mapping[str, tuple[str, ...]]
Types = Mapping[str, type[pl.DataType]]


class Block(NamedTuple):
    """Consecutive rows as the file holds them, with the line of each, and their size on disk."""

    cells: pl.DataFrame
    lines: Sequence[int]
    size: float


class TableFile(ABC):
    """One file that holds a table."""

    file: RawFile
    columns: list[str]
    """A nested field is a column named like a.b."""
    paths: Paths = MappingProxyType({})
    """In a format that nests, the keys that lead to each column and to each holder of fields."""
    unit = "line"
    """What `Block.lines` counts."""
    usual_decimal: str | None = "."
    """The decimal mark to assume where no cell shows it."""
    unnamed: Sequence[int] = ()
    """The positions, from 1, of columns that have values but no name."""

    @abstractmethod
    def blocks(self, columns: Sequence[str], types: Types, span: Span | None) -> Iterator[Block]:
        """The cells of `columns`, in the whole file or in one of its `spans`.

        `types` grows as blocks are read. It names the columns whose text may be parsed as that
        type at once, in any block where every cell fits it.
        """

    def spans(self, size: int) -> list[Span]:
        """The rows in spans of about `size` bytes; none if the file can only be read whole."""
        return []

    def outer_columns(self) -> list[str]:
        """The columns, with each holder of nested fields in the place of those."""
        return list(dict.fromkeys(self.paths.get(name, (name,))[0] for name in self.columns))

    def place(self, line: int) -> str:
        return f"{self.file.name}, {self.unit} {line}"


def map_ahead(work: Callable[[T], U], items: Iterator[T]) -> Iterator[tuple[T, U]]:
    """Each item with its result, in order. After the first, threads work a few items ahead."""
    threads = thread_count()
    for item in islice(items, 1 if threads > 1 else None):
        yield item, work(item)
    pending: deque[tuple[T, Future[U]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        while True:
            for item in islice(items, threads + 1 - len(pending)):
                pending.append((item, pool.submit(work, item)))
            if not pending:
                return
            item, future = pending.popleft()
            yield item, future.result()


def text_frame(columns: Sequence[str], rows: Sequence[Sequence[str | None]]) -> pl.DataFrame:
    return pl.DataFrame(
        {
            name: pl.Series([row[i] for row in rows], dtype=pl.String)
            for i, name in enumerate(columns)
        }
    )


def repeated(names: Sequence[str]) -> str | None:
    """The name that occurs most often, if any occurs twice."""
    return next((name for name, count in Counter(names).most_common(1) if count > 1), None)


def dotted(paths: Iterable[tuple[str, ...]]) -> Paths:
    """Nested fields by names such as a.b. A key that is spelt with the dot keeps its name."""
    named: dict[str, tuple[str, ...]] = {}
    for path in paths:
        name = ".".join(path)
        named[name] = min(named.get(name, path), path, key=len)
    return named


def select_fields(frame: pl.DataFrame, paths: Paths) -> pl.DataFrame:
    """A column for each path through the structs of `frame`."""
    columns = {}
    for name, (top, *fields) in paths.items():
        column = frame.get_column(top)
        for field in fields:
            column = column.alias("cell").struct.unnest().get_column(field)
        columns[name] = column
    return pl.DataFrame(columns)
