"""A file to score, with the options for reading it."""

import glob
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from lossary.adapters.files.read_options import ReadOptions
from lossary.losses.errors import InputError
from lossary.losses.stored import public

FilePath = str | os.PathLike[str]


@public
@dataclass(frozen=True)
class File(ReadOptions):
    """A file for ``data=``, with the command line's options for reading it.

    A plain path needs none: ``data="sales.csv"`` is ``data=File("sales.csv")``. Nothing is read
    until it is scored.

    >>> File("sales.csv", encoding="cp1252", decimal=",", na_values=-999)
    File('sales.csv', encoding='cp1252', na_values=('-999',), decimal=',')

    Parameters
    ----------
    path
        A file, a pattern such as ``"part-*.csv"``, or a list of files with the same columns.
    """

    path: FilePath | Sequence[FilePath]

    def __post_init__(self) -> None:
        super().__post_init__()
        paths = self.path if isinstance(self.path, list | tuple) else [self.path]
        for each in paths:
            if not isinstance(each, str | os.PathLike):
                raise InputError(
                    f"File takes a path or a list of paths, not a {type(each).__name__}."
                )
        if paths is self.path:
            object.__setattr__(self, "path", tuple(paths))

    def __repr__(self) -> str:
        usual = vars(ReadOptions())
        given = (f", {k}={getattr(self, k)!r}" for k in usual if getattr(self, k) != usual[k])
        return f"File({self.path!r}{''.join(given)})"


def is_file(data: object) -> bool:
    """Whether ``data=`` is a path or a `File`."""
    return isinstance(data, str | os.PathLike | File)


def as_file(data: FilePath | File, *, drop_missing: bool = False) -> File:
    """Incomplete rows are dropped if either the call or the `File` asks for that."""
    file = data if isinstance(data, File) else File(data)
    return replace(file, missing="drop") if drop_missing else file


def find_files(paths: FilePath | Sequence[FilePath]) -> tuple[str, list[str]]:
    """A short name for `paths`, and the files that they name or match."""
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    names = [os.fspath(each) for each in given]
    found = [path for name in names for path in _expand(name)]
    if not found:
        raise InputError("Name a file to read, or - for standard input.")
    if len(set(map(os.path.realpath, found))) < len(found):
        raise InputError(
            f"A file is named twice by {', '.join(names)}; its rows would count twice."
        )
    return ", ".join(names) if len(names) < 4 else f"{names[0]} and {len(names) - 1:,} more", found


def _expand(name: str) -> list[str]:
    if os.path.isdir(name):
        example = os.path.join(name, "*.csv")
        raise InputError(f"{name} is a folder. Name its parts by a pattern, such as '{example}'.")
    if name == "-" or os.path.exists(name):
        return [name]
    if found := sorted(filter(os.path.isfile, glob.glob(name, recursive=True))):
        return found
    raise InputError(
        f"No file matches {name}." if glob.has_magic(name) else f"{name}: no such file."
    )
