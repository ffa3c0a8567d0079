"""What measures keep of the rows. Summaries merge, so blocks, folds and streams are all alike."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import Classes
from lossary.adapters.columns.labels import Labels, concatenate, recoded
from lossary.adapters.columns.sparse import stacked
from lossary.adapters.columns.weights import is_extreme, shares_of, weighted_sum
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.kinds.units import Units
from lossary.catalog.summaries.quantiles import weighted_quantile
from lossary.losses.facts import Floats
from lossary.losses.stored import record

Terms = Callable[..., Array]
"""From ready rows, and parameters by name, to one number per row."""


class Summary:
    """Enough about some rows to finish a measure. It never changes once made."""

    __slots__ = ()

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        """The summary of ready rows that have some weight."""
        raise NotImplementedError

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        """The summary of all the parts' rows. The parts have the same classes."""
        raise NotImplementedError

    def relabelled(self, classes: Classes, positions: list[int]) -> Self:
        """This summary among more classes, of which its class c is number `positions[c]`."""
        return self

    def with_columns(self, columns: tuple[Any, ...]) -> Self | None:
        """This summary with these columns, of which any new ones are empty; None if it cannot."""
        return None


class Recipe(NamedTuple):
    """How to make a summary: `kind.of(rows, *args)`. Measures with equal recipes share one."""

    kind: type[Summary]
    args: tuple[Any, ...] = ()


@record
class Sum(Summary):
    """The weighted sum of one term per row, and their mean, which holds where the sum cannot."""

    __slots__ = ("mean", "total", "weight")

    def __init__(self, total: float, weight: float, mean: float | None = None) -> None:
        self.total, self.weight = total, weight
        self.mean = total / weight if mean is None else mean

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        terms, params = args
        return cls.of_values(terms(rows, **params), rows)

    @classmethod
    def of_values(cls, values: Array, rows: Rows) -> Self:
        mean = rows.mean(values) if is_extreme(rows.total) else None
        return cls(weighted_sum(values, rows.weights), rows.total, mean)

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        total, weight = sum(part.total for part in parts), sum(part.weight for part in parts)
        if not is_extreme(weight):
            return cls(total, weight)
        return cls(total, weight, sum(part.weight / weight * part.mean for part in parts))


def sum_of(terms: Terms, **params: Any) -> Recipe:
    return Recipe(Sum, (terms, params))


@record
class Maximum(Summary):
    """The largest term among the rows that have weight."""

    __slots__ = ("value",)

    def __init__(self, value: float) -> None:
        self.value = value

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        terms, params = args
        return cls(float(terms(rows, **params).max()))

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        return cls(float(np.max([part.value for part in parts])))


@record
class ClassTotals(Summary):
    """The weight of each true class."""

    __slots__ = ("classes", "totals")

    def __init__(self, classes: Classes, totals: Floats) -> None:
        self.classes, self.totals = classes, totals

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        totals = np.bincount(rows.y, rows.weights, len(rows.classes.labels))
        return cls(rows.classes, totals.astype(np.float64))

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        return cls(parts[0].classes, np.sum([part.totals for part in parts], axis=0))

    def relabelled(self, classes: Classes, positions: list[int]) -> Self:
        totals = np.bincount(positions, self.totals, len(classes.labels))
        return type(self)(classes, totals.astype(np.float64))


@record
class Moments(Summary):
    """Means and variances of the truth, the prediction and the residual ŷ - y.

    The means are kept as offsets from one row's values; see `Rows.centred`.
    """

    __slots__ = ("covariance", "offsets", "origin", "variances", "weight")

    def __init__(
        self, weight: float, origin: Floats, offsets: Floats, variances: Floats, covariance: float
    ) -> None:
        self.weight, self.origin, self.offsets = weight, origin, offsets
        self.variances = variances
        self.covariance = covariance
        """Of the truth and the prediction."""

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        columns = rows.y, rows.pred, rows.pred - rows.y
        origin, offsets, centred = zip(*map(rows.centred, columns), strict=True)
        variances = np.array([rows.mean(each * each) for each in centred])
        covariance = rows.mean(centred[0] * centred[1])
        return cls(rows.total, np.array(origin), np.array(offsets), variances, covariance)

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        shares, weight = shares_of([part.weight for part in parts])
        origin = parts[int(shares.argmax())].origin
        with np.errstate(all="ignore"):
            offsets = np.array([part.origin - origin + part.offsets for part in parts])
            mean = shares @ offsets
            apart = offsets - mean
            variances = shares @ ([part.variances for part in parts] + apart**2)
            covariance = shares @ ([part.covariance for part in parts] + apart[:, 0] * apart[:, 1])
        return cls(weight, origin, mean, variances, float(covariance))

    @property
    def means(self) -> Floats:
        """Of the truth, the prediction and the residual."""
        return self.origin + self.offsets


@record
class StoredRows(Summary):
    """The rows themselves, for measures that need their order or a second pass."""

    __slots__ = ("_blocks",)

    def __init__(self, blocks: list[Rows]) -> None:
        self._blocks = blocks

    @classmethod
    def of(cls, rows: Rows, *args: Any) -> Self:
        return cls([rows])

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        return cls([block for part in parts for block in part._blocks])

    def relabelled(self, classes: Classes, positions: list[int]) -> Self:
        def moved(rows: Rows) -> Rows:
            pred = rows.pred if rows.reading.kind.numeric else recoded(rows.pred, positions)
            reading = rows.reading._replace(classes=classes)
            new = Rows(recoded(rows.y, positions), pred, None, reading, rows.groups)
            return new.reweighted(rows.weights)

        return type(self)([moved(block) for block in self._blocks])

    def quantile(self, terms: Terms, level: float) -> float:
        """The `weighted_quantile` of one term per row."""
        with np.errstate(all="ignore"):
            return weighted_quantile(terms(self.rows), self.rows.weights, level)

    @property
    def rows(self) -> Rows:
        """All the rows, ready."""
        self.join()
        return self._blocks[0]

    def join(self) -> None:
        """Put the rows of many blocks in one array each."""
        if len(blocks := self._blocks) > 1:
            weighted = any(block.weights is not None for block in blocks)
            tabular = any(block.pred.ndim != blocks[0].pred.ndim for block in blocks)
            y = stacked([block.y for block in blocks])
            pred = stacked([block.table() if tabular else block.pred for block in blocks])
            weights = np.concatenate([each.all_weights() for each in blocks]) if weighted else None
            groups = blocks[0].groups and concatenate([b.groups for b in blocks if b.groups])
            reading = blocks[0].reading
            if reading.labels:
                y, pred, labels = in_common_codes([(b.y, b.pred, b.reading.labels) for b in blocks])
                reading = reading._replace(labels=labels)
            self._blocks = [Rows(y, pred, None, reading, groups).reweighted(weights)]


def in_common_codes(
    parts: Sequence[tuple[Array, Array, Any]],
) -> tuple[Array, Array, tuple[list[Any], list[Any]]]:
    """The parts' true codes, predicted codes and `Reading.labels`, one after another."""
    true, pred = (
        concatenate([Labels(part[side], part[2][side]) for part in parts]) for side in (0, 1)
    )
    return true.codes, pred.codes, (true.values, pred.values)


@record
class StoredUnits(StoredRows):
    """The rows of units, such as queries, any of which may go on in a later block or batch."""

    __slots__ = ("_units",)

    def __init__(self, blocks: list[Rows]) -> None:
        super().__init__(blocks)
        self._units: Units | None = None

    @property
    def units(self) -> Units:
        if self._units is None:
            self._units = Units.of(self.rows)
        return self._units
