"""JSON Lines files."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import polars as pl

from lossary.adapters.files.parts import BLOCK_CHARACTERS, Block, RawFile, numbered, text_frame
from lossary.adapters.files.read_options import ReadOptions
from lossary.losses.errors import InputError

_KEY_CHARACTERS = 1 << 20


class JsonPart:
    unit = "line"
    usual_decimal: str | None = "."

    def __init__(self, file: RawFile, options: ReadOptions) -> None:
        self.file, self._encoding = file, options.encoding
        with file.text(self._encoding) as text:
            records = self._records(text.read(_KEY_CHARACTERS), 1)
        self.columns = list(dict.fromkeys(key for record in records.values() for key in record))

    def blocks(self, columns: Sequence[str]) -> Iterator[Block]:
        with self.file.text(self._encoding) as text:
            first = text.line
            while data := text.read(BLOCK_CHARACTERS):
                lines = numbered(first, text.line - first)
                cells = _regular(data, columns, len(lines))
                if cells is None:
                    records = self._records(data, first)
                    rows = [[_text(each.get(key)) for key in columns] for each in records.values()]
                    cells, lines = (
                        text_frame(columns, rows),
                        pl.Series(records.keys(), dtype=pl.Int64),
                    )
                yield Block(cells, lines, text.advance())
                first = text.line

    def _records(self, data: bytes, first: int) -> dict[int, dict[str, Any]]:
        """The object on each line that is not blank, by line number."""
        decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
        records = {}
        for number, line in enumerate(data.decode().split("\n"), first):
            if not line.strip():
                continue
            try:
                records[number] = decoder.decode(line)
                if not isinstance(records[number], dict):
                    raise ValueError("this is not an object")
            except (ValueError, RecursionError) as error:
                cause = error.msg if isinstance(error, json.JSONDecodeError) else error
                raise InputError(
                    f"{self.file.name}, line {number}: {cause}. JSON Lines holds one whole object "
                    'on each line, such as {"y": 1, "p": 0.8}.'
                ) from None
        return records


def _regular(data: bytes, columns: Sequence[str], lines: int) -> pl.DataFrame | None:
    """The cells, if every line is strict JSON and no key occurs more often than there are lines."""
    if all(data.count(f'"{name}"'.encode(errors="replace")) <= lines for name in columns):
        with suppress(pl.exceptions.PolarsError):
            cells = pl.read_ndjson(data, schema=dict.fromkeys(columns, pl.String))
            return cells if cells.height == lines else None
    return None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} is repeated")
    return record


def _text(value: Any) -> str | None:
    if value is None or value != value:  # Python writes NaN for a missing value
        return None
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    return json.dumps(value, ensure_ascii=False)
