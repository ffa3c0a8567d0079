"""A cluster for each row. Its labels have nothing to do with those of the truth."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import check_discrete
from lossary.adapters.columns.labels import Labels, encode
from lossary.adapters.columns.missing import refuse_missing
from lossary.adapters.models.estimators import Operation
from lossary.catalog.kinds.base import Example, Given, Kind, Matched
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.kinds.truths import Truth
from lossary.losses.errors import Y_PRED, Y_TRUE
from lossary.losses.facts import Floats


class _Partition(Truth):
    """Labels that only say which rows belong together. There may be as many as there are rows."""

    task, numeric = "clustering", False

    def convert(self, column: Any, options: Options, name: str = Y_TRUE) -> Labels:
        labels = encode(column, name, limit=None)
        check_discrete(labels, name, "Pass each row's cluster, not a probability or a distance.")
        return labels


class Cluster(Kind):
    name, title, noun, per_row = "cluster", "Clusters", "clusters", "a cluster"
    truth, numeric, pools = _Partition(), False, False
    usual = ("adjusted_rand", "adjusted_mutual_information", "v_measure")
    widths = (4,)
    example = Example(
        "The topics of some stories and the clusters found, weighted by each story's copies",
        ["sport", "sport", "sport", "trade", "trade", "arts"],
        [2, 2, 0, 0, 0, 1],
        [3, 2, 1, 2, 4, 2],
    )

    def given_by(self, model: Any, operation: Operation) -> str | None:
        return self.name if operation == "predict" else None

    def convert(self, column: Any, options: Options) -> Labels:
        return _Partition().convert(column, options, Y_PRED)

    def match(self, given: Given, options: Options) -> list[Matched]:
        y, pred = given.y, given.pred
        refuse_missing(y, Y_TRUE, options.where)
        refuse_missing(pred, Y_PRED, options.where)
        return [Matched(y.codes, pred.codes, labels=(y.values, pred.values))]

    def check(self, rows: Rows, where: Callable[[int], str]) -> None:
        return

    def arguments(self, rows: Rows) -> tuple[Any, ...]:
        """Both columns, as the labels that they came with."""
        assert rows.reading.labels is not None
        sides = zip(rows.reading.labels, (rows.y, rows.pred), strict=True)
        return tuple(np.array(labels).take(codes) for labels, codes in sides)

    def extremes(self, width: int) -> Iterator[tuple[Array, Array]]:
        halves, rows = np.array([0, 0, 1, 1]), np.arange(100)
        yield from ((halves, 1 - halves), (halves, np.array([0, 1, 0, 1])))
        yield rows.clip(0, 1), rows.clip(1)  # the one pair holds the one odd row

    def samples(
        self, rng: "np.random.Generator", rows: int, width: int, allowed: Callable[[Floats], Floats]
    ) -> Iterator[tuple[Array, Array]]:
        for skill, clusters in ((0.7, width), (0.4, 3 * width), (0.0, 2)):
            y = rng.permutation(np.arange(rows) % width)
            yield y, np.where(rng.random(rows) < skill, -y, rng.integers(clusters, size=rows))


KIND = Cluster()
