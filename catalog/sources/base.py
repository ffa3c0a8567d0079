"""Rows that are named in a table, or are not in memory yet."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar

from lossary.adapters.columns.arrays import is_deferred, library
from lossary.adapters.columns.classes import format_labels
from lossary.catalog.measures.measure import Measure
from lossary.catalog.scoring.columns import Columns, named
from lossary.catalog.scoring.options import Options
from lossary.catalog.scoring.stream import Stream
from lossary.losses.errors import InputError

S = TypeVar("S", bound=Stream)

ONE_FRAME = 'Put the columns in one frame and name them: score(m, "y", "p", data=frame).'


class DataSource(ABC):
    """Rows to score, with the options as they apply to them."""

    in_memory = False

    def __init__(self, roles: Columns, measures: dict[str, Measure], options: Options) -> None:
        self.roles, self.measures, self.options = roles, measures, options

    @abstractmethod
    def whole(self) -> Columns:
        """All the rows, in memory."""

    def streamed(self, kind: Callable[[dict[str, Measure], Options], S]) -> S:
        """A new stream of all the rows."""
        stream = kind(self.measures, self.options)
        self._pour(stream)
        return stream

    def _pour(self, stream: Stream) -> None:
        stream.update(self.whole())


class _InMemory(DataSource):
    in_memory = True

    def whole(self) -> Columns:
        return self.roles


def open_source(
    roles: Columns, data: Any, measures: dict[str, Measure], options: Options
) -> DataSource:
    """The feed of the columns that `roles` name in `data`, or without it that they are."""
    is_file = isinstance(data, str | os.PathLike)
    if is_file or is_deferred(data):
        for role, each in roles.given().items():
            if not named(each):
                raise InputError(
                    f"With this data=, {role} must name its column, not be a {type(each).__name__}."
                )
    if is_file:
        from lossary.catalog.sources.files import feed_of_path

        return feed_of_path(data, roles, measures, options)
    if data is not None:
        _check_names(roles, data)
        if not is_deferred(data):
            return _InMemory(roles.picked(data), measures, options)
    lead = next(each for each in (data, *roles) if is_deferred(each))
    if library(lead) == "polars":
        from lossary.catalog.sources.lazy_frames import LazySource

        return LazySource(roles, measures, options, data)
    from lossary.catalog.sources.dask_collections import DaskSource

    return DaskSource(roles, measures, options, data)


def _check_names(roles: Columns, data: Any) -> None:
    if hasattr(data, "collect_schema"):
        columns = data.collect_schema().names()
    elif hasattr(data, "columns") or isinstance(data, dict):
        columns = list(
            getattr(data, "column_names" if library(data) == "pyarrow" else "columns", data)
        )
    else:
        raise InputError(f"data must be a dataframe or a file's path, not a {type(data).__name__}.")
    for name in roles.names():
        if name not in columns:
            raise InputError(f"data has no column {name!r}. It has {format_labels(columns, 20)}.")
