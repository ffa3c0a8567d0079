"""What a report and its disparities share: lines that are named by groups."""

from typing import Any

from lossary.catalog.measures.measure import PARTS
from lossary.evaluation.tables.table import Table


class GroupTable(Table):
    by: tuple[str, ...]

    def _cell(self, name: str, line: int) -> Any:
        """Labels are text, so that no number among them is rounded."""
        cell = self._columns[name][line]
        if name in self.by:
            return "(missing)" if cell is None else str(cell)
        return str(cell) if name in PARTS and cell is not None else cell
