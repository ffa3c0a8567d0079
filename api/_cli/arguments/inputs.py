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

from lossary.adapters.files.read_options import ReadOptions
from lossary.adapters.files.reader import Files, open_source
from lossary.adapters.files.writing import check_place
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


def opened(file: str, parts: Sequence[str], reading: ReadOptions, *outs: Path | None) -> Files:
    """The files as one table. `parts` are the other words that no flag took.

    `outs` are all the files that the command will write. None of them may be one that is read.
    """
    for word in parts:
        if not (os.path.exists(word) or glob.has_magic(word)):
            raise InputError(
                f"{word!r} is neither a file nor a flag's value. Repeat a flag for each value, as "
                "in -m rms -m mae; a switch such as --ci or --json takes none."
            )
    written = [out for out in outs if out]
    for at, out in enumerate(written):
        check_place(out)
        if out.resolve() in map(Path.resolve, written[:at]):
            raise InputError(f"{out} is named for two outputs. Give each its own file.")
    source = open_source([file, *parts], reading)
    for out in written:
        if source.reads(out):
            _refuse_overwrite(out)
    return source


def check_not_read(out: Path | None, other: str | Path | None) -> None:
    """Refuse an output that is `other`, an input which is no table, such as a saved result."""
    if out and other and out.is_file() and os.path.exists(other) and out.samefile(other):
        _refuse_overwrite(out)


def _refuse_overwrite(out: Path) -> None:
    raise InputError(f"This would overwrite {out}, which is being read. Write to another file.")
