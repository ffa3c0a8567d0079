"""Parquet and Arrow (Feather) files, whose columns have types."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import polars as pl

from lossary.adapters.files.formats.raw import RawFile, Span
from lossary.adapters.files.formats.table_file import Block, TableFile, Types, dotted, select_fields
from lossary.losses.errors import InputError

BLOCK_CELLS = 1 << 21
BLOCK_ROWS = 1 << 18
_FIRST_ROWS = 1 << 15

_SCANS: dict[bytes, tuple[str, Callable[[Any], pl.LazyFrame]]] = {
    b"PAR1": ("Parquet", lambda at: pl.scan_parquet(at, glob=False, hive_partitioning=False)),
    b"ARRO": ("Arrow", lambda at: pl.scan_ipc(at, glob=False, hive_partitioning=False)),
    b"\xff\xff\xff\xff": ("an Arrow stream", lambda at: pl.read_ipc_stream(at).lazy()),
}
"""By a file's first bytes, the name of its format and how Polars opens it."""


class ColumnarFile(TableFile):
    unit = "row"

    def __init__(self, file: RawFile) -> None:
        self.file = file
        self._format, scan = _SCANS[file.magic[:4]]
        with self._readable():
            self._scan = scan(file.rewound())
            schema = self._scan.collect_schema()
            self._rows: int = self._scan.select(pl.len()).collect().item()
        self._tops, self._types = list(schema), dict(_fields(schema))
        self.paths = dotted(self._types)
        self.columns = [
            name
            for name, path in self.paths.items()
            # pandas stores a frame's row numbers under such a name.
            if self._types[path] != pl.Struct and not name.startswith("__index_level_")
        ]

    def blocks(self, columns: Sequence[str], types: Types, span: Span | None) -> Iterator[Block]:
        paths = {name: self.paths[name] for name in columns}
        for name, path in paths.items():
            if (kind := self._types[path]).is_nested() or kind in (pl.Binary, pl.Duration):
                raise InputError(
                    f"{self.file.name}, column {name!r}: it holds {kind}, not numbers or labels."
                )
        places = {self._tops.index(path[0]) for path in paths.values()}
        scan = self._scan.select(pl.selectors.by_index(*places))
        step = min(BLOCK_ROWS, BLOCK_CELLS // len(columns))
        start, stop, _ = span or (0, self._rows, 1)
        # Often only the first rows are wanted, so they have a query that reads no further.
        second = min(start + min(step, _FIRST_ROWS), stop)
        head, rest = scan.slice(start, second - start), scan.slice(second, stop - second)
        with self._readable():
            for frame in chain([head.collect()], rest.collect_batches(chunk_size=step, lazy=True)):
                rows = range(start + 1, start + 1 + frame.height)
                size = self.file.size * len(rows) / max(self._rows, 1)
                yield Block(select_fields(frame, paths), rows, size)
                start += len(rows)

    def spans(self, size: int) -> list[Span]:
        if self.file.magic.startswith(b"\xff"):  # each reader of a stream would load all of it
            return []
        step = max(self._rows * size // self.file.size, 1)
        return [Span(at, min(at + step, self._rows), at + 1) for at in range(0, self._rows, step)]

    @contextmanager
    def _readable(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"{self.file.name} cannot be read as {self._format}: {cause}"
            ) from None


def _fields(
    schema: Mapping[str, Any], above: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], pl.DataType]]:
    for name, kind in schema.items():
        yield (*above, name), kind
        if isinstance(kind, pl.Struct):
            yield from _fields(kind.to_schema(), (*above, name))
