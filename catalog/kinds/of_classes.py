"""What the kinds that predict a class share."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array, column_names
from lossary.adapters.columns.classes import find_classes
from lossary.adapters.columns.missing import refuse_missing
from lossary.adapters.columns.probabilities import align
from lossary.adapters.margins import Multiclass
from lossary.catalog.kinds.base import Example, Given, Kind, Matched
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.kinds.truths import CLASS
from lossary.losses.errors import Y_TRUE
from lossary.losses.facts import Floats


class OfClasses(Kind):
    """A prediction of a row's class. Its `widths` are numbers of classes, and all are tried."""

    truth = CLASS
    widths = (2, 3, 6)

    def labels(self, rows: Rows) -> Array:
        """The position of each row's predicted class."""
        raise NotImplementedError

    def from_probabilities(self, table: Floats) -> Array:
        """The prediction that says what this probability for each class says."""
        raise NotImplementedError

    def samples(
        self, rng: "np.random.Generator", rows: int, width: int, allowed: Callable[[Floats], Floats]
    ) -> Iterator[tuple[Array, Array]]:
        for skill, tied in ((1.0, False), (1.0, True), (0.0, True), (2.0, False)):
            y = rng.permutation(np.arange(rows) % (width + 1) % width)
            logits = rng.normal(size=(rows, width)) + skill * np.eye(width)[y]
            odds = 2 ** logits.round() if tied else np.exp(logits)
            yield y, self.from_probabilities(odds / odds.sum(axis=1, keepdims=True))


class ByClass(OfClasses):
    """A number for each class, or for the positive one of two, that is higher where likelier."""

    by_class = True
    singular: str
    """One of its numbers: "probability"."""
    even: float
    """A lone column's value where both classes are as likely: the default threshold."""
    example = Example(
        "Who left, and the predicted probability of leaving, weighted by account size",
        ["churn", "stay", "churn", "stay", "stay", "churn"],
        [0.9, 0.2, 0.4, 0.6, 0.1, 0.7],
        [3, 2, 1, 1, 4, 2],
        ', positive="churn"',
    )

    def match(self, given: Given, options: Options) -> list[Matched]:
        refuse_missing(given.y, Y_TRUE, options.where)
        if options.aligned:
            classes, pred = find_classes(given.y, classes=options.classes), given.pred
        else:
            names = column_names(given.inputs[1])
            classes, pred = align(given.y, given.pred, names, options.classes, options.positive)
        return [Matched(given.y.codes_in(classes.labels), pred, classes)]

    def complement(self, column: Floats) -> Floats:
        """The other class's column, from a lone one."""
        raise NotImplementedError

    def signed_scores(self, rows: Rows, multiclass: Multiclass | None) -> tuple[Floats, Floats]:
        """The ±1 targets and the scores that a margin loss reads."""
        raise NotImplementedError

    def log_losses(self, rows: Rows, clip: float) -> Floats:
        """−ln of the probability of each row's true class, which is raised to `clip`."""
        raise NotImplementedError

    def thresholds(self, ranked: Floats) -> Floats:
        """The values of `threshold=` that cut where a measure of ranks reads these scores."""
        return ranked

    def bar(self, rows: Rows) -> Any:
        """What the pivot's number must reach for that class to be predicted, by default."""
        return self.even

    def labels(self, rows: Rows) -> Array:
        classes, threshold = rows.classes, rows.reading.threshold
        if len(classes.labels) > 2:
            return rows.pred.argmax(axis=1)  # type: ignore[no-any-return]
        scores = rows.scores_of(classes.pivot)
        bar = self.bar(rows) if threshold is None else threshold
        return (scores >= bar if classes.pivot else scores < bar).view(np.int8)

    def arguments(self, rows: Rows) -> tuple[Any, ...]:
        if len(rows.classes.labels) > 2:
            return rows.y.astype(np.int64), rows.pred.copy()
        positive = rows.classes.positive_index()
        return (rows.y == positive).astype(np.int64), rows.scores_of(positive).copy()

    def sentence(self, columns: Mapping[Any, str]) -> str | None:
        if len(columns) == 1:
            return f"{next(iter(columns.values()))!r} is the {self.singular} of the positive class."
        if all(str(label) == name for label, name in columns.items()):
            return None
        return f"Columns: {', '.join(f'{name!r} for {key!r}' for key, name in columns.items())}."
