"""A result that is a tidy table."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from lossary.adapters.columns.classes import format_labels
from lossary.catalog.measures.define import Bounded
from lossary.catalog.registry.specs import is_several, resolve
from lossary.evaluation.tables.shown import Shown
from lossary.losses.errors import InputError

OF_DIFFERENCE = ("against", "difference", "p_value")
OWN_LIMITS = ("value_low", "value_high", "against_low", "against_high")
"""The columns that a comparison adds, and those of the two values' own intervals."""

_MOST_LINES = 60


def keys_among(keys: Collection[str], asked: Any) -> list[str]:
    """The keys of a result that `asked` names: a key or measure, several, or None for all."""
    if asked is None:
        return list(keys)
    given = asked if is_several(asked) else [asked]
    found = [each if isinstance(each, str) else repr(resolve(each)) for each in given]
    if not found or not set(found) <= set(keys):
        raise InputError(f"measure must be among {format_labels(keys)}, not {asked!r}.")
    return found


def with_error_bounds(columns: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """Each column that has binned values is followed by one with their bounds."""
    found = {}
    for name, column in columns.items():
        found[name] = column
        if Bounded in set(map(type, column)):
            beside = "error_bound" if name in ("value", "measurement") else f"{name}_error_bound"
            found[beside] = [getattr(cell, "error_bound", None) for cell in column]
    return found


def as_lines(columns: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(columns, line, strict=True)) for line in zip(*columns.values(), strict=True)]


def as_columns(lines: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """With None where a line lacks a column. The fullest line sets the order."""
    names = dict.fromkeys(name for line in sorted(lines, key=len, reverse=True) for name in line)
    return {name: [line.get(name) for line in lines] for name in names}


def table_of(
    lines: Sequence[Mapping[str, Any]], title: str = "", notes: Sequence[str] = ()
) -> dict[str, Any]:
    """The arguments of `text_table` for these lines."""
    columns = as_columns(lines)
    rows = list(zip(*columns.values(), strict=True))
    return {"header": list(columns), "rows": rows, "title": title, "notes": list(notes)}


def shortened(header: list[str], count: int, cells: Callable[[int], list[Any]]) -> dict[str, Any]:
    """The arguments of `text_table` for `count` lines, with the middle of a long table left out."""
    lines, end = range(count), _MOST_LINES // 3
    if count <= _MOST_LINES:
        return {"header": header, "rows": list(map(cells, lines)), "notes": []}
    rows = [*map(cells, lines[:end]), ["..."] * len(header), *map(cells, lines[-end:])]
    note = f"{2 * end} of {count:,} lines; to_polars() and to_pandas() have all."
    return {"header": header, "rows": rows, "notes": [note]}


class Table(Shown):
    """`table["value"]` is a column, and iterating gives each line as a dict."""

    def __init__(self, columns: dict[str, list[Any]]) -> None:
        self._columns = with_error_bounds(columns)

    @property
    def columns(self) -> list[str]:
        return list(self._columns)

    def __len__(self) -> int:
        return len(next(iter(self._columns.values())))

    def __getitem__(self, column: str) -> list[Any]:
        if column not in self._columns:
            raise KeyError(f"{column!r} is not among the columns {self.columns}")
        return list(self._columns[column])

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for line in zip(*self._columns.values(), strict=True):
            yield dict(zip(self._columns, line, strict=True))

    def _tidy(self) -> dict[str, Any]:
        return self._columns

    def _records(self) -> list[dict[str, Any]]:
        return [{k: v for k, v in line.items() if v or k != "reason"} for line in self]

    def _notes(self) -> list[str]:
        raise NotImplementedError

    def _header(self) -> list[str]:
        return self.columns

    def _cell(self, name: str, line: int) -> Any:
        return self._columns[name][line]

    def _table(self) -> dict[str, Any]:
        header = self._header()
        shown = shortened(header, len(self), lambda at: [self._cell(name, at) for name in header])
        return {**shown, "notes": [*shown["notes"], *self._notes()]}
