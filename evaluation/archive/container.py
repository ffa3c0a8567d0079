"""The zip itself: writing it in one step, and refusing one that is damaged or too new."""

import io
import json
import zipfile
import zlib
from collections.abc import Callable, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from lossary.adapters.files.file import FilePath
from lossary.adapters.files.writing import replacing
from lossary.losses.errors import InputError

FORMAT = 1
MANIFEST = "lossary.json"

T = TypeVar("T")
ReadTable = Callable[[str], pl.DataFrame]

_DAMAGE = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
    pl.exceptions.PolarsError,
    zipfile.BadZipFile,
    zlib.error,
)


class Tables(dict[str, pl.DataFrame]):
    """The Parquet files of one archive, by name."""

    def add(self, subject: str, table: pl.DataFrame) -> str:
        """The name of the file that holds `table`. Equal ones, as a leaderboard has, share it."""
        alike = [name for name in self if name.startswith(subject)]
        for name in alike:
            if self[name].schema == table.schema and self[name].equals(table):
                return name
        self[name := f"{subject}{f'-{len(alike) + 1}' * bool(alike)}.parquet"] = table
        return name


def write_archive(path: FilePath, manifest: Mapping[str, Any], tables: Tables) -> None:
    """The file at `path` is replaced only once the new one is complete."""
    document = {"format": FORMAT, "lossary": version("lossary"), **manifest}
    text = json.dumps(document, indent=1, allow_nan=False)
    with replacing(Path(path)) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(MANIFEST, text, zipfile.ZIP_DEFLATED)
        for name, table in tables.items():
            buffer = io.BytesIO()
            table.write_parquet(buffer)
            archive.writestr(name, buffer.getbuffer())


def read_archive(path: FilePath, build: Callable[[dict[str, Any], ReadTable], T]) -> T:
    """What `build` makes of the manifest and the tables. If it fails, the file is to blame."""
    with Path(path).open("rb") as file:
        if file.read(2) != b"PK":
            raise _foreign(path)
        try:
            with zipfile.ZipFile(file) as archive:
                if MANIFEST not in archive.namelist():
                    raise _foreign(path)
                manifest = json.loads(archive.read(MANIFEST))
                if manifest["format"] > FORMAT:
                    raise InputError(
                        f"{path} was saved in format {manifest['format']}, by lossary "
                        f"{manifest.get('lossary')}, and this one reads formats up to {FORMAT}. "
                        "Upgrade lossary."
                    )
                return build(manifest, cache(lambda name: pl.read_parquet(archive.read(name))))
        except InputError:
            raise
        except _DAMAGE as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"{path} is damaged or incomplete ({cause}).") from error


def _foreign(path: FilePath) -> InputError:
    return InputError(
        f"{path} is not a saved result. Those are written by the method save, or by --save."
    )
