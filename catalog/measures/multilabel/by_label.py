"""Any measure of two classes over several labels a row, by running it on each label or row."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import numpy as np

from lossary.catalog.kinds.multilabel.kind import present
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.classification.areas import auc, average_precision
from lossary.catalog.measures.define import Bounded, PerUnit, Undefined
from lossary.catalog.measures.measure import Measure
from lossary.catalog.measures.multilabel import ranks
from lossary.catalog.measures.multilabel.averages import over_labels
from lossary.catalog.measures.multilabel.of_rows import NO_PAIR, NO_TRUE_LABEL
from lossary.catalog.summaries.base import Recipe, StoredRows, Sum, Summary
from lossary.losses.facts import Floats
from lossary.losses.stored import record

_ALL_ROWS_AT_ONCE: dict[Measure, tuple[Callable[[Rows], Floats], str]] = {
    auc: (ranks.roc_areas, NO_PAIR),
    average_precision: (ranks.precisions, NO_TRUE_LABEL),
}


@record
class EachLabel(Summary):
    """The summaries of each label by itself, and the weight of the rows that have it."""

    __slots__ = ("labels", "summaries", "true")

    def __init__(
        self, labels: tuple[Any, ...], summaries: Iterable[list[Summary]], true: Floats
    ) -> None:
        self.labels, self.summaries, self.true = labels, summaries, true

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        made = cls.lazily(rows, args)
        return cls(made.labels, list(made.summaries), made.true)

    @classmethod
    def lazily(cls, rows: Rows, recipes: Sequence[Recipe]) -> Self:
        """To be read once, with only one label's summaries in memory at a time."""
        summaries = (_summarise(own, recipes) for own in rows.reading.kind.each_label(rows))
        return cls(rows.reading.columns or (), summaries, rows.y.T @ rows.all_weights())

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        summaries = [*map(_merged, zip(*(part.summaries for part in parts), strict=True))]
        return cls(parts[0].labels, summaries, np.sum([part.true for part in parts], axis=0))


@record
class RowValues(Summary):
    """The mean of a value for each row, of which some may have none."""

    __slots__ = ("mean",)

    def __init__(self, mean: tuple[Any, ...]) -> None:
        self.mean = mean

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        values, why = _by_row(args[0], rows)
        return cls(tuple(PerUnit.of(values, rows.weights, why))[:5])

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        *sums, reasons = zip(*(part.mean for part in parts), strict=True)
        return cls((*map(sum, sums), max(reasons)))


class ByLabel:
    """`binary` is the measure of one label, with all its parameters."""

    def __init__(self, binary: Measure, average: str) -> None:
        self.binary, self.average = binary, average

    def recipes(self) -> tuple[Recipe, ...]:
        own = self.binary._recipes()
        if self.average in ("micro", "macro", "samples") and _is_mean_of_cells(self.binary):
            return (Recipe(Sum, (_mean_of_cells, {"binary": self.binary})),)
        if self.average == "samples":
            return (Recipe(RowValues, (self.binary,)),)
        keeps = any(issubclass(recipe.kind, StoredRows) for recipe in own)
        return (Recipe(StoredRows) if keeps else Recipe(EachLabel, own),)

    def terms(self, rows: Rows) -> Floats:
        if self.binary.has_per_observation:
            return _mean_of_cells(rows, self.binary)
        return _by_row(self.binary, rows)[0]

    def finish(self, summary: Any) -> Any:
        if isinstance(summary, Sum):
            return summary.mean
        if isinstance(summary, RowValues):
            return PerUnit(*summary.mean)
        if isinstance(summary, StoredRows):
            summary = EachLabel.lazily(summary.rows, self.binary._recipes())
        if self.average == "micro":
            return self.binary._finish(*_merged(summary.summaries), **self.binary.params)
        values, why = _finished(self.binary, summary.summaries)
        binned = any(isinstance(value, Bounded) for value in values)
        errors = np.array([getattr(each, "error_bound", 0) for each in values]) if binned else None
        return over_labels(
            summary.labels, np.array(values), summary.true, self.average, why, errors
        )


def _summarise(rows: Rows, recipes: Sequence[Recipe]) -> list[Summary]:
    with np.errstate(all="ignore"):
        return [kind.of(rows, *args) for kind, args in recipes]


def _merged(parts: Iterable[list[Summary]]) -> list[Summary]:
    return [type(column[0]).merged(column) for column in zip(*parts, strict=True)]


def _finished(binary: Measure, parts: Iterable[list[Summary]]) -> tuple[list[float], str]:
    """The value of each, and why the first that has none does not."""
    values, why = [], ""
    for summaries in parts:
        try:
            values.append(binary._finish(*summaries, **binary.params))
        except Undefined as reason:
            values.append(math.nan)
            why = why or str(reason)
    return values, why or "its arithmetic gave NaN"


def _is_mean_of_cells(binary: Measure) -> bool:
    """Whether its three plain averages are one and the same."""
    summed = [recipe.kind for recipe in binary._recipes()] == [Sum]
    return summed and binary.has_per_observation and binary.aggregation == "mean"


def _mean_of_cells(rows: Rows, binary: Measure) -> Floats:
    assert binary._terms is not None
    terms = binary._terms(rows.reading.kind.cells(rows), **binary.params).reshape(len(rows), -1)
    return terms.sum(axis=1) if binary.aggregation == "sum" else terms.mean(axis=1)  # type: ignore[no-any-return]


def _by_row(binary: Measure, rows: Rows) -> tuple[Floats, str]:
    """The measure on the labels of each row, and why it may be undefined."""
    if binary in _ALL_ROWS_AT_ONCE:
        values_of, why = _ALL_ROWS_AT_ONCE[binary]
        return values_of(rows), why
    kind, recipes = rows.reading.kind, binary._recipes()
    pairs = zip(present(rows.y), kind.dense(rows.pred), strict=True)
    each = (_summarise(kind.as_two_classes(rows, y, pred, None), recipes) for y, pred in pairs)
    values, why = _finished(binary, each)
    return np.array(values), why * bool(np.isnan(values).any())
