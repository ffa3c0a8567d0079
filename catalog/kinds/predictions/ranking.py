"""A score for each item of a query, by which its items are put in order."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array, column_names
from lossary.adapters.columns.classes import Classes
from lossary.adapters.columns.labels import Column
from lossary.adapters.columns.missing import check_finite, refuse_missing
from lossary.adapters.columns.names import match_targets
from lossary.adapters.models.estimators import Operation
from lossary.catalog.kinds.base import Example, Given, Kind, Matched
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.kinds.truths import Truth
from lossary.losses.errors import Y_PRED, Y_TRUE, InputError, Option
from lossary.losses.facts import Floats


class _Relevance(Truth):
    """How relevant an item is to its query, from 0 for not at all."""

    task = "ranking"

    def convert(self, column: Any, options: Options, name: str = Y_TRUE) -> Column:
        """A sparse table is made dense, as the scores beside it are."""
        dense = column.toarray() if hasattr(column, "toarray") else column
        return super().convert(dense, options, name)

    def level(self, values: Array) -> Array:
        return values[:, 0]


class RankingScores(Kind):
    """Either a row for each item, with its query; or a row for each query, and a column an item."""

    name, title, noun = "ranking", "Ranked lists", "rankings"
    per_row = "a score for each item of a query"
    truth, grouping, unit_nouns = _Relevance(), "query", ("query", "queries")
    usual = ("ndcg(k=10)", "mean_average_precision", "mrr")
    methods = ("predict_proba", "decision_function", "predict")
    widths = (6,)
    example = Example(
        "Three searches with four results each, weighted by how often each is made",
        [[3, 0, 1, 0], [0, 0, 2, 0], [1, 1, 0, 0]],
        [[0.9, 0.5, 0.7, 0.1], [0.8, 0.6, 0.4, 0.2], [0.3, 0.9, 0.6, 0.4]],
        [5, 1, 2],
    )

    def from_classes(self, output: Array, classes: Classes, operation: Operation) -> Array:
        """A classifier of the grades ranks by the expected grade or, for two, by its score."""
        grades = np.array(classes.known, np.float64)
        if output.ndim == 1:
            return output if grades[classes.pivot] == grades.max() else -output
        if operation == "predict_proba":
            return (output[:, : len(grades)] * (grades - grades.min())).sum(axis=1)  # type: ignore[no-any-return]
        raise InputError(
            "A score for each of several grades does not put the items in order. Use a ranker, a "
            "regressor, or a classifier that has predict_proba."
        )

    def match(self, given: Given, options: Options) -> list[Matched]:
        y, pred, query = given.y, given.pred, Option("query")
        if y.shape != pred.shape:
            raise InputError(
                f"{given.key} needs a score for each item's relevance, but ",
                Y_TRUE,
                f" has shape {y.shape} and ",
                Y_PRED,
                f" {pred.shape}.",
            )
        if y.ndim == 1 and given.groups is None:
            raise InputError(
                f"{given.key} ranks the items of each query, but was given one column. Name each "
                "row's query with ",
                query,
                ", or pass tables with a row for each query and a column for each item.",
            )
        if y.ndim == 2 and given.groups is not None:
            raise InputError("In tables each row is a query already. Leave out ", query, ".")
        own, other = map(column_names, given.inputs)
        if y.ndim == 2 and own and other:
            pred = pred[:, match_targets(own, other)]
        return [Matched(y, pred)]

    def check(self, rows: Rows, where: Callable[[int], str]) -> None:
        check_finite(rows.y, Y_TRUE, where)
        if math.isnan(rows.pred.min()):
            refuse_missing(rows.pred, Y_PRED, where, _UNRETRIEVED)

    def arguments(self, rows: Rows) -> tuple[Any, ...]:
        """The relevances and the scores of one query."""
        return rows.y.flatten(), rows.pred.flatten()

    def extremes(self, width: int) -> Iterator[tuple[Array, Array]]:
        for size in (1.0, 100.0):
            y = size * np.tile(np.arange(width) < 2, (2, 1))
            yield from ((y, y), (y, -y), (y, np.full(y.shape, -np.inf)))

    def samples(
        self, rng: "np.random.Generator", rows: int, width: int, allowed: Callable[[Floats], Floats]
    ) -> Iterator[tuple[Array, Array]]:
        # Two items are relevant, so that with k=2, each can be at its best.
        y = rng.permuted(np.tile(np.maximum(2.0 - np.arange(width), 0), (rows, 1)), axis=1)
        yield y, rng.normal(size=y.shape) + y
        for skill, tied in ((0.5, False), (0.5, True), (0.0, True)):
            y = rng.choice([0.0, 0.0, 0.0, 1.0, 2.0], (rows, width))
            y[np.arange(rows), rng.integers(width, size=rows)] += 1
            scores = rng.normal(size=y.shape) + skill * y
            yield y, scores.round() if tied else scores


_UNRETRIEVED = (
    "Give an item that was not retrieved the score -inf, or pass "
    + Option("missing", "drop")
    + " to leave those rows out."
)

KIND = RankingScores()
