"""Parquet files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from lossary.adapters.files.parts import Block, RawFile, numbered
from lossary.losses.errors import InputError

BLOCK_CELLS = 1 << 21
BLOCK_ROWS = 1 << 18


class ParquetPart:
    unit = "row"
    usual_decimal: str | None = "."

    def __init__(self, file: RawFile) -> None:
        self.file = file
        with self._readable():
            self._scan = pl.scan_parquet(file.path.resolve(), glob=False, hive_partitioning=False)
            self._schema = self._scan.collect_schema()
            self._rows: int = self._scan.select(pl.len()).collect().item()
        # pandas stores a frame's row numbers under such a name.
        self.columns = [name for name in self._schema if not name.startswith("__index_level_")]

    def blocks(self, columns: Sequence[str]) -> Iterator[Block]:
        for name in columns:
            if (kind := self._schema[name]).is_nested() or kind in (pl.Binary, pl.Duration):
                raise InputError(
                    f"{self.file.name}, column {name!r}: it holds {kind}, not numbers or labels."
                )
        scan = self._scan.select(pl.selectors.by_index(*map(list(self._schema).index, columns)))
        step = min(BLOCK_ROWS, BLOCK_CELLS // len(columns))
        # A query for each slice: `collect_batches` reads ahead, and takes twice the memory.
        for start in range(0, self._rows, step):
            with self._readable():
                cells = scan.slice(start, step).collect()
            size = self.file.size * cells.height / self._rows
            yield Block(cells, numbered(start + 1, cells.height), size)

    @contextmanager
    def _readable(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{self.file.name} cannot be read as Parquet: {cause}") from None
