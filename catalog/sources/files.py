"""Rows from files, with each column read as the measures need it."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from lossary.adapters.columns.classes import format_labels
from lossary.adapters.files.cell_labels import LateText, rereading
from lossary.adapters.files.column_names import name_key
from lossary.adapters.files.read_options import ReadOptions
from lossary.adapters.files.reader import Name, open_source
from lossary.adapters.files.source import Batch, Source
from lossary.catalog.measures.measure import Measure
from lossary.catalog.scoring.columns import Columns, named
from lossary.catalog.scoring.options import Options
from lossary.catalog.scoring.stream import Stream
from lossary.catalog.sources.base import DataSource, S
from lossary.losses.errors import InputError, warn

Label = Callable[[str], Any]
T = TypeVar("T")

_WORD_BREAK = re.compile(r"([\s_.:()\[\]])")


class Layout(NamedTuple):
    """What to read. A prediction maps the name that scoring sees to a column of the source."""

    truth: list[str]
    predictions: list[dict[Any, str]]
    weights: str | None
    by: dict[str, str]
    clusters: str | None
    truth_is_labels: bool = False
    predicts_labels: bool = False

    def fields(self) -> dict[str, list[str]]:
        """The arguments of `Source.batches`."""
        fields: dict[str, list[str]] = {
            "numbers": [*filter(None, [self.weights])],
            "labels": [],
            "groups": [*self.by.values(), *filter(None, [self.clusters])],
        }
        fields["labels" if self.truth_is_labels else "numbers"] += self.truth
        for each in self.predictions:
            fields["labels" if self.predicts_labels else "numbers"] += each.values()
        return fields

    def roles(self, batch: Batch, prediction: int = 0) -> Columns:
        true = batch.labels if self.truth_is_labels else batch.numbers
        predicted = batch.labels if self.predicts_labels else batch.numbers
        y_true = {name: true[name] for name in self.truth}
        y_pred = {key: predicted[name] for key, name in self.predictions[prediction].items()}
        return Columns(
            y_true if len(y_true) > 1 else y_true[self.truth[0]],
            y_pred.get(None, y_pred),
            batch.numbers.get(self.weights or ""),
            {shown: batch.groups[name] for shown, name in self.by.items()} or None,
            batch.groups.get(self.clusters or ""),
            batch.where,
        )


class FileSource(DataSource):
    """`roles` name the columns, and `against` a second prediction. Labels in options are text."""

    def __init__(
        self,
        source: Source,
        roles: Columns,
        measures: dict[str, Measure],
        options: Options,
        against: Any = None,
    ) -> None:
        super().__init__(roles, measures, options)
        self.source, self._against, self._typed = source, against, options
        self._lay_out()

    def _lay_out(self) -> None:
        """Settle how each column is read, and which classes the options name."""
        source, roles, against = self.source, self.roles, self._against
        measures, options = self.measures, self._typed
        layout = numeric_layout(source, roles, against)
        self.layout = layout = _for_measures(layout, source, measures, options)
        classifies = any(each.task == "classification" for each in measures.values())
        if (classifies or options.class_weights) and len(layout.truth) == 1:
            widest = max(1 + (options.positive is not None), *map(len, layout.predictions))
            seen, label = first_labels(source, layout, layout.truth, widest)
            self.options = _with_labels(options, label)
            if classifies and not layout.predicts_labels:
                given = zip([roles.y_pred, against], layout.predictions, strict=False)
                keyed = [self._by_class(each, own, seen, label) for each, own in given]
                self.layout = layout._replace(predictions=keyed)

    def rereading(self, job: Callable[[], T]) -> T:
        """The result of a job that reads the rows, which starts again if labels turn to text."""
        try:
            return job()
        except LateText:
            self._lay_out()
        return self.rereading(job)

    def streamed(self, kind: Callable[[dict[str, Measure], Options], S]) -> S:
        return self.rereading(partial(super().streamed, kind))

    def whole(self) -> Columns:
        return self.each_whole()[0]

    def each_whole(self) -> list[Columns]:
        """All the rows, with each of the predictions."""
        batch = self.rereading(lambda: self.source.read(**self.layout.fields()))
        return [self.layout.roles(batch, at) for at in range(len(self.layout.predictions))]

    def _pour(self, stream: Stream) -> None:
        for batch in self.source.batches(**self.layout.fields()):
            stream.update(self.layout.roles(batch))

    def _by_class(
        self, given: Any, columns: dict[Any, str], seen: list[Any], label: Label
    ) -> dict[Any, str]:
        """Probability or score columns under the classes that they are named for."""
        if len(columns) == 1:
            (name,), (column,) = _columns(given), columns.values()
            return {self._lone_class(str(name), seen, label): column}
        names = [str(name) for name in columns]
        known = {name_key(str(each)): each for each in seen}
        for spelt in _spellings(names):
            keys = [label(name) for name in spelt]
            keys = [key if key in seen else known.get(name_key(str(key)), key) for key in keys]
            if set(seen) <= set(keys) and len(set(keys)) == len(keys):
                return dict(zip(keys, columns.values(), strict=True))
        raise InputError(
            f"The prediction's columns, {format_labels(names)}, must name each class once: "
            f"{format_labels(seen)}. Add what is lacking, or give each column with its class, as "
            f"in --pred '{seen[0]}=COLUMN', or in Python {{{seen[0]!r}: 'COLUMN'}}."
        )

    def _lone_class(self, name: str, seen: list[Any], label: Label) -> Any:
        """Scoring refuses a lone column that is named exactly for the negative class."""
        positive, last = self.options.positive, _WORD_BREAK.split(name.rstrip(")]"))[-1]
        if positive is not None and name_key(str(positive)) not in (name_key(name), name_key(last)):
            for other in seen:
                if str(other) != name and name_key(str(other)) in (name_key(name), name_key(last)):
                    warn(f"{name!r} is read as the class {positive!r}, but is named for {other!r}.")
        return name


def feed_of_path(
    path: Name, roles: Columns, measures: dict[str, Measure], options: Options
) -> FileSource:
    reading = ReadOptions(missing="drop" if options.missing == "drop" else "error")
    return FileSource(open_source(os.fspath(path), reading), roles, measures, options)


def first_labels(
    source: Source, layout: Layout, columns: Sequence[str], enough: int
) -> tuple[list[Any], Label]:
    """The distinct values of `columns`, read until there are `enough`; and how text is a label."""
    found, label = distinct_until(
        source, layout, columns, lambda *seen: len(set().union(*seen)) >= enough
    )
    return list(dict.fromkeys(value for seen in found for value in seen)), label


def distinct_until(
    source: Source, layout: Layout, columns: Sequence[str], done: Callable[..., bool]
) -> tuple[list[dict[Any, None]], Label]:
    """Each column's distinct values, read until they satisfy `done`; and how text is a label."""

    def read() -> tuple[list[dict[Any, None]], Label]:
        found: list[dict[Any, None]] = [{} for _ in columns]
        for batch in source.batches(**layout.fields()):
            for name, seen in zip(columns, found, strict=True):
                values = batch.labels[name] if name in batch.labels else batch.numbers[name]
                distinct = (
                    np.unique(values) if isinstance(values, np.ndarray) else values.unique().sort()
                )
                seen.update(dict.fromkeys(np.asarray(distinct).tolist()))
            if done(*found):
                break
        return found, batch.label

    return rereading(read)


def numeric_layout(source: Source, roles: Columns, against: Any) -> Layout:
    """The columns that `roles` name, with the truth and the predictions read as numbers."""
    truth = [source.column(name, "truth") for name in _columns(roles.y_true).values()]
    predictions = [
        {key: source.column(name, "predictions") for key, name in _columns(each).items()}
        for each in (roles.y_pred, against)
        if each is not None
    ]
    for each in predictions:
        if own := [name for name in each.values() if name in truth]:
            raise InputError(f"The column {own[0]!r} cannot be both the truth and the prediction.")
    by = _columns(roles.by).items()
    return Layout(
        truth,
        [each if len(each) > 1 else {None: next(iter(each.values()))} for each in predictions],
        _one_column(source, roles.weights, "weights"),
        {source.column(name) if key == name else key: source.column(name) for key, name in by},
        _one_column(source, roles.clusters, "clusters"),
    )


def _for_measures(
    layout: Layout, source: Source, measures: dict[str, Measure], options: Options
) -> Layout:
    reads = {each.prediction for each in measures.values()}
    if reads == {None}:
        text = not source.looks_numeric(layout.truth[0])
        return layout._replace(truth_is_labels=text, predicts_labels=text)
    soft = all(each.loss and each.loss.reads == "probability" for each in measures.values())
    soft = soft and options.positive is None and source.looks_numeric(layout.truth[0])
    decided = options.threshold is not None or options.prediction in ("probability", "score")
    lone = all(len(each) == 1 for each in layout.predictions)
    labelled = reads <= {"label", None} and lone and not decided
    if labelled and options.classes is None and not source.options.exact_labels:
        for name in (each[None] for each in layout.predictions):
            if source.looks_continuous(name):  # beside a truth in words, they would become words
                raise InputError(
                    f"{name!r} holds fractions, but {next(iter(measures))} reads class labels. "
                    "For probabilities, pass threshold=0.5; for raw scores, prediction='score'."
                )
    classifies = reads <= {"label", "probability", "score", None}
    return layout._replace(truth_is_labels=classifies and not soft, predicts_labels=labelled)


def _columns(role: Any) -> dict[Any, str]:
    return named(role) or {}


def _one_column(source: Source, name: Any, role: str) -> str | None:
    if name is not None and not isinstance(name, str):
        raise InputError(f"{role} must name one column, not {name!r}.")
    return None if name is None else source.column(name)


def _with_labels(options: Options, label: Label) -> Options:
    positive, classes, factors = options.positive, options.classes, options.class_weights
    if isinstance(classes, Iterable) and not isinstance(classes, str | set | frozenset):
        classes = [label(str(each)) for each in classes]
    if isinstance(factors, Mapping):
        factors = {label(str(each)): factor for each, factor in factors.items()}
    positive = None if positive is None else label(str(positive))
    return options._replace(positive=positive, classes=classes, class_weights=factors)


def _spellings(names: list[str]) -> Iterator[list[str]]:
    """The names, then without more and more of what they share: p_cat, P(cat), cat_prob."""
    yield names
    words = [_WORD_BREAK.split(name) for name in names]
    for end in (0, -1):
        while min(map(len, words)) > 1 and len({each[end] for each in words}) == 1:
            for each in words:
                del each[end]
            yield ["".join(each) for each in words]
