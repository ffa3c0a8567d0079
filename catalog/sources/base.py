"""Where a call's rows are: in memory, or to be read a batch at a time."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar

from lossary.catalog.kinds.options import Options
from lossary.catalog.measures.measure import Measure
from lossary.catalog.scoring.columns import Columns
from lossary.catalog.scoring.prepare import prepare
from lossary.catalog.scoring.scoring import Scoring
from lossary.catalog.scoring.tally import Tally

if TYPE_CHECKING:
    from lossary.catalog.scoring.grouped.tallies import GroupTallies

ONE_FRAME = 'Put the columns in one frame and name them: score(m, "y", "p", data=frame).'


class Sink(Protocol):
    """What takes a source's batches. A cluster fills copies of an empty one, and merges them."""

    def update(self, batch: Columns, /) -> None: ...
    def absorb(self, other: Self, /) -> Any: ...


S = TypeVar("S", bound=Sink)


class DataSource:
    """Rows to score, with the measures and options for them. These ones are in memory."""

    in_memory = True
    spills = True
    """Whether this process reads the batches, and so can put their rows on its disk."""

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
        """The summaries of all the rows. Those that are rows are in memory."""
        if self.in_memory:
            return self.prepared().tally()
        from lossary.catalog.scoring.stream import Stream

        return self.streamed(Stream).tally()

    def results(self) -> dict[str, Any]:
        """The measures' values, in as little memory as they allow."""
        if self.in_memory:
            return self.tally().results(self.options)
        with self.tallies() as tallies:
            return tallies.whole.results(self.options)

    @contextmanager
    def tallies(self) -> Iterator["GroupTallies"]:
        """Each group's summaries. Rows on disk or on a cluster last only as long as the block."""
        # Imported here, so that a first plain score does not wait for them.
        from lossary.catalog.scoring.grouped.tallies import tallies_by
        from lossary.catalog.scoring.groups import segments_of
        from lossary.catalog.scoring.stream import Stream
        from lossary.catalog.sources.shards.stream import ShardedStream, can_shard

        if self.in_memory:
            scoring, given = self.prepared(), self.columns
            beside = {"y_true": given.y_true, "y_pred": given.y_pred, "weights": given.weights}
            yield tallies_by(
                scoring, segments_of(given.by, scoring.size + scoring.dropped, **beside)
            )
            return
        with ExitStack() as stack:

            def sharded(measures: dict[str, Measure], options: Options) -> Stream:
                stack.close()  # that of a reading that had to start again
                return stack.enter_context(closing(ShardedStream(measures, options, self.spills)))

            shards = self.columns.by is None and can_shard(self.measures)
            yield self.streamed(sharded if shards else Stream).tallies()

    def _pour(self, sink: Sink) -> None:
        sink.update(self.whole())
