"""Refusing columns whose rows are labelled differently."""

from collections.abc import Iterator, Mapping
from typing import Any

from lossary.adapters.columns.containers import library, row_index
from lossary.losses.errors import InputError, Message, warn


def check_indexes(**columns: Any) -> None:
    """Rows are paired by position, so the labels that pandas and xarray give them must agree."""
    kept: list[tuple[str, Any]] = []
    lengths: set[int] = set()
    for name, column in _labelled(columns):
        for earlier, other in kept:
            _compare(name, column, earlier, other)
        # pandas indexes of one length are equal by now, so the first stands for the rest.
        if library(column) != "xarray":
            if len(column) in lengths:
                continue
            lengths.add(len(column))
        kept.append((name, column))


def _labelled(columns: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, column in columns.items():
        if isinstance(column, Mapping):
            yield from _labelled({f"{name}[{key!r}]": each for key, each in column.items()})
        elif hasattr(column, "iloc") or library(column) == "xarray":
            yield name, column


def _compare(name: str, column: Any, earlier: str, other: Any) -> None:
    in_xarray = [library(each) == "xarray" for each in (column, other)]
    if all(in_xarray) and column.dims != other.dims and {*column.dims} == {*other.dims}:
        raise InputError(
            name,
            f" has the dimensions {column.dims}, but {earlier} has {other.dims}. Transpose it.",
        )
    own, theirs = row_index(column), row_index(other)
    if own is None or theirs is None or len(own) != len(theirs) or own.equals(theirs):
        return
    message = Message(
        f"The {'xarray' if in_xarray[0] else 'pandas'} index of ",
        name,
        f" differs from that of {earlier}, so their rows may not belong together. Align them "
        f"with .loc[{earlier}.index], or pass .to_numpy() to pair them by position.",
    )
    shared = own.isin(theirs)
    if not any(in_xarray) or shared.all():
        raise InputError(message)
    # Other coordinates may label the same rows, as a forecast's issue time and valid time do.
    if shared.any() or all(in_xarray):
        warn(message)
