"""Matching the column names that users type with those in their files."""

import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches

from lossary.adapters.files.cell_numbers import quoted
from lossary.losses.errors import InputError


def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def matches(name: str, columns: Sequence[str]) -> list[str]:
    """The column spelt exactly so, else those that differ only in letter case or spaces."""
    if name in columns:
        return [name]
    return [column for column in columns if name_key(column) == name_key(name)]


def resolve(name: str, columns: Sequence[str], file: str) -> str:
    """The one of `columns` that `name` means."""
    found = matches(name, columns)
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"{file}: {name!r} could be any of {some(found)}. Spell it exactly.")
    keys = {name_key(column): column for column in columns}
    close = [keys[key] for key in get_close_matches(name_key(name), keys)]
    hint = f" Did you mean {' or '.join(map(quoted, close))}?" if close else ""
    if all(matches(piece, columns) for piece in name.split(",")):
        hint = " Name each column by itself, with its own flag."
    raise InputError(f"{file} has no column {name!r}.{hint} Its columns are {some(columns, 20)}.")


def align(
    columns: Sequence[str], file: str, first: Sequence[str], first_file: str
) -> dict[str, str]:
    """For each column of the first part, its name in another part."""
    found = {name: matches(name, columns) for name in first}
    own = {name: each[0] for name, each in found.items() if len(each) == 1}
    taken = set(own.values())
    lacking = [
        name for name in first if name not in own or (own[name] != name and own[name] in own)
    ]
    extra = [name for name in columns if name not in taken]
    if lacking or extra:
        faults = [f"lacks {some(lacking)}"] * bool(lacking) + [f"adds {some(extra)}"] * bool(extra)
        raise InputError(
            f"{file} does not have the columns of {first_file}: it {' and '.join(faults)}."
        )
    return own


def some(names: Sequence[str], most: int = 5) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + rest
