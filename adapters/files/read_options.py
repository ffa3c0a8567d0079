"""How to read a file. Commands show these fields as flags."""

from dataclasses import dataclass
from typing import Literal

from lossary.losses.errors import InputError


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file.

    Parameters
    ----------
    encoding
        The encoding of a text file, such as cp1252 or utf-16.
    na_values
        Text that marks a missing value, as an empty cell does. Repeat it for several.
    exact_labels
        Read labels as text, exactly as spelt: Yes is not yes, and 1 is not 1.0.
    missing
        Refuse a row that lacks a needed value, or drop it and say so.
    separator
        The character between cells, or "tab". By default, the one that fits the first lines.
    decimal
        The decimal mark. The other of point and comma may then group thousands.
    header_line
        The line that holds the column names. By default, the first after any title.
    """

    encoding: str = "utf-8"
    na_values: tuple[str, ...] = ()
    exact_labels: bool = False
    missing: Literal["error", "drop"] = "error"
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    header_line: int | None = None

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding)
        except LookupError:
            raise InputError(
                f"--encoding {self.encoding!r} is not a text encoding. Try utf-8, cp1252 or utf-16."
            ) from None
        if self.separator in ("tab", r"\t"):
            object.__setattr__(self, "separator", "\t")
        if (mark := self.separator) is not None and (len(mark.encode()) != 1 or mark in '"\r\n'):
            raise InputError(f"--separator takes one character, such as ';', or tab; not {mark!r}.")
        if self.header_line is not None and self.header_line < 1:
            raise InputError(f"--header-line counts from 1, so it cannot be {self.header_line}.")
