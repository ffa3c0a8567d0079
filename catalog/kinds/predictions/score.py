"""A raw score of any size for each class, or for the positive one of two."""

import math
from collections.abc import Callable, Collection, Mapping
from typing import Any, ClassVar

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.missing import refuse_missing
from lossary.adapters.margins import Multiclass, from_scores
from lossary.catalog.kinds.base import Description, Kind, kind_named
from lossary.catalog.kinds.of_classes import ByClass
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.rows import Rows
from lossary.losses.errors import Y_PRED, InputError, Message, Option
from lossary.losses.facts import Floats


class Score(ByClass):
    name, title, noun, per_row = "score", "Scores", "raw scores", "any scores"
    singular, even = "score", 0
    wanted = "probabilities or raw scores"
    raw = True
    # Ranks are the same on any scale, so their measures take whichever the model has.
    methods: tuple[str, ...] = ("predict_proba", "decision_function")
    serves: ClassVar = {"label": "score", "ranking": "ranking"}
    usual: tuple[str, ...] = ("auc", "average_precision")

    def implied(
        self,
        beside: Collection[Kind],
        columns: Description,
        options: Options,
        parameters: Mapping[str, Any],
    ) -> Kind:
        ranks_alone = all(each is self or each.truth is not self.truth for each in beside)
        return self if ranks_alone else kind_named("probability")

    def read_by(self, own: Kind, takes_scores: bool) -> Kind | None:
        """A loss on a log link reads raw scores as its numbers; a margin loss, as scores."""
        if takes_scores:
            return self if own.by_class else own
        return super().read_by(own, takes_scores)

    def advice(self, own: Kind) -> str:
        logits = Message(" If they are logits, pass ", Option("prediction", "logit"), ".")
        return logits if own.by_class else ""

    def check_link(self) -> None:
        raise InputError(
            Option("link"),
            " turns probabilities into scores; ",
            Option("prediction", self.name),
            " has none.",
        )

    def check_threshold(self, threshold: float) -> None:
        return

    def check(self, rows: Rows, where: Callable[[int], str]) -> None:
        if math.isnan(rows.pred.min()):
            refuse_missing(rows.pred, Y_PRED, where)

    def complement(self, column: Floats) -> Floats:
        return -column

    def signed_scores(self, rows: Rows, multiclass: Multiclass | None) -> tuple[Floats, Floats]:
        return from_scores(rows.y, rows.pred, rows.classes.pivot, multiclass)

    def bar(self, rows: Rows) -> Any:
        return self.even if rows.pred.ndim == 1 else rows.pred[:, 1 - rows.classes.pivot]

    def from_probabilities(self, table: Floats) -> Array:
        return 2 * (table[:, 1] if table.shape[1] == 2 else table) - 1


KIND = Score()
