"""The running tallies of rows that come in batches."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

from lossary.adapters.columns.arrays import as_array
from lossary.adapters.columns.classes import warn_if_coded_differently
from lossary.adapters.columns.missing import NothingLeft, position
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.measures.measure import Measure
from lossary.catalog.scoring.columns import Columns
from lossary.catalog.scoring.merge import merged
from lossary.catalog.scoring.plan import check_classes
from lossary.catalog.scoring.prepare import Plans, prepare
from lossary.catalog.scoring.scoring import Scoring
from lossary.catalog.scoring.suspects import Suspects, added, remark_on
from lossary.catalog.scoring.tally import Tally
from lossary.catalog.summaries.base import StoredRows
from lossary.losses.errors import InputError
from lossary.losses.stored import record

Key = tuple[Any, ...]

_UNMERGED = 8
_ROWS_A_BATCH_PAYS_FOR = 1024


def keeps_rows(measure: Measure) -> bool:
    """Whether its memory grows with the number of rows."""
    return any(issubclass(recipe.kind, StoredRows) for recipe in measure._recipes())


@record
class Stream:
    """The tallies of each group, which here is only (). A call that raises changes nothing."""

    _suspects: Suspects = ()

    def __init__(self, measures: dict[str, Measure], options: Options) -> None:
        self.measures, self.options = measures, options
        self._keeps = [key for key, each in measures.items() if keeps_rows(each)]
        self._tallies: dict[Key, list[Tally]] = {}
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
        except NothingLeft:
            size = len(as_array(batch.y_true, "y_true"))
            self._take(self._split(batch, None, size) if size else {}, None, size, *labels)
            return
        if copy and self._keeps:
            parts = [part._replace(rows=_copied(part.rows)) for part in scoring.parts]
            scoring = scoring._replace(parts=parts)
        tallies = self._split(batch, scoring, scoring.size + scoring.dropped)
        self._take(tallies, _emptied(next(iter(tallies.values()))[0]), 0, *labels)
        self._suspects = added(self._suspects, scoring.suspects)

    def absorb(self, other: Self) -> Self:
        """Add the batches of a stream with the same measures and options."""
        tallies = {key: list(own) for key, own in other._tallies.items()}
        self._take(tallies, other._blank, other._lost, [*other._true], [*other._predicted])
        self._suspects = added(self._suspects, other._suspects)
        return self

    def tallies(self) -> dict[Key, Tally]:
        """Each group's tally, all with the same classes."""
        if self._blank is None:
            fault = "Every row has a missing value" if self._lost else "There are no rows"
            raise InputError(f"{fault}, so there is nothing to score.")
        warn_if_coded_differently([*self._true], [*self._predicted])
        remark_on(self._suspects)
        found = {key: self._merged(own) for key, own in self._tallies.items()}
        key, first = next(iter(found.items()))
        return found | {key: first._replace(dropped=first.dropped + self._lost)}

    def tally(self) -> Tally:
        return self.tallies()[()]

    def _prepare(self, batch: Columns, options: Options) -> Scoring:
        return prepare(self.measures, batch, options, self._plans)

    def _split(self, batch: Columns, scoring: Scoring | None, size: int) -> dict[Key, list[Tally]]:
        return {(): [] if scoring is None else [scoring.tally()]}

    def _take(
        self,
        tallies: dict[Key, list[Tally]],
        blank: Tally | None,
        lost: int,
        true: Sequence[Any],
        predicted: Sequence[Any],
    ) -> None:
        if blanks := [each for each in (self._blank, blank) if each is not None]:
            # This is the one step that can raise, so it comes before any change.
            self._blank = _checked(merged(blanks, self.options.positive))
        self._lost += lost
        self._true.update(dict.fromkeys(true))
        self._predicted.update(dict.fromkeys(predicted))
        for key, new in tallies.items():
            own = self._tallies.setdefault(key, [])
            own += new
            # Merging kept rows copies them, so the more there are the longer it waits.
            waits = own[0].rows // _ROWS_A_BATCH_PAYS_FOR if own and self._keeps else 0
            if len(own) > _UNMERGED + waits:
                own[:] = [_joined(self._merged(own))]

    def _merged(self, tallies: list[Tally]) -> Tally:
        assert self._blank is not None
        return merged([self._blank, *tallies], self.options.positive)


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


def _joined(tally: Tally) -> Tally:
    """With the kept rows of many small batches in one array each."""
    for piece in tally.pieces:
        for summaries in piece.summaries.values():
            for summary in summaries:
                if isinstance(summary, StoredRows):
                    _ = summary.rows
    return tally
