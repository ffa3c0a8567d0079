"""Where a call's rows are: in memory, or to be read a batch at a time."""

from collections.abc import Callable
from typing import Any, Protocol, Self, TypeVar

from lossary.catalog.kinds.options import Options
from lossary.catalog.measures.measure import Measure
from lossary.catalog.scoring.columns import Columns
from lossary.catalog.scoring.prepare import prepare
from lossary.catalog.scoring.scoring import Scoring
from lossary.catalog.scoring.stream import Stream
from lossary.catalog.scoring.tally import Tally

ONE_FRAME = 'Put the columns in one frame and name them: score(m, "y", "p", data=frame).'


class Sink(Protocol):
    """What takes a source's batches. A cluster fills copies of an empty one, and merges them."""

    def update(self, batch: Columns, /) -> None: ...
    def absorb(self, other: Self, /) -> Any: ...


S = TypeVar("S", bound=Sink)


class DataSource:
    """Rows to score, with the measures and options for them. These ones are in memory."""

    in_memory = True

    def __init__(self, columns: Columns, measures: dict[str, Measure], options: Options) -> None:
        self.columns, self.measures, self.options = columns, measures, options

    def whole(self) -> Columns:
        """All the rows, in memory."""
        return self.columns

    def prepared(self) -> Scoring:
        """All the rows, converted for the measures."""
        columns = self.whole()  # first, since reading a file can change the options
        return prepare(self.measures, columns, self.options)

    def streamed(self, make: Callable[[dict[str, Measure], Options], S]) -> S:
        """A new sink, made from the measures and options, that has been given all the rows."""
        sink = make(self.measures, self.options)
        self._pour(sink)
        return sink

    def tally(self) -> Tally:
        """The summaries of all the rows, in as little memory as the measures allow."""
        return self.prepared().tally() if self.in_memory else self.streamed(Stream).tally()

    def _pour(self, sink: Sink) -> None:
        sink.update(self.whole())
