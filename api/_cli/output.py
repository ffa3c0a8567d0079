"""Results as a table, JSON or CSV, on standard output or in a file."""

import csv
import io
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral, Real
from pathlib import Path
from typing import Literal

from lossary.adapters.display.strict_json import Row, json_text, strict
from lossary.adapters.display.tables import plain, text_table
from lossary.losses.errors import InputError

Format = Literal["table", "json", "csv"]

_FORMULA = re.compile(r"\s*[=+\-@]")
_SIGNED_NUMBER = re.compile(r"[+-]\d+(\.\d+)?")


def choose_format(*, json: bool = False, csv: bool = False, out: Path | None = None) -> Format:
    """The format that ``--json`` or ``--csv`` asks for, else the one that `out` is named for."""
    if json and csv:
        raise InputError("Pass --json or --csv, not both.")
    suffix = out.suffix.lower() if out and not (json or csv) else ""
    return "json" if json or suffix == ".json" else "csv" if csv or suffix == ".csv" else "table"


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


def check_place(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file to write.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft with the same suffix, which takes the place of `path` only once complete."""
    check_place(path)
    if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
        yield path
        return
    target = path.resolve()
    draft = target.with_name(f".{target.stem}.{os.getpid()}{path.suffix}")
    try:
        yield draft
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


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
