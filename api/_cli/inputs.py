"""The arguments of the commands that read files.

``def score(file: FileName, /, *parts: str, reading: ReadFlags = AS_SAVED)`` takes paths, a glob or
``-``, and has a flag for each field of `ReadOptions`.
"""

import glob
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter, Token

from lossary._cli.output import check_place
from lossary.adapters.files.read_options import ReadOptions
from lossary.adapters.files.reader import Files, open_source
from lossary.losses.errors import InputError


def _not_an_option(_: object, name: str | None) -> None:
    if name and name.startswith("-") and name != "-":
        raise ValueError(f"{name} is not an option. If it is a file, write ./{name}.")


def _specs(_: object, tokens: Sequence[Token]) -> tuple[str, ...]:
    """``-m rms,mae`` is two measures. Commas inside brackets belong to a spec."""
    specs = []
    for token in tokens:
        spec = ""
        for piece in token.value.split(","):
            spec += piece
            if spec.count("(") > spec.count(")"):
                spec += ","
            else:
                specs.append(spec.strip())
                spec = ""
        specs += [spec[:-1]] * bool(spec)
    return tuple(specs)


FileName = Annotated[str, Parameter(allow_leading_hyphen=True, validator=_not_an_option)]
ReadFlags = Annotated[ReadOptions, Parameter(name="*", group=Group("Reading files"), negative=())]
Reading = ReadFlags
AS_SAVED = ReadOptions()
Several = Annotated[tuple[str, ...], Parameter(negative=(), show_default=False)]
Specs = Annotated[Several, Parameter(alias="-m", converter=_specs)]
Switch = Annotated[bool, Parameter(negative=(), show_default=False)]


def opened(file: str, parts: Sequence[str], reading: ReadOptions, out: Path | None) -> Files:
    """The files as one table. `parts` are the other words that no flag took."""
    for word in parts:
        if not (os.path.exists(word) or glob.has_magic(word)):
            raise InputError(
                f"{word!r} is neither a file nor a flag's value. Repeat a flag for each value, as "
                "in -m rms -m mae; a switch such as --ci or --json takes none."
            )
    if out:
        check_place(out)
    source = open_source([file, *parts], reading)
    if out and source.reads(out):
        raise InputError(f"--out would overwrite {out}, which is being read. Name another file.")
    return source
