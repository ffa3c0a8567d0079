"""A file's bytes, and its text in runs of whole lines."""

import codecs
import gzip
import io
import os
import re
import shutil
import signal
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from lossary.adapters.files.read_options import FileOption
from lossary.losses.errors import InputError

BLOCK_BYTES = 1 << 22
HEAD_BYTES = 1 << 17

_CACHED_BYTES = 1 << 17
_CELL_LINES = 100
_LONE_RETURN = re.compile(rb"\r[^\n]")


class Span(NamedTuple):
    """Consecutive rows of a file: from byte to byte of text, or from row to row of Parquet."""

    start: int
    stop: int
    first_line: int


class Run(NamedTuple):
    """Whole lines as UTF-8, each ending in a line feed, and their size on disk."""

    data: bytes
    lines: range
    size: int


class RawFile:
    """Bytes that can be read more than once: a file on disk, or a copy of a stream."""

    def __init__(
        self, name: str, source: Path | IO[bytes], path: Path | None, status: os.stat_result | None
    ) -> None:
        """`path` is where another process finds it, and `status` that of the file it came from."""
        self.name, self._source, self.path, self.status = name, source, path, status
        with self.open() as stream:
            self.magic = stream.read(8)
            self.size = stream.seek(0, os.SEEK_END)

    @classmethod
    def at(cls, path: str) -> "RawFile":
        """Standard input or a pipe is copied to a file with no name, which no signal can leave."""
        if path != "-" and os.path.isfile(path):
            return cls(path, whole := Path(path).resolve(), whole, os.stat(path))
        if path == "-" and sys.stdin is None:
            raise InputError("Standard input is closed.")
        if sys.platform != "win32":  # with Polars' handler, a waiting read outlasts Ctrl-C
            signal.siginterrupt(signal.SIGINT, True)
        copy, status = tempfile.TemporaryFile(), None  # noqa: SIM115
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as stream:
            with suppress(io.UnsupportedOperation):
                status = os.fstat(stream.fileno())
            shutil.copyfileobj(stream, copy)
        file = cls("standard input" if path == "-" else path, copy, None, status)
        weakref.finalize(file, copy.close)
        return file

    def is_at(self, path: Path) -> bool:
        """Whether it is the file at `path`, as standard input is after ``< path``."""
        return bool(self.status and path.is_file() and os.path.samestat(self.status, path.stat()))

    def open(self) -> IO[bytes]:
        if isinstance(self._source, Path):
            return self._source.open("rb")
        return io.BufferedReader(_Cursor(self._source))

    def rewound(self) -> Path | IO[bytes]:
        """Its path, or the copy at its start: what Polars reads from."""
        if not isinstance(self._source, Path):
            self._source.seek(0)
        return self._source

    @contextmanager
    def text(self, encoding: str, span: Span | None = None) -> Iterator["Text"]:
        with self.open() as raw:
            try:
                yield Text(self, raw, encoding, span)
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                raise InputError(f"{self.name} is damaged or cut short: {error}.") from None
            except UnicodeError as error:
                raise InputError(
                    f"{self.name} is not {encoding} text ({error}). Name its own with ",
                    FileOption("encoding"),
                    ".",
                ) from None


class _Cursor(io.RawIOBase):
    """A position of its own in an open file, which closing it leaves open."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self._at = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._file.seek(self._at)
        self._at = int(self._file.seek(offset, whence))
        return self._at

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._at)
        count: int = self._file.readinto(buffer)
        self._at += count
        return count


class Text:
    """A file's text as UTF-8, in whole lines that each end in a line feed."""

    def __init__(self, file: RawFile, raw: IO[bytes], encoding: str, span: Span | None) -> None:
        self._name, self._raw, self._encoding = file.name, raw, encoding
        self._stream: Any = gzip.GzipFile(fileobj=raw) if file.magic[:2] == b"\x1f\x8b" else raw
        # UTF-8 is passed on as it is, unless its lines end in carriage returns alone.
        utf8 = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
        self._decodes = not utf8 or bool(_LONE_RETURN.search(self._stream.read(HEAD_BYTES)))
        self._position, self._stop, self.line = span or Span(0, sys.maxsize, 1)
        self._stream.seek(self._position)
        if self._decodes:
            self._stream = io.TextIOWrapper(self._stream, encoding, errors="surrogateescape")

    def read(self, size: int = 0) -> bytes:
        """About `size` bytes and the rest of their line; nothing at the end."""
        if self._position >= self._stop:
            return b""
        size = min(size, self._stop - self._position - 1)
        if size and self._stream is self._raw:  # find the end first, to copy the bytes only once
            self._raw.seek(size, os.SEEK_CUR)
            size += len(self._raw.readline())
            self._raw.seek(self._position)
            data = self._stream.read(size)
        else:
            data = self._stream.read(size) + self._stream.readline()
        self._position += len(data)
        data = self._checked(data)
        if self.line == 1:
            data = data.removeprefix(codecs.BOM_UTF8)
        if data and not data.endswith(b"\n"):
            data += b"\n"
        self.line += count_byte(data, b"\n")
        return data

    def runs(self) -> Iterator[Run]:
        """The rest of the text, a block at a time."""
        while True:
            first, start = self.line, self._raw.tell()
            if not (data := self.read(BLOCK_BYTES)):
                return
            yield Run(data, range(first, self.line), self._raw.tell() - start)

    def spans(self, size: int, *, quoted: bool) -> list[Span]:
        """The rest in spans of about `size` bytes; none if it can be read only from its start.

        With `quoted`, a span does not end between a pair of double quotes.
        """
        if self._stream is not self._raw:
            return []
        spans, start, first, quotes = [], self._position, self.line, 0
        for data, _, _ in self.runs():
            quotes += count_byte(data, b'"') if quoted and b'"' in data else 0
            if self._position - start < size:
                continue
            for _ in range(_CELL_LINES):
                quotes += self.read().count(b'"') if quotes % 2 else 0
            if quotes % 2 == 0:
                spans.append(Span(start, self._position, first))
                start, first = self._position, self.line
        return spans + [Span(start, self._position, first)] * (start < self._position)

    def _checked(self, data: Any) -> bytes:
        try:
            if isinstance(data, str):  # undecodable bytes were kept, to find their line
                return data.encode()
            if b"\r" in data:
                data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            if not data.isascii():
                data.decode()
            return bytes(data)
        except (UnicodeEncodeError, UnicodeDecodeError) as error:
            line = self.line + data.count("\n" if self._decodes else b"\n", 0, error.start)
            raise InputError(
                f"{self._name}, line {line}: this is not {self._encoding} text. Save the file as "
                "UTF-8, or name its encoding, such as ",
                FileOption("encoding", "cp1252"),
                " or utf-16.",
            ) from None


def count_byte(data: bytes, byte: bytes) -> int:
    """`data.count(byte)`, several times as fast."""
    if len(data) < 1 << 12:
        return data.count(byte)
    codes, code = np.frombuffer(data, np.uint8), ord(byte)
    starts = range(0, len(codes), _CACHED_BYTES)
    return sum(int(np.count_nonzero(codes[at : at + _CACHED_BYTES] == code)) for at in starts)
