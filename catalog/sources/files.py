"""Rows from files, with each column read as the plan needs it."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, TypeVar

from lossary.adapters.columns.probabilities import classes_of_columns
from lossary.adapters.files.cell_labels import LateText
from lossary.adapters.files.source import Source
from lossary.catalog.kinds.base import Description
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.predictions.label import NOT_DECIDED
from lossary.catalog.kinds.truths import CLASS
from lossary.catalog.measures.measure import Measure
from lossary.catalog.scoring.columns import Columns, named
from lossary.catalog.scoring.plan import View, plan, takes_fractions
from lossary.catalog.sources.base import DataSource, S, Sink
from lossary.catalog.sources.file_layout import Layout, ReadLabel, first_labels, numeric_layout
from lossary.losses.errors import InputError

T = TypeVar("T")


class FileSource(DataSource):
    """`columns` are names in `source`. Labels in the options may be text."""

    in_memory = False

    def __init__(
        self, source: Source, columns: Columns, measures: dict[str, Measure], options: Options
    ) -> None:
        super().__init__(columns, measures, options)
        self.source, self._typed = source, options
        self._lay_out()

    def _lay_out(self) -> None:
        """Settle how each column is read, and which classes the options name."""
        source, options = self.source, self._typed
        layout = numeric_layout(source, self.columns)
        table = any(len(each) > 1 for each in layout.predictions)
        # Any later batch may have a fraction, so numbers stay numbers.
        soft = not table and takes_fractions(self.measures, options)
        described = Description(table, soft and source.looks_numeric(layout.truth[0]))
        views = plan(self.measures, described, options).views
        self.layout = layout = self._with_types(layout, views)
        if any(view.kind.by_name for view in views):
            given = zip(self.columns.each_prediction(), layout.predictions, strict=True)
            keyed = [dict(zip(named(a.y_pred) or (), b.values(), strict=True)) for a, b in given]
            self.layout = layout._replace(predictions=keyed)
        classifies = any(each._kind.truth is CLASS for each in self.measures.values())
        if (classifies or options.class_weights) and len(layout.truth) == 1:
            widest = max(1 + (options.positive is not None), *map(len, layout.predictions))
            seen, label = first_labels(source, layout, layout.truth, widest)
            self.options = _with_labels(options, label)
            if any(view.kind.by_class for view in views):
                given = zip(self.columns.each_prediction(), layout.predictions, strict=True)
                keyed = [_by_class(each.y_pred, own, seen, label) for each, own in given]
                self.layout = layout._replace(predictions=keyed)

    def _with_types(self, layout: Layout, views: list[View]) -> Layout:
        """A column is read as labels unless some measure needs numbers."""
        source = self.source
        truths = {view.truth.numeric for view in views} - {None}
        predictions = {view.kind.numeric for view in views} - {None}
        if not truths:
            text = not source.looks_numeric(layout.truth[0])
            return layout._replace(truth_is_labels=text, predicts_labels=text)
        labelled = predictions == {False}
        if labelled and self._typed.classes is None and not source.options.exact_labels:
            for name in (name for each in layout.predictions for name in each.values()):
                if source.looks_continuous(name):  # beside a truth in words, they would be words
                    raise InputError(
                        f"{name!r} holds fractions, but {next(iter(self.measures))} reads class "
                        "labels. ",
                        NOT_DECIDED,
                    )
        lone = all(len(each) == 1 for each in [layout.truth, *layout.predictions * labelled])
        return layout._replace(
            truth_is_labels=truths == {False},
            predicts_labels=labelled,
            encoded=lone and all(view.truth is CLASS for view in views),
        )

    def rereading(self, job: Callable[[], T]) -> T:
        """The result of a job that reads the rows, which starts again if labels turn to text."""
        try:
            return job()
        except LateText:
            self._lay_out()
        return self.rereading(job)

    def streamed(self, make: Callable[[dict[str, Measure], Options], S]) -> S:
        return self.rereading(partial(super().streamed, make))

    def whole(self) -> Columns:
        batch = self.rereading(lambda: self.source.read(**self.layout.fields()))
        return self.layout.columns(batch)

    def _pour(self, sink: Sink) -> None:
        for batch in self.source.batches(**self.layout.fields()):
            sink.update(self.layout.columns(batch))


def _by_class(
    given: Any, columns: dict[Any, str], seen: list[Any], label: ReadLabel
) -> dict[Any, str]:
    """Columns under the classes that they are named for, so that every batch reads them alike."""
    names = [str(name) for name in named(given) or ()]
    keys = names if len(names) == 1 else classes_of_columns(names, seen, seen, label)
    return dict(zip(keys, columns.values(), strict=True))


def _with_labels(options: Options, label: ReadLabel) -> Options:
    positive, classes, factors = options.positive, options.classes, options.class_weights
    if isinstance(classes, Iterable) and not isinstance(classes, str | set | frozenset):
        classes = [label(str(each)) for each in classes]
    if isinstance(factors, Mapping):
        factors = {label(str(each)): factor for each, factor in factors.items()}
    positive = None if positive is None else label(str(positive))
    return options._replace(positive=positive, classes=classes, class_weights=factors)
