"""Results as a table, JSON, CSV or a page, on standard output or in a file."""

import csv
import io
import json
import re
from collections.abc import Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Literal

from lossary.adapters.display.strict_json import Row, json_text, strict
from lossary.adapters.display.tables import plain, text_table
from lossary.adapters.files.writing import replacing as replacing
from lossary.losses.errors import InputError

Format = Literal["table", "json", "csv", "html"]

_BY_SUFFIX: dict[str, Format] = {".json": "json", ".csv": "csv", ".html": "html", ".htm": "html"}
_NOT_TEXT = frozenset(
    {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".docx", ".doc", ".odt", ".pptx", ".rtf", ".pdf"}
    | {".parquet", ".pq", ".arrow", ".feather", ".ipc", ".avro", ".orc", ".h5", ".npy", ".npz"}
    | {".pkl", ".pickle", ".joblib", ".rds", ".db", ".sqlite", ".lossary", ".ipynb"}
    | {".png", ".svg", ".jpg", ".jpeg", ".gif", ".webp", ".tif", ".tiff", ".eps"}
    | {".gz", ".bz2", ".xz", ".zst", ".zip", ".tar", ".7z"}
)
_OTHER_TEXT = frozenset({".tsv", ".jsonl", ".ndjson", ".yaml", ".yml", ".toml", ".xml", ".arff"})
_FORMULA = re.compile(r"\s*[=+\-@]")
_SIGNED_NUMBER = re.compile(r"[+-]\d+(\.\d+)?")


def choose_format(
    *, json: bool = False, csv: bool = False, out: Path | None = None, html: bool = False
) -> Format:
    """The format that ``--json`` or ``--csv`` asks for, else the one that `out` is named for.

    `html` says that the command can make a page. A name that promises a format which cannot be
    written is refused, so that no file holds other than what its name says.
    """
    if json and csv:
        raise InputError("Pass --json or --csv, not both.")
    asked: Format | None = "json" if json else "csv" if csv else None
    suffix = out.suffix.lower() if out else ""
    named = _BY_SUFFIX.get(suffix, "table")
    if named == "html" and html:
        if asked:
            raise InputError(f"--{asked} does not go with --out {out}, which names a page.")
        return named
    if named == "html" or suffix in _NOT_TEXT or (suffix in _OTHER_TEXT and not asked):
        raise InputError(
            f"--out {out}: this command cannot write {suffix} files. End the name in "
            f"{'.html, ' * html}.json or .csv (which a spreadsheet opens), or .txt for the table."
        )
    return asked or named


def print_rows(
    rows: Sequence[Row],
    format: Format = "table",
    *,
    title: str = "",
    notes: Sequence[str] = (),
    extra: Row | None = None,
    out: Path | None = None,
) -> None:
    """Print `rows`, or write them to `out`.

    `title` and `notes` belong to the table, and `extra` to the top level of the JSON.
    """
    if format == "json":
        text = json_text(rows, extra)
    elif format == "csv":
        text = csv_text(rows)
    else:
        text = text_table(*_grid(rows), title=title, notes=notes)
    write_text(text, out)


def write_text(text: str, out: Path | None) -> None:
    """Print `text`, such as a page of HTML, or make it the content of `out`."""
    if out is None:
        print(text)
    else:
        with replacing(out) as draft:
            draft.write_text(text + "\n", encoding="utf-8")


def csv_text(rows: Sequence[Row]) -> str:
    """CSV with numbers in full, and with no text that a spreadsheet would run as a formula."""
    header, cells = _grid(rows)
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(map(_csv_cell, header))
    writer.writerows(map(_csv_cell, line) for line in cells)
    return buffer.getvalue().removesuffix("\n")


def _grid(rows: Sequence[Row]) -> tuple[list[str], list[list[object]]]:
    header = list(dict.fromkeys(key for row in rows for key in row))
    return header, [[row.get(key) for key in header] for row in rows]


def _csv_cell(cell: object) -> str:
    if cell is None:
        return ""
    if isinstance(cell, Real):
        return str(cell) if isinstance(cell, Integral) else repr(float(cell))
    if isinstance(cell, list | tuple) or getattr(cell, "shape", None):
        return json.dumps(strict(cell))
    text = str(cell)
    runs = _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text)
    return "'" + plain(text) if runs else plain(text)
