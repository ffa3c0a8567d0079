"""The running tallies of rows that come in batches."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from lossary.adapters.columns.classes import warn_if_coded_differently
from lossary.adapters.columns.missing import NothingLeft, position
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.measure import Measure
from lossary.catalog.scoring.columns import Columns
from lossary.catalog.scoring.grouped.tallies import GroupTallies, grouped_tally
from lossary.catalog.scoring.groups import Numbering, named_columns
from lossary.catalog.scoring.merge import merged
from lossary.catalog.scoring.plan import check_classes
from lossary.catalog.scoring.prepare import Plans, prepare
from lossary.catalog.scoring.scoring import Scoring
from lossary.catalog.scoring.suspects import Suspects, added, remark_on
from lossary.catalog.scoring.tally import Tally
from lossary.catalog.summaries.base import StoredRows
from lossary.losses.errors import InputError
from lossary.losses.facts import Floats
from lossary.losses.stored import record

_UNMERGED = 8
_ROWS_A_BATCH_PAYS_FOR = 1024


def keeps_rows(measure: Measure) -> bool:
    """Whether its memory grows with the number of rows."""
    return any(issubclass(recipe.kind, StoredRows) for recipe in measure._recipes())


@record
class Stream:
    """The tallies of batches, by group if they have `by`. A call that raises changes nothing."""

    _groups: Numbering | None = None
    _sizes: Floats
    """With groups: the rows and the weight of each."""
    _suspects: Suspects = ()

    def __init__(self, measures: dict[str, Measure], options: Options) -> None:
        self.measures, self.options = measures, options
        self._keeps = [key for key, each in measures.items() if keeps_rows(each)]
        self._waiting: list[Tally] = []
        """Not yet merged. With groups, their summaries are `Grouped`."""
        self._blank: Tally | None = None
        """No rows, but all the classes so far."""
        self._lost = 0
        """The rows of batches that had none complete."""
        self._true: dict[Any, None] = {}
        self._predicted: dict[Any, None] = {}

    @cached_property
    def _plans(self) -> Plans:
        return {}

    def __getstate__(self) -> dict[str, Any]:
        return {name: each for name, each in vars(self).items() if name != "_plans"}

    def update(self, batch: Columns, *, copy: bool = False) -> None:
        """Add a batch. With `copy`, the caller may change its arrays afterwards."""
        labels: list[Sequence[Any]] = [(), ()]

        def note_labels(*own: Sequence[Any]) -> None:
            labels[:] = own

        options = self.options._replace(where=batch.where or position, check_coding=note_labels)
        try:
            scoring = self._prepare(batch, options)
            size = scoring.size + scoring.dropped
        except NothingLeft as nothing:
            scoring, size = None, nothing.rows
        if scoring is not None and copy and self._keeps:
            parts = [part._replace(rows=_copied(part.rows)) for part in scoring.parts]
            scoring = scoring._replace(parts=parts)
        groups, tallies = None, []
        if batch.by is not None and size and named_columns(batch.by):
            own, codes = Numbering.of(batch.by, size, y_true=batch.y_true, y_pred=batch.y_pred)
            sizes = np.zeros((2, len(own.codes)))
            if scoring is not None:
                tally, sizes = grouped_tally(scoring, codes, len(own.codes))
                tallies = [tally]
            groups = own, sizes
        elif scoring is not None:
            tallies = [scoring.tally()]
        blank = _emptied(tallies[0]) if tallies else None
        self._take(tallies, groups, blank, 0 if tallies else size, *labels)
        self._suspects = added(self._suspects, scoring.suspects if scoring else ())

    def absorb(self, other: Self) -> Self:
        """Add the batches of a stream with the same measures and options."""
        groups = (other._groups, other._sizes) if other._groups else None
        labels = [*other._true], [*other._predicted]
        self._take([*other._waiting], groups, other._blank, other._lost, *labels)
        self._suspects = added(self._suspects, other._suspects)
        return self

    def tally(self) -> Tally:
        """Of all the rows."""
        if self._blank is None:
            fault = "Every row has a missing value" if self._lost else "There are no rows"
            raise InputError(f"{fault}, so there is nothing to score.")
        warn_if_coded_differently([*self._true], [*self._predicted])
        remark_on(self._suspects)
        whole = self._merged()
        return whole._replace(dropped=whole.dropped + self._lost)

    def tallies(self) -> GroupTallies:
        """Of each group, all with the same classes."""
        whole = self.tally()
        if self._groups is None:
            return GroupTallies((), [()], whole, np.array([[whole.rows], [whole.weight]]))
        keys, places = self._groups.in_print_order()
        whole = whole.with_summaries(lambda each: each.renumbered(places, len(keys)))
        return GroupTallies([*self._groups.orders], keys, whole, self._sizes[:, places.argsort()])

    def _prepare(self, batch: Columns, options: Options) -> Scoring:
        return prepare(self.measures, batch, options, self._plans)

    def _take(
        self,
        tallies: list[Tally],
        groups: tuple[Numbering, Floats] | None,
        blank: Tally | None,
        lost: int,
        true: Sequence[Any],
        predicted: Sequence[Any],
    ) -> None:
        # Only these two steps can raise, so they come before any other change.
        if groups and self._groups:
            self._groups.check_room(groups[0])
        if blanks := [each for each in (self._blank, blank) if each is not None]:
            self._blank = _checked(merged(blanks, self.options.positive))
        self._lost += lost
        self._true.update(dict.fromkeys(true))
        self._predicted.update(dict.fromkeys(predicted))
        self._waiting += self._renumbered(tallies, *groups) if groups else tallies
        # Merging kept rows copies them, so the more there are the longer it waits.
        kept = self._waiting[0].rows if self._waiting and self._keeps else 0
        if len(self._waiting) > _UNMERGED + kept // _ROWS_A_BATCH_PAYS_FOR:
            self._waiting = [joined(self._merged())]

    def _renumbered(self, tallies: list[Tally], groups: Numbering, sizes: Floats) -> list[Tally]:
        """Take in the `groups` of these tallies, which then get the codes that they have here."""
        if self._groups is None:
            self._groups, self._sizes = Numbering(), np.zeros((2, 0))
        codes, count = self._groups.take_in(groups), len(self._groups.codes)
        self._sizes = np.pad(self._sizes, [(0, 0), (0, count - self._sizes.shape[1])])
        self._sizes[:, codes] += sizes
        return [x.with_summaries(lambda each: each.renumbered(codes, count)) for x in tallies]

    def _merged(self) -> Tally:
        assert self._blank is not None
        return merged([self._blank, *self._waiting], self.options.positive)


def _checked(tally: Tally) -> Tally:
    """Batches of two classes each may have more between them."""
    for piece in tally.pieces:
        if classes := piece.reading.classes:
            for key in piece.keys:
                check_classes(key, tally.measures[key], classes)
    return tally


def _copied(rows: Rows) -> Rows:
    weights = None if rows.weights is None else rows.weights.copy()
    groups = rows.groups and rows.groups._replace(codes=rows.groups.codes.copy())
    return Rows(rows.y.copy(), rows.pred.copy(), weights, rows.reading, groups)


def _emptied(tally: Tally) -> Tally:
    pieces = [piece._replace(weight=0.0, summaries={}) for piece in tally.pieces]
    return Tally(tally.measures, pieces, 0)


def joined(tally: Tally) -> Tally:
    """With the kept rows of many small batches in one array each."""
    for piece in tally.pieces:
        for summaries in piece.summaries.values():
            for summary in summaries:
                if isinstance(summary, StoredRows):
                    summary.join()
    return tally
