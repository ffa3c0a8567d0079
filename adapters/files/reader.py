"""The one reader of files, in any format, whole or in parts."""

import copy
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from lossary.adapters.display.tables import progress
from lossary.adapters.files.cell_labels import LabelPool
from lossary.adapters.files.cell_numbers import NumberReader, ParsedNumbers
from lossary.adapters.files.cells import Cells, MissingMarks, ids_of, is_numeric_feature, join_cells
from lossary.adapters.files.column_names import align, matches, resolve
from lossary.adapters.files.file import File, FilePath, as_file, find_files
from lossary.adapters.files.formats.detect import open_table
from lossary.adapters.files.formats.raw import RawFile, Span
from lossary.adapters.files.formats.table_file import TableFile
from lossary.adapters.files.formats.workbook import WorkbookFile
from lossary.adapters.files.read_options import FileOption, ReadOptions
from lossary.adapters.files.source import Batch, Chunk, Field, Side, Source, concatenated
from lossary.losses.errors import InputError, Message, Option, warn

Name = FilePath

SHARE_BYTES = 1 << 26
_SAMPLE_ROWS = 20_000

_reading_process: int | None = None


def open_data(data: FilePath | File, *, drop_missing: bool = False) -> "Files":
    """Open what ``data=`` names."""
    file = as_file(data, drop_missing=drop_missing)
    return open_source(file.path, file)


def open_source(
    paths: FilePath | Sequence[FilePath], options: ReadOptions | None = None
) -> "Files":
    """Open a file, ``-`` for standard input, or the parts that a glob or a list names."""
    check_not_forked()
    options = options or ReadOptions()
    shown, found = find_files(paths)
    parts = [open_table(RawFile.at(path), options) for path in found]
    return Files(parts[0].file.name if len(parts) == 1 else shown, parts, options)


def check_not_forked() -> None:
    """Call this before work in Polars, whose threads a forked process would wait for for ever."""
    global _reading_process
    _reading_process = _reading_process or os.getpid()
    if _reading_process != os.getpid():
        raise InputError(
            "This process was forked after its parent had read data with Polars, whose threads do "
            'not survive a fork. Start the processes with multiprocessing.get_context("spawn"), or '
            "read no file before the fork."
        )


@dataclass(frozen=True)
class Share:
    """A file or a span of one, for another process to read, with what was met so far."""

    path: str
    span: Span | None
    options: ReadOptions
    classes: LabelPool
    pools: dict[Field, LabelPool]
    numbers: NumberReader


def open_share(share: Share) -> "Files":
    """Reading it adds to the share's labels and decimal marks."""
    source = open_source(share.path, share.options)
    source._span, source._classes = share.span, share.classes
    source._numbers = dict.fromkeys(source._parts, share.numbers)
    for field, pool in share.pools.items():
        source._pools[field._replace(column=source.column(field.column))] = pool
    return source


class Files(Source):
    """One or more files with the same columns, read as one table."""

    def __init__(self, name: str, parts: Sequence[TableFile], options: ReadOptions) -> None:
        first = parts[0]
        super().__init__(name, first.columns, options)
        self._first, outer = first, first.outer_columns()
        self._parts = {
            part: align(part.outer_columns(), part.file.name, outer, first.file.name)
            for part in parts
        }
        self._span: Span | None = None
        self._pools: dict[Field, LabelPool] = {}
        self._numbers = {part: NumberReader(options.decimal, part.usual_decimal) for part in parts}
        self._missing = MissingMarks(options.na_values)
        if options.sheet is not None and not any(isinstance(each, WorkbookFile) for each in parts):
            raise InputError(f"{name} is no workbook, so it has no ", FileOption("sheet"), ".")

    def column(self, name: str, side: Side | None = None) -> str:
        return _resolve(name, self._first, self.name)

    def fields_of(self, name: str) -> list[str]:
        """The columns that `name` stands for: itself, or the fields that are nested in it."""
        name, paths = self.column(name), self._first.paths
        if name in self.columns:
            return [name]
        return [each for each in self.columns if paths[each][: len(paths[name])] == paths[name]]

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
        names = list(dict.fromkeys(each for name in features for each in self.fields_of(name)))
        blocks = join_cells(self._cells(list(dict.fromkeys([*needed, *names]))))
        for name in names:
            numeric = is_numeric_feature(name, blocks)
            field = Field("number feature" if numeric else "text feature", name)
            asked[field] = field
        chunks = self._converted(blocks, list(dict.fromkeys(asked.values())), self._classes)
        return self._batch(concatenated(self._complete(chunks)), asked)

    def reads(self, path: Path) -> bool:
        return any(part.file.is_at(path) for part in self._parts)

    def shares(self) -> list[Share]:
        """Independent tasks that hold all the rows in order: a large file makes several."""
        labels = copy.deepcopy((self._classes, self._pools))
        shares = []
        for part in self._parts:
            if part.file.path is None:
                raise InputError(f"{part.file.name} is a pipe, which no other process can read.")
            spans: Sequence[Span | None] = (
                part.spans(SHARE_BYTES) if part.file.size > 1.5 * SHARE_BYTES else []
            )
            numbers = copy.deepcopy(self._numbers[part])
            for span in spans or [None]:
                shares.append(Share(str(part.file.path), span, self.options, *labels, numbers))
        return shares

    def adopt_labels(self, share: Share) -> None:
        """Take in what reading a share has met, and refuse what clashes with those before it."""
        self._classes.adopt(share.classes)
        for field, pool in share.pools.items():
            self._pools[field].adopt(pool)
        if share.span:
            part = next(each for each in self._parts if str(each.file.path) == share.path)
            self._numbers[part].adopt(share.numbers, part.place(share.span.first_line))

    def _pool(self, field: Field) -> LabelPool:
        return self._pools.setdefault(field, LabelPool(exact=self.options.exact_labels))

    def _chunks(self, fields: Sequence[Field], classes: LabelPool) -> Iterator[Chunk]:
        columns = list(dict.fromkeys(field.column for field in fields))
        texts = {field.column for field in fields if field.kind != "number"}
        blocks = self._cells(columns, numbers=[name for name in columns if name not in texts])
        return self._converted(blocks, fields, classes)

    def _cells(self, columns: Sequence[str], numbers: Sequence[str] = ()) -> Iterator[Cells]:
        """The blocks that hold rows. Of `columns`, the `numbers` may come parsed already."""

        def blocks() -> Iterator[tuple[Cells, float]]:
            for part, outer in self._parts.items():
                own = {n: outer.get(n) or _resolve(n, part, part.file.name) for n in columns}
                types: dict[str, type[pl.DataType]] = {}
                for cells, lines, size in part.blocks([*own.values()], types, self._span):
                    named = dict(zip(columns, cells, strict=True))
                    yield Cells(part, named, lines, self._missing), size
                    learnt = self._numbers[part].types
                    types.update({own[name]: learnt.get(name, pl.String) for name in numbers})

        total = sum(part.file.size for part in self._parts)
        read = progress(blocks(), total=total, description=self.name, size=lambda each: each[1])
        return (cells for cells, _ in read if len(cells.lines))

    def _converted(
        self, blocks: Iterable[Cells], fields: Sequence[Field], classes: LabelPool
    ) -> Iterator[Chunk]:
        numeric = [field.column for field in fields if "number" in field.kind]
        for block in blocks:
            cells = {name: block.cleaned(name) for name in numeric}
            numbers = self._numbers[block.file].read(cells, block.where)
            values = {}
            for field in fields:
                kind, name = field
                if "number" in kind:
                    parsed = cells[name].dtype == pl.String
                    values[field] = self._missing.clean(numbers[name]) if parsed else numbers[name]
                elif kind == "id":
                    values[field] = ids_of(block.cleaned(name))
                else:
                    pool = classes if kind == "label" else self._pool(field)
                    known = pool.encode_known(block.raw[name])
                    values[field] = (
                        pool.encode(name, block.cleaned(name), block.where)
                        if known is None
                        else known
                    )
            self._refuse_missing(values, block)
            yield Chunk(values, block.row_places())

    def _refuse_missing(self, values: dict[Field, pl.Series], block: Cells) -> None:
        dropping = self.options.missing == "drop"
        nulls = [
            (column.is_null().arg_true()[0], name, kind)
            for (kind, name), column in values.items()
            if column.has_nulls() and (kind == "id" or not (dropping or "feature" in kind))
        ]
        if nulls:
            row, name, kind = min(nulls)
            cell = block.cleaned(name)[row]
            advice = Message(", or pass ", Option("missing", "drop"), " to leave out such rows")
            raise InputError(
                f"{block.where(name, row)}: the value is missing"
                f"{'' if cell is None else f' ({cell})'}. Fill it in",
                "" if kind == "id" else advice,
                ".",
            )

    def _first_numbers(self, name: str) -> pl.Series | None:
        name = self.column(name)
        for block in self._cells([name]):
            cells = block.cleaned(name).drop_nulls().head(_SAMPLE_ROWS)
            if cells.dtype.is_numeric() and len(cells):
                return cells.cast(pl.Float64).drop_nans()
            parsed = ParsedNumbers.of(cells.cast(pl.String).unique())
            if count := parsed.text.count():
                if parsed.words().sum() > count / 10:
                    return None
                given = self.options.decimal
                point, comma = parsed.by_mark["."], parsed.by_mark[","]
                if given is None:  # of two readings, the smaller has the fraction
                    return pl.select(pl.min_horizontal(point.abs(), comma.abs())).to_series()
                return parsed.by_mark[given]
        return None

    def _warn_of_unnamed(self) -> None:
        if (part := self._first).unnamed:
            warn(
                f"{part.file.name}: column {', '.join(map(str, part.unnamed))} has no name, so it "
                "is not a feature. Name it to use it."
            )


def _resolve(name: str, part: TableFile, file: str) -> str:
    """The column that `name` means, or else the holder of nested fields."""
    known = part.columns if matches(name, part.columns) else matches(name, [*part.paths])
    return resolve(name, known or part.columns, file)
