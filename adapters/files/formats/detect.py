"""Recognising a file's format by its content."""

import re

from lossary.adapters.files.formats import workbook
from lossary.adapters.files.formats.arff import ArffFile, is_arff
from lossary.adapters.files.formats.columnar import ColumnarFile
from lossary.adapters.files.formats.delimited import DelimitedFile
from lossary.adapters.files.formats.json_records import JsonArrayFile, JsonLinesFile
from lossary.adapters.files.formats.raw import RawFile
from lossary.adapters.files.formats.table_file import TableFile
from lossary.adapters.files.read_options import ReadOptions
from lossary.losses.errors import InputError

_START_BYTES = 1 << 12
_JSON_ARRAY = re.compile(rb"\[(\{|\[|\]$)")


def open_table(file: RawFile, options: ReadOptions) -> TableFile:
    if file.magic.startswith(workbook.MAGIC):
        return workbook.WorkbookFile(file, options)
    if file.magic.startswith((b"PAR1", b"ARROW1", b"\xff\xff\xff\xff")):
        return ColumnarFile(file)
    if file.magic.startswith(b"FEA1"):
        raise InputError(f"{file.name} is Feather version 1. Save it as version 2, or as Parquet.")
    with file.text(options.encoding) as text:
        start = b"".join(text.read(_START_BYTES).split())
    if not start and file.size < _START_BYTES:
        raise InputError(f"{file.name} is empty.")
    named_json = file.name.lower().endswith((".jsonl", ".ndjson", ".json"))
    if _JSON_ARRAY.match(start) or (named_json and start.startswith(b"[")):
        return JsonArrayFile(file, options)
    if named_json or start.startswith((b'{"', b"{}")):
        return JsonLinesFile(file, options)
    if start.startswith((b"%", b"@")):
        with file.text(options.encoding) as text:
            if is_arff(text):
                return ArffFile(file, options)
    return DelimitedFile(file, options)
