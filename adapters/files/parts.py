"""What the file formats have in common: a file's bytes, its text, and blocks of its rows."""

import gzip
import io
import shutil
import signal
import sys
import weakref
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import mkdtemp
from typing import IO, NamedTuple, Protocol

import polars as pl

from lossary.adapters.files.read_options import FileOption
from lossary.losses.errors import InputError

BLOCK_CHARACTERS = 1 << 22


class RawFile:
    """A file that can be read more than once: standard input or a pipe is first copied to disk."""

    def __init__(self, path: str) -> None:
        self.name = "standard input" if path == "-" else path
        self.path = Path(path)
        if path == "-" or not self.path.is_file():
            folder = mkdtemp(prefix="lossary-")
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
            self.path = Path(folder, "input")
            if sys.platform != "win32":  # with Polars' handler, a waiting read outlasts Ctrl-C
                signal.siginterrupt(signal.SIGINT, True)
            with ExitStack() as stack:
                stream = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
                shutil.copyfileobj(stream, stack.enter_context(self.path.open("wb")))
        self.size = self.path.stat().st_size
        with self.path.open("rb") as stream:
            self.magic = stream.read(4)

    @contextmanager
    def text(self, encoding: str) -> Iterator["Text"]:
        with self.path.open("rb") as raw:
            stream = gzip.GzipFile(fileobj=raw) if self.magic.startswith(b"\x1f\x8b") else raw
            try:
                with io.TextIOWrapper(stream, encoding, errors="surrogateescape") as decoded:
                    yield Text(self.name, raw, decoded)
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                raise InputError(f"{self.name} is damaged or cut short: {error}.") from None
            except UnicodeError as error:
                raise InputError(
                    f"{self.name} is not {encoding} text ({error}). Name its own with ",
                    FileOption("encoding"),
                    ".",
                ) from None


class Text:
    """A file's text as UTF-8, in runs of whole lines that each end in a line feed."""

    def __init__(self, name: str, raw: IO[bytes], decoded: io.TextIOWrapper) -> None:
        self._name, self._raw, self._decoded = name, raw, decoded
        self._reported = 0
        self.line = 1
        """The number of the next line."""

    def read(self, characters: int = 0) -> bytes:
        """That many characters and the rest of their line; nothing at the end of the file."""
        text = self._decoded.read(characters) + self._decoded.readline()
        if text and not text.endswith("\n"):
            text += "\n"
        try:
            data = (text.removeprefix("\ufeff") if self.line == 1 else text).encode()
        except UnicodeEncodeError as error:  # undecodable bytes were kept, to find their line
            line = self.line + error.object.count("\n", 0, error.start)
            raise InputError(
                f"{self._name}, line {line}: this is not {self._decoded.encoding} text. Save the "
                "file as UTF-8, or name its encoding, such as ",
                FileOption("encoding", "cp1252"),
                " or utf-16.",
            ) from None
        self.line += data.count(b"\n")
        return data

    def advance(self) -> int:
        """The bytes of the file consumed since this was last asked."""
        before, self._reported = self._reported, self._raw.tell()
        return self._reported - before


class Block(NamedTuple):
    """Consecutive rows as the file holds them, with the line of each, and their size on disk."""

    cells: pl.DataFrame
    lines: pl.Series
    size: float


class TableFile(Protocol):
    """One file of a source."""

    file: RawFile
    columns: list[str]
    unit: str
    """What `Block.lines` counts: "line" or "row"."""
    usual_decimal: str | None
    """The decimal mark to assume where no cell shows it."""

    def blocks(self, columns: Sequence[str]) -> Iterator[Block]: ...


def numbered(first: int, count: int) -> pl.Series:
    return pl.int_range(first, first + count, eager=True)


def text_frame(columns: Sequence[str], rows: Sequence[Sequence[str | None]]) -> pl.DataFrame:
    return pl.DataFrame(
        {
            name: pl.Series([row[i] for row in rows], dtype=pl.String)
            for i, name in enumerate(columns)
        }
    )
