"""What every result with a table can do: print, and convert to a dataframe or JSON."""

import datetime
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from lossary.adapters.display.strict_json import json_text
from lossary.adapters.display.tables import html_table, text_table

if TYPE_CHECKING:
    import polars as pl

_IN_POLARS = (str, int, float, list, datetime.date, datetime.time, datetime.timedelta, type(None))


class Shown:
    def _tidy(self) -> dict[str, Any]:
        """The dataframe's columns, as lists or arrays."""
        raise NotImplementedError

    def _records(self) -> Sequence[Mapping[str, Any]]:
        """The JSON's results."""
        raise NotImplementedError

    def _about(self) -> dict[str, Any]:
        """What the JSON says beside them."""
        raise NotImplementedError

    def _table(self) -> dict[str, Any]:
        """The arguments of `text_table`."""
        raise NotImplementedError

    def to_pandas(self) -> Any:
        """The whole table, in pandas."""
        import pandas as pd

        return pd.DataFrame(self._tidy())

    def to_polars(self) -> "pl.DataFrame":
        """The whole table. Labels that Polars has no type for, such as intervals, become text."""
        import polars as pl

        columns = {name: _for_polars(column) for name, column in self._tidy().items()}
        types = {"reason": pl.String} if "reason" in columns else None
        return pl.DataFrame(columns, schema_overrides=types, strict=False)

    def to_json(self) -> str:
        """Strict JSON, as the command line prints it: null for a number that is not finite."""
        return json_text(self._records(), self._about())

    def __repr__(self) -> str:
        return text_table(**self._table())

    def _repr_html_(self) -> str:
        return html_table(**self._table())


def _for_polars(column: Any) -> Any:
    if isinstance(column, np.ndarray):
        return column
    return [cell if isinstance(cell, _IN_POLARS) else str(cell) for cell in column]
