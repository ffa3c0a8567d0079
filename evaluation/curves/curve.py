"""A curve from predictions as users see it, and one for each of several classes."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import numpy as np

from lossary.adapters.display.plots import Line, draw_lines
from lossary.adapters.display.tables import cell_text
from lossary.evaluation.tables.shown import Shown
from lossary.losses.facts import Floats
from lossary.losses.stored import public

_POINTS_SHOWN = 11
_CLASSES_SHOWN = 40


def the_class(label: Any) -> str:
    return "the positive class" if label is None else f"the class {label}"


@public
class Curve(Shown):
    """Points for the class `positive`, as arrays of one length. It unpacks into those arrays.

    >>> import lossary as lo
    >>> fprs, tprs, thresholds = lo.roc_curve([0, 1, 1], [0.5, 0.25, 0.75])
    >>> tprs
    array([0. , 0.5, 0.5, 1. ])
    """

    positive: Any
    """None where the rows hold only the negative class, so that its label is not known."""
    _name: ClassVar[str]
    _kind: ClassVar[str]
    """As the command line calls it."""
    _arrays: ClassVar[dict[str, str]]
    """From each column's name to the attribute that holds it; x and y come first."""
    _frame: ClassVar[dict[str, Any]]
    """The arguments of `draw_lines`."""

    def __iter__(self) -> Iterator[Floats]:
        return iter(self._tidy().values())

    def plot(self, ax: Any = None, *, label: str | None = None) -> Any:
        """Draw it on `ax`, or on a new figure, and return the axes. `label` names its line."""
        lines = [*self._lines(label), *self._baselines(shared=False)]
        return draw_lines(ax, lines, title=self._title(), **self._axes())

    def _tidy(self) -> dict[str, Any]:
        return {column: getattr(self, attribute) for column, attribute in self._arrays.items()}

    def _records(self) -> list[dict[str, Any]]:
        return [{"class": self.positive, **self._figures(), **self._tidy()}]

    def _about(self) -> dict[str, Any]:
        return {"curve": self._kind}

    def _figures(self) -> dict[str, float]:
        """The numbers that sum it up, by the names of their attributes."""
        return {}

    def _printed(self) -> list[Any]:
        """The figures as cells of a table."""
        return list(self._figures().values())

    def _axes(self) -> dict[str, Any]:
        return self._frame

    def _title(self) -> str:
        return f"{self._name} for {the_class(self.positive)}"

    def _legend(self, label: str | None) -> str:
        figures = ", ".join(f"{name} {cell_text(each)}" for name, each in self._figures().items())
        return f"{label} ({figures})" if label and figures else label or figures

    def _lines(self, label: str | None) -> list[Line]:
        x, y, *_ = self
        return [Line(x, y, self._legend(label))]

    def _baselines(self, *, shared: bool) -> list[Line]:
        """`shared` says that other classes are drawn with it, each followed by these."""
        return []

    def _notes(self) -> list[str]:
        return [f"{name}: {cell_text(value)}" for name, value in self._figures().items()]

    def _table(self) -> dict[str, Any]:
        columns = self._tidy()
        count = len(next(iter(self)))
        shown = np.linspace(0, count - 1, min(count, _POINTS_SHOWN)).round().astype(int)
        rows = [[column[row] for column in columns.values()] for row in shown]
        cut = [f"{len(shown)} of {count:,} points are shown."] if len(shown) < count else []
        notes = [*cut, *self._notes()]
        return {"header": list(columns), "rows": rows, "title": self._title(), "notes": notes}


@public
class Curves(Shown, Mapping[Any, Curve]):
    """A mapping from each class to its curve against the rest."""

    def __init__(self, curves: dict[Any, Curve]) -> None:
        self._curves = curves
        self._first = next(iter(curves.values()))

    def __getitem__(self, label: Any) -> Any:
        return self._curves[label]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._curves)

    def __len__(self) -> int:
        return len(self._curves)

    def plot(self, ax: Any = None) -> Any:
        """Draw them all on `ax`, or on a new figure, and return the axes."""
        lines = [
            line
            for label, curve in self._curves.items()
            for line in (*curve._lines(str(label)), *curve._baselines(shared=True))
        ]
        return draw_lines(ax, lines, title=self._title(), **self._first._axes())

    def _records(self) -> list[dict[str, Any]]:
        return [record for curve in self._curves.values() for record in curve._records()]

    def _about(self) -> dict[str, Any]:
        return self._first._about()

    def _title(self) -> str:
        return f"{self._first._name} for each class against the rest"

    def _tidy(self) -> dict[str, Any]:
        tables = [curve._tidy() for curve in self._curves.values()]
        counts = [len(next(iter(curve))) for curve in self._curves.values()]
        labels = np.array(list(self))
        if labels.dtype == object:
            labels = labels.astype(str)
        joined = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
        return {"class": labels.repeat(counts), **joined}

    def _table(self) -> dict[str, Any]:
        rows = [
            [str(label), len(next(iter(curve))), *curve._printed()]
            for label, curve in list(self._curves.items())[:_CLASSES_SHOWN]
        ]
        cut = [f"{len(rows)} of {len(self):,} classes are shown."] if len(rows) < len(self) else []
        header = ["class", "points", *self._first._figures()]
        return {"header": header, "rows": rows, "title": self._title(), "notes": cut}
