"""Excel and OpenDocument workbooks. A sheet is turned into CSV, and so is read by its rules."""

import io
from itertools import islice
from typing import Any

import polars as pl

from lossary.adapters.extras import require
from lossary.adapters.files.column_names import matches, some
from lossary.adapters.files.formats.delimited import DelimitedFile
from lossary.adapters.files.formats.raw import RawFile
from lossary.adapters.files.read_options import FileOption, ReadOptions
from lossary.losses.errors import InputError, Message, warn

MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class WorkbookFile(DelimitedFile):
    """One sheet, held in memory."""

    unit = "row"

    def __init__(self, file: RawFile, options: ReadOptions) -> None:
        fastexcel = require("fastexcel", "excel")
        try:
            with file.open() as stream:
                book = fastexcel.read_excel(stream.read())
            sheet = _choose_sheet(book, options.sheet, file.name)
            name = f"{file.name}, sheet {sheet!r}"
            text = _as_csv(book, sheet, options.decimal or ".")
        except fastexcel.FastExcelError as error:
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"{file.name} is an archive, or a damaged or locked workbook ({cause}). Save the "
                "table as .xlsx or CSV."
            ) from None
        if not text:
            raise InputError(f"{name} is empty.")
        plain = ReadOptions(separator=",", header_line=options.header_line)
        super().__init__(RawFile(name, io.BytesIO(text), file.path, file.status), plain)


def _choose_sheet(book: Any, asked: str | int | None, file: str) -> str:
    names: list[str] = book.sheet_names
    if asked is not None:
        if isinstance(asked, str) and (found := matches(asked, names)):
            return found[0]
        if str(asked).isdecimal() and 1 <= int(asked) <= len(names):
            return names[int(asked) - 1]
        raise InputError(
            f"{file} has no sheet {asked!r}. Its sheets, counted from 1, are {some(names, 20)}."
        )
    if len(names) == 1:
        return names[0]
    sheets = (book.load_sheet(name, header_row=None, n_rows=1) for name in names)
    used = (sheet.name for sheet in sheets if sheet.visible == "visible" and sheet.total_height)
    first, *others = [*islice(used, 2)] or names[:1]
    if others:
        warn(
            Message(
                f"{file} has the sheets {some(names)}, and only {first!r} is read. Choose with ",
                FileOption("sheet", first),
                ".",
            )
        )
    return str(first)


def _as_csv(book: Any, sheet: str, decimal: str) -> bytes:
    """A line for each row from the sheet's first, with every digit of every number."""
    # As text, a number is rounded to nine decimals; as a number, text such as 007 is parsed too.
    # Only numbers and truth values can be booleans, which tells the two apart.
    texts, numbers, booleans = (
        book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype).to_polars()
        for dtype in ("string", "float", "boolean")
    )
    columns = []
    for text, number, boolean in zip(texts, numbers, booleans, strict=True):
        numeric = boolean.is_not_null() & number.is_not_null() & ~text.is_in(["true", "false"])
        digits = number.cast(pl.String).str.strip_suffix(".0")
        # 1.234 could be taken for thousands, and 1.2340 cannot.
        digits = digits.str.replace(r"^-?[1-9]\d{0,2}\.\d{3}$", "${0}0")
        digits = digits.str.replace(".", decimal, literal=True)
        words = text.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "${1}")
        words = words.str.replace_all(r"[\r\n]+", " ")
        columns.append(digits.zip_with(numeric.fill_null(False), words))
    return pl.DataFrame(columns).write_csv(include_header=False).encode() if columns else b""
