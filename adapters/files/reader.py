"""The one reader of files: CSV, TSV, Parquet and JSON Lines, whole or in parts."""

import copy
import glob
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import polars as pl

from lossary.adapters.display.tables import progress
from lossary.adapters.files.cell_labels import LabelPool
from lossary.adapters.files.cell_numbers import CODE, NumberReader, ParsedNumbers, quoted
from lossary.adapters.files.column_names import align, resolve
from lossary.adapters.files.csv_part import CsvPart
from lossary.adapters.files.file import File, FilePath, as_file
from lossary.adapters.files.json_part import JsonPart
from lossary.adapters.files.parquet_part import ParquetPart
from lossary.adapters.files.parts import Block, RawFile, TableFile
from lossary.adapters.files.read_options import FileOption, ReadOptions
from lossary.adapters.files.source import Batch, Chunk, Field, Side, Source, concatenated
from lossary.losses.errors import InputError, Message, Option, warn

Name = FilePath

_SAMPLE_ROWS = 20_000
_AMOUNT = r"^[-−(]?\p{Sc}? ?[-−]?\d[\d.,]*(\s?[%\p{Sc}]|\s[\p{L}°/²³]{1,4})?[-)]?$"  # $5, 12%, 3 kg


def open_data(data: FilePath | File, *, drop_missing: bool = False) -> "Files":
    """Open what ``data=`` names."""
    file = as_file(data, drop_missing=drop_missing)
    return open_source(file.path, file)


def open_source(
    paths: FilePath | Sequence[FilePath], options: ReadOptions | None = None
) -> "Files":
    """Open a file, ``-`` for standard input, or the parts that a glob or a list names."""
    options = options or ReadOptions()
    names = [
        os.fspath(each) for each in ([paths] if isinstance(paths, str | os.PathLike) else paths)
    ]
    found = [path for name in names for path in _expand(name)]
    if not found:
        raise InputError("Name a file to read, or - for standard input.")
    if len(set(map(os.path.realpath, found))) < len(found):
        raise InputError(
            f"A file is named twice by {', '.join(names)}; its rows would count twice."
        )
    parts = [_open_part(RawFile(path), options) for path in found]
    shown = ", ".join(names) if len(names) < 4 else f"{names[0]} and {len(names) - 1:,} more"
    return Files(parts[0].file.name if len(parts) == 1 else shown, parts, options)


class Share(NamedTuple):
    """One part of a table, for another process to read, with the labels that were met so far."""

    path: str
    options: ReadOptions
    classes: LabelPool
    pools: dict[Field, LabelPool]


def open_share(share: Share) -> "Files":
    """Reading it adds to the share's labels."""
    source = open_source(share.path, share.options)
    source._classes = share.classes
    for field, pool in share.pools.items():
        source._pools[field._replace(column=source.column(field.column))] = pool
    return source


def _expand(name: str) -> list[str]:
    if os.path.isdir(name):
        example = os.path.join(name, "*.csv")
        raise InputError(f"{name} is a folder. Name its parts by a pattern, such as '{example}'.")
    if name == "-" or os.path.exists(name):
        return [name]
    if found := sorted(filter(os.path.isfile, glob.glob(name, recursive=True))):
        return found
    raise InputError(
        f"No file matches {name}." if glob.has_magic(name) else f"{name}: no such file."
    )


def _open_part(file: RawFile, options: ReadOptions) -> TableFile:
    if file.magic == b"PAR1":
        return ParquetPart(file)
    if file.magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{file.name} is a workbook or an archive. Save the table as CSV.")
    with file.text(options.encoding) as text:
        start = b"".join(text.read(1 << 12).split())
    if not start and file.size < 1 << 12:
        raise InputError(f"{file.name} is empty.")
    is_json = start.startswith((b'{"', b"{}", b"[{", b"[[")) or file.name.lower().endswith(
        (".jsonl", ".ndjson", ".json")
    )
    return JsonPart(file, options) if is_json else CsvPart(file, options)


class _Cells(NamedTuple):
    """A block under the source's column names, with text stripped and missing cells null."""

    part: TableFile
    columns: dict[str, pl.Series]
    lines: pl.Series

    def where(self, column: str, row: int) -> str:
        return f"{self.part.file.name}, {self.part.unit} {self.lines[row]}, column {column!r}"


class Files(Source):
    """One or more files with the same columns, read as one table."""

    def __init__(self, name: str, parts: Sequence[TableFile], options: ReadOptions) -> None:
        first = parts[0]
        super().__init__(name, first.columns, options)
        self._parts = [
            (part, align(part.columns, part.file.name, first.columns, first.file.name))
            for part in parts
        ]
        self._pools: dict[Field, LabelPool] = {}
        self._na_texts = [text.strip() for text in ("", *options.na_values)]
        self._na_numbers = pl.Series(self._na_texts).cast(pl.Float64, strict=False).drop_nulls()

    def column(self, name: str, side: Side | None = None) -> str:
        return resolve(name, self.columns, self.name)

    def looks_numeric(self, name: str) -> bool:
        return self._first_numbers(name) is not None

    def looks_continuous(self, name: str) -> bool:
        numbers = self._first_numbers(name)
        return numbers is not None and bool((numbers != numbers.floor()).any())

    def table(
        self,
        *,
        numbers: Iterable[str] = (),
        labels: Iterable[str] = (),
        groups: Iterable[str] = (),
        features: Iterable[str] | None = None,
    ) -> Batch:
        """All the rows, with `features` (by default every other column) typed by their content."""
        asked = self._asked(numbers, labels, groups)
        needed = [field.column for field in asked.values()]
        if features is None:
            features = [name for name in self.columns if name not in needed]
            self._warn_of_unnamed()
        names = list(dict.fromkeys(map(self.column, features)))
        blocks = list(self._cells(list(dict.fromkeys([*needed, *names])), whole=True))
        for name in names:
            field = Field("number feature" if _all_numbers(name, blocks) else "text feature", name)
            asked[field] = field
        chunks = self._converted(blocks, list(dict.fromkeys(asked.values())), self._classes)
        return self._batch(concatenated(self._complete(chunks)), asked)

    def reads(self, path: Path) -> bool:
        return path.exists() and any(path.samefile(part.file.path) for part, _ in self._parts)

    def shares(self) -> list[Share]:
        paths = (str(part.file.path.resolve()) for part, _ in self._parts)
        labels = copy.deepcopy((self._classes, self._pools))
        return [Share(path, self.options, *labels) for path in paths]

    def adopt_labels(self, share: Share) -> None:
        self._classes.adopt(share.classes)
        for field, pool in share.pools.items():
            self._pools[field].adopt(pool)

    def _pool(self, field: Field) -> LabelPool:
        return self._pools.setdefault(field, LabelPool(exact=self.options.exact_labels))

    def _chunks(self, fields: Sequence[Field], classes: LabelPool) -> Iterator[Chunk]:
        columns = list(dict.fromkeys(field.column for field in fields))
        return self._converted(self._cells(columns), fields, classes)

    def _cells(self, columns: Sequence[str], *, whole: bool = False) -> Iterator[_Cells]:
        def blocks() -> Iterator[tuple[TableFile, Block]]:
            for part, own in self._parts:
                for block in part.blocks([own[name] for name in columns]):
                    yield part, block

        total = sum(part.file.size for part, _ in self._parts)
        read = progress(
            blocks(), total=total, description=self.name, size=lambda each: each[1].size
        )
        for part, block in _one_for_each_part(read) if whole else read:
            if len(block.lines):
                cleaned = map(self._cleaned, block.cells)
                yield _Cells(part, dict(zip(columns, cleaned, strict=True)), block.lines)

    def _cleaned(self, cells: pl.Series) -> pl.Series:
        cells = cells.alias("cell")  # Polars would take a name such as ^x$ for a pattern
        if cells.dtype.is_numeric():
            return self._without_na_numbers(cells)
        if cells.dtype == pl.Boolean:
            return cells
        text = cells.cast(pl.String).str.strip_chars()
        gaps = text.is_in(self._na_texts) if self.options.na_values else text == ""
        return text.set(gaps.fill_null(False), None) if gaps.any() else text

    def _without_na_numbers(self, numbers: pl.Series) -> pl.Series:
        if self._na_numbers.is_empty():
            return numbers
        gaps = numbers.cast(pl.Float64).is_in(self._na_numbers.to_list())
        return numbers.set(gaps.fill_null(False), None)

    def _converted(
        self, blocks: Iterable[_Cells], fields: Sequence[Field], classes: LabelPool
    ) -> Iterator[Chunk]:
        readers = {
            part: NumberReader(self.options.decimal, part.usual_decimal) for part, _ in self._parts
        }
        numeric = [field.column for field in fields if "number" in field.kind]
        for block in blocks:
            numbers = readers[block.part].read({n: block.columns[n] for n in numeric}, block.where)
            values = {}
            for field in fields:
                kind, name = field
                if "number" in kind:
                    values[field] = self._without_na_numbers(numbers[name])
                elif kind == "id":
                    values[field] = _ids(block.columns[name])
                else:
                    pool = classes if kind == "label" else self._pool(field)
                    values[field] = pool.encode(name, block.columns[name], block.where)
            self._refuse_missing(values, block)
            yield _chunk(values, block.part, block.lines)

    def _refuse_missing(self, values: dict[Field, pl.Series], block: _Cells) -> None:
        dropping = self.options.missing == "drop"
        gaps = [
            (column.is_null().arg_true()[0], name, kind)
            for (kind, name), column in values.items()
            if column.has_nulls() and (kind == "id" or not (dropping or "feature" in kind))
        ]
        if gaps:
            row, name, kind = min(gaps)
            cell = block.columns[name][row]
            advice = (
                ""
                if kind == "id"
                else Message(", or pass ", Option("missing", "drop"), " to leave out such rows")
            )
            raise InputError(
                f"{block.where(name, row)}: the value is missing"
                f"{'' if cell is None else f' ({cell})'}. Fill it in",
                advice,
                ".",
            )

    def _first_numbers(self, name: str) -> pl.Series | None:
        name = self.column(name)
        for block in self._cells([name]):
            cells = block.columns[name].drop_nulls().head(_SAMPLE_ROWS)
            if cells.dtype.is_numeric() and len(cells):
                return cells.cast(pl.Float64).drop_nans()
            readings = ParsedNumbers.of(cells.cast(pl.String).unique())
            if count := readings.text.count():
                if readings.words().sum() > count / 10:
                    return None
                given = self.options.decimal
                point, comma = readings.by_mark["."], readings.by_mark[","]
                if given is None:  # of two readings, the smaller has the fraction
                    return pl.select(pl.min_horizontal(point.abs(), comma.abs())).to_series()
                return readings.by_mark[given]
        return None

    def _warn_of_unnamed(self) -> None:
        part = self._parts[0][0]
        if isinstance(part, CsvPart) and part.unnamed:
            warn(
                f"{part.file.name}: column {', '.join(map(str, part.unnamed))} has no name, so it "
                "is not a feature. Name it to use it."
            )


def _one_for_each_part(
    blocks: Iterable[tuple[TableFile, Block]],
) -> Iterator[tuple[TableFile, Block]]:
    for part, group in groupby(blocks, key=lambda each: each[0]):
        cells, lines, sizes = zip(*(block for _, block in group), strict=True)
        yield part, Block(pl.concat(cells, rechunk=True), pl.concat(lines), sum(sizes))


def _chunk(values: dict[Field, pl.Series], part: TableFile, lines: pl.Series) -> Chunk:
    return Chunk(values, lambda row: f"{part.file.name}, {part.unit} {lines[row]}")


def _ids(cells: pl.Series) -> pl.Series:
    """Ids as text, so that 007 is not 7; but 7.0 is."""
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
    return cells.cast(pl.String).str.replace(r"^(-?\d+)\.0$", "$1").str.normalize("NFC")


def _all_numbers(name: str, blocks: Sequence[_Cells]) -> bool:
    """Whether a feature is numeric. One that is so only for the most part gets a warning."""
    numbers, words, amounts, first = 0, 0, 0, ""
    for block in blocks:
        cells = block.columns[name]
        if cells.dtype.is_numeric() or (
            cells.dtype == pl.String
            and cells.cast(pl.Float64, strict=False).count() == cells.count()
            and not cells.str.contains(CODE).any()
        ):
            numbers += cells.count()
            continue
        readings = ParsedNumbers.of(cells.cast(pl.String))
        strays = readings.words()
        words += (count := int(strays.sum()))
        numbers += readings.text.count() - count
        amounts += int(readings.text.filter(readings.unreadable()).str.contains(_AMOUNT).sum())
        if count and not first:
            row = strays.arg_true()[0]
            first = f"{block.where(name, row)}: {quoted(readings.text[row])}"
    if words and words - amounts < numbers + amounts:
        warn(
            Message(
                f"{first} is not a number, so this column is read as text, though most of it is "
                "numbers. Remove any units, and pass marks for a missing value to ",
                FileOption("na_values"),
                ".",
            )
        )
    return not words
