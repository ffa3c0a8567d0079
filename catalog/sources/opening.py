"""The one way in: from a call's arguments, `data=` among them, to the source of its rows."""

from collections.abc import Mapping
from typing import Any

from lossary.adapters.columns.classes import format_labels
from lossary.adapters.columns.containers import is_deferred, library
from lossary.adapters.files.file import is_file
from lossary.catalog.kinds.options import Options, split_options
from lossary.catalog.measures.measure import Measure
from lossary.catalog.registry.specs import resolve_all
from lossary.catalog.scoring.columns import Columns, named, split_groupings
from lossary.catalog.sources.base import DataSource
from lossary.losses.errors import InputError

_DEFAULTS = Options()


def open_call(measure: Any, columns: Columns, data: Any, keywords: Mapping[str, Any]) -> DataSource:
    """`keywords` are the options, the measures' parameters, and columns such as `query`."""
    if not keywords:
        return open_source(columns, resolve_all(measure), _DEFAULTS, data)
    columns, keywords = split_groupings(columns, keywords)
    options, parameters = split_options(keywords)
    return open_source(columns, resolve_all(measure, parameters, options), options, data)


def open_source(
    columns: Columns, measures: dict[str, Measure], options: Options, data: Any = None
) -> DataSource:
    """The source of the columns that are named in `data` or, without it, are given themselves."""
    if data is None and not is_deferred(columns.y_true):
        return DataSource(columns, measures, options)
    if is_file(data) or is_deferred(data):
        for role, each in columns.given().items():
            if not named(each):
                raise InputError(
                    f"With this data=, {role} must name its column, not be a {type(each).__name__}."
                )
    if is_file(data):
        from lossary.adapters.files.reader import open_data
        from lossary.catalog.sources.files import FileSource

        table = open_data(data, drop_missing=options.missing == "drop")
        return FileSource(table, columns, measures, options)
    if data is not None:
        _check_names(columns, data)
        if not is_deferred(data):
            return DataSource(columns.picked(data), measures, options)
    if library(columns.y_true if data is None else data) == "polars":
        from lossary.catalog.sources.lazy_frames import LazySource

        return LazySource(columns, measures, options, data)
    from lossary.catalog.sources.dask_collections import DaskSource

    return DaskSource(columns, measures, options, data)


def _check_names(columns: Columns, data: Any) -> None:
    if hasattr(data, "collect_schema"):
        known = data.collect_schema().names()
    elif hasattr(data, "columns") or isinstance(data, dict):
        known = list(
            getattr(data, "column_names" if library(data) == "pyarrow" else "columns", data)
        )
    else:
        raise InputError(f"data must be a dataframe or a file's path, not a {type(data).__name__}.")
    for name in columns.names():
        if name not in known:
            raise InputError(f"data has no column {name!r}. It has {format_labels(known, 20)}.")
