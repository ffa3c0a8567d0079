"""Rows from Dask collections. Each partition is tallied where it is, and only tallies move."""

import copy
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import dask
from dask.base import unpack_collections

from lossary.adapters.columns.arrays import is_deferred, library
from lossary.catalog.measures.measure import Measure
from lossary.catalog.scoring.columns import Columns
from lossary.catalog.scoring.options import Options
from lossary.catalog.scoring.stream import Stream
from lossary.catalog.sources.base import ONE_FRAME, DataSource
from lossary.losses.errors import InputError
from lossary.losses.threads import one_thread

_MERGED_AT_ONCE = 8


class DaskSource(DataSource):
    def __init__(
        self, roles: Columns, measures: dict[str, Measure], options: Options, data: Any
    ) -> None:
        super().__init__(roles, measures, options)
        self._columns: Callable[[Sequence[Any]], Columns]
        if data is not None:
            self._collections = [data[list(dict.fromkeys(roles.names()))]]
            self._columns = partial(_picked, roles)
            return
        given = roles.given()
        for role, each in given.items():
            several = isinstance(each, list | tuple | Mapping)
            columns = each.values() if isinstance(each, Mapping) else each if several else [each]
            if not all(is_deferred(one) and library(one) != "polars" for one in columns):
                raise InputError(f"{role} is not a Dask collection, as others are. {ONE_FRAME}")
        self._collections, repack = unpack_collections(given)
        self._columns = partial(_repacked, repack)

    def whole(self) -> Columns:
        return self._columns(dask.compute(*self._collections))

    def _pour(self, stream: Stream) -> None:
        tasks = _per_partition(_Tallier(stream, self._columns), _aligned(self._collections))
        while len(tasks) > 1:
            starts = range(0, len(tasks), _MERGED_AT_ONCE)
            tasks = [dask.delayed(_merged)(*tasks[at : at + _MERGED_AT_ONCE]) for at in starts]
        stream.absorb(tasks[0].compute()[0])


def _picked(roles: Columns, parts: Sequence[Any]) -> Columns:
    return roles.picked(parts[0])


def _repacked(repack: Callable[[Sequence[Any]], Any], parts: Sequence[Any]) -> Columns:
    return Columns(**repack(parts)[0])


class _Tallier:
    """From the partitions of one number to a list that holds their stream."""

    def __init__(self, empty: Stream, columns: Callable[[Sequence[Any]], Columns]) -> None:
        self._empty, self._columns = copy.deepcopy(empty), columns

    def __call__(self, *parts: Any, partition_info: Any) -> list[Stream]:
        def where(row: int) -> str:
            return f"position {row} of partition {partition_info['number']}"

        stream = copy.deepcopy(self._empty)
        with one_thread():
            stream.update(self._columns(parts)._replace(where=where))
        return [stream]


def _merged(*parts: list[Stream]) -> list[Stream]:
    """A new stream: Dask may need the inputs again, after losing a worker."""
    first = parts[0][0]
    whole = type(first)(first.measures, first.options)
    for (each,) in parts:
        whole.absorb(each)
    return [whole]


def _is_array(collection: Any) -> bool:
    return hasattr(collection, "chunks")


def _aligned(collections: Sequence[Any]) -> list[Any]:
    """With arrays cut into whole rows, and at the same places where their lengths are known."""
    if any(_is_array(each) and not each.ndim for each in collections):
        raise InputError("A Dask array of no dimensions is not a column.")
    found = [
        each.rechunk(dict.fromkeys(range(1, each.ndim), -1)) if _is_array(each) else each
        for each in collections
    ]
    if all(_is_array(each) and isinstance(each.shape[0], int) for each in found):
        if len(lengths := {each.shape[0] for each in found}) > 1:
            raise InputError(f"The Dask arrays differ in their number of rows: {sorted(lengths)}.")
        return [each.rechunk({0: found[0].chunks[0]}) for each in found]
    if len(counts := {each.npartitions for each in found}) > 1:
        raise InputError(
            f"The Dask columns differ in their number of partitions: {sorted(counts)}. {ONE_FRAME}"
        )
    return found


def _per_partition(tallier: _Tallier, collections: Sequence[Any]) -> list[Any]:
    """One graph for all the columns, so that what they share, such as a shuffle, runs once."""
    if any(map(_is_array, collections)):
        pieces = [each.to_delayed(optimize_graph=False) for each in collections]
        rows = zip(*(getattr(each, "flat", each) for each in pieces), strict=True)
        task = dask.delayed(tallier, pure=False)
        return [task(*row, partition_info={"number": at}) for at, row in enumerate(rows)]
    streams = collections[0].map_partitions(
        tallier,
        *collections[1:],
        meta=(None, object),
        enforce_metadata=False,
        transform_divisions=False,
    )
    return list(streams.to_delayed())
