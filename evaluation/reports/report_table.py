"""A report as users see it."""

import math
from collections.abc import Mapping
from itertools import compress, zip_longest
from typing import Any

from lossary.catalog.measures.measure import Measure
from lossary.evaluation.reports.disparity import Disparity, disparity_of
from lossary.evaluation.reports.group_table import GroupTable
from lossary.evaluation.reports.report_plot import plot_report
from lossary.evaluation.tables.table import with_error_bounds
from lossary.evaluation.tables.wide import WideTable, widen
from lossary.evaluation.uncertainty.expansion import undefined_in
from lossary.evaluation.uncertainty.results import Interval
from lossary.losses.stored import public

_MOST_CAVEATS = 5


@public
class Report(GroupTable):
    """A tidy table, with a line for each group, measure and, where asked for, class or target.

    `report["value"]` is a column, and iterating gives each line as a dict. `by` names the columns
    that hold the groups. `level`, `method` and `resamples` describe the intervals, or are None.
    """

    _shares_clusters = False
    """Whether a cluster of the intervals may have rows in several groups."""

    def __init__(
        self,
        columns: dict[str, list[Any]],
        by: tuple[str, ...],
        measures: Mapping[str, Measure],
        sample: Interval | None = None,
    ) -> None:
        self._columns = {}
        for name, column in columns.items():  # only the values can be binned
            own = {name: column}
            self._columns |= with_error_bounds(own) if name == "value" else own
        self._measures, self.by = measures, by
        self.level = sample.level if sample else None
        self.method = sample.method if sample else None
        self.resamples = sample.resamples if sample else None

    def plot(self, ax: Any = None, *, measure: Any = None) -> Any:
        """Draw one measure, by default the first, on `ax` or a new figure, and return the axes.

        Up to 40 lines are named, with any intervals. More are drawn against the groups' sizes.
        """
        return plot_report(self, ax, measure)

    def wide(self) -> WideTable:
        """The same numbers with a line for each group, and a column for each measure."""
        return widen(self, self.by)

    def disparity(self, reference: Any = None) -> Disparity:
        """Each group's difference from the group `reference`, and its ratio to it.

        `reference` is a group's label, or a tuple or dict for several columns; by default the
        group with the most weight. A report that has intervals gives them for both.

        >>> import lossary as lo
        >>> hired = lo.report("selection_rate", [1, 0, 1, 0], [1, 1, 1, 0], by=list("aabb"))
        >>> hired.disparity(reference="a")["ratio"]
        [1.0, 0.5]
        """
        return disparity_of(self, reference)

    def _about(self) -> dict[str, Any]:
        about = {"level": self.level, "method": self.method, "resamples": self.resamples}
        return about if self.method else {}

    def _header(self) -> list[str]:
        undefined = any(self._columns.get("undefined_resamples", ()))
        hidden = ["reason"] if undefined else ["reason", "undefined_resamples"]
        hidden += ["standard_error"] * bool(self.resamples)
        return [name for name in self._columns if name not in hidden]

    def _group_of(self, line: int) -> str:
        return ", ".join(self._cell(name, line) for name in self.by)

    def _notes(self) -> list[str]:
        return [*self._method_note(), *self._caveats()]

    def _method_note(self) -> list[str]:
        if self.level is None:
            return []
        drawn = f", {self.resamples:,} resamples" if self.resamples else ""
        return [f"{100 * self.level:g}% intervals: {self.method}{drawn}."]

    def _rests_on_some_resamples(self, line: int) -> bool:
        some = self._columns["undefined_resamples"][line] > 0
        return bool(some) and not math.isnan(self._columns["low"][line])

    def _caveats(self) -> list[str]:
        """A sentence for each kind of reason, with the first groups that it holds for."""
        kinds: dict[str, dict[Any, int]] = {}
        reasons = self._columns["reason"]
        lines = list(compress(range(len(self)), reasons)) if any(reasons) else []
        keys = zip(*([self._columns[name][at] for at in lines] for name in self.by), strict=True)
        for line, key in zip_longest(lines, keys):
            reason = reasons[line]
            if self.resamples and self.by and self._rests_on_some_resamples(line):
                reason = f"{self._columns['measure'][line]} {undefined_in('some')}"
            kinds.setdefault(reason, {})[key] = line
        sentences = []
        for reason, groups in list(kinds.items())[:_MOST_CAVEATS]:
            first = "; ".join(map(self._group_of, list(groups.values())[:3]))
            first += "; ..." * (len(groups) > 3)
            where = f"In {len(groups):,} group{'s' * (len(groups) > 1)} ({first}), "
            sentences.append(f"{where if self.by else ''}{reason}.")
        if len(kinds) > _MOST_CAVEATS:
            sentences.append(f"The column 'reason' has {len(kinds) - _MOST_CAVEATS:,} more.")
        return sentences
