"""A tidy table of measures in its wide form: a line for each group, a column for each measure."""

from collections.abc import Sequence
from typing import Any

from lossary.catalog.measures.measure import PARTS
from lossary.evaluation.tables.table import Table, as_columns
from lossary.losses.stored import public

_BESIDE_VALUE = ("error_bound", "standard_error", "low", "high")


@public
class WideTable(Table):
    """A line for each group, and a column for each measure.

    A measure with a value for each class or target has a column for each, as in `recall [cat]`.
    Limits follow their value, as `auc_low` and `auc_high`. `table["auc"]` is a column.
    """

    def __init__(self, columns: dict[str, list[Any]], by: Sequence[str], notes: list[str]) -> None:
        self._columns, self.by, self._own_notes = columns, tuple(by), notes

    def _about(self) -> dict[str, Any]:
        return {"notes": self._own_notes}

    def _notes(self) -> list[str]:
        return list(self._own_notes)

    def _cell(self, name: str, line: int) -> Any:
        cell = self._columns[name][line]
        if name not in self.by:
            return cell
        return "(missing)" if cell is None else str(cell)


def measure_name(key: str, label: Any) -> str:
    """A measure's key, with the class or target whose value is meant."""
    return key if label is None else f"{key} [{label}]"


def widen(tidy: Table, by: Sequence[str]) -> WideTable:
    """`by` names the columns of `tidy` that tell its groups apart."""
    fixed = [*by, *(name for name in ("rows", "weight") if name in tidy.columns)]
    groups: dict[tuple[Any, ...], dict[str, Any]] = {}
    for line in tidy:
        group = tuple(line[name] for name in by)
        wide = groups.setdefault(group, {name: line[name] for name in fixed})
        label = next((line[name] for name in PARTS if line.get(name) is not None), None)
        name = measure_name(line["measure"], label)
        name = f"{name}_value" if name in fixed else name
        wide[name] = line["value"]
        for beside in _BESIDE_VALUE:
            if line.get(beside) is not None:
                wide[f"{name}_{beside}"] = line[beside]
    return WideTable(as_columns(list(groups.values())), by, tidy._notes())
