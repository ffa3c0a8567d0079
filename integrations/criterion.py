"""One measure with its options, for a library that asks for a single number to optimise."""

from typing import Any, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array, as_array, check_rows
from lossary.adapters.columns.classes import Classes
from lossary.adapters.columns.labels import Labels, encode, length
from lossary.adapters.columns.missing import refuse_missing
from lossary.adapters.columns.weights import checked_weights, with_class_weights
from lossary.catalog.kinds.options import Options
from lossary.catalog.measures.measure import Measure
from lossary.catalog.registry.specs import is_several, resolve_all
from lossary.evaluation.folds.fold_scorer import FoldScorer
from lossary.evaluation.folds.response_methods import ResponseMethod
from lossary.evaluation.folds.target import Target, joint_truth, read_groupings, target_names
from lossary.losses.errors import InputError
from lossary.losses.stored import record


@record
class Criterion(NamedTuple):
    """It reads a model's output just as `evaluate` does."""

    key: str
    measure: Measure
    options: Options

    @property
    def maximize(self) -> bool:
        return self.measure.direction == "maximize"

    @property
    def grouping(self) -> str | None:
        """The name of a further column that the measure reads, such as "query"."""
        return self.measure._grouping or self.measure._kind.grouping

    def truth(self, y: Any) -> tuple[Array | None, list[Any] | None]:
        """The values of `y`, unless it is coded labels, and the names of its columns."""
        if joint := joint_truth({self.key: self.measure}):
            return joint.read(y, self.options)
        return None if isinstance(y, Labels) else as_array(y, "y"), target_names(y)

    def read(
        self,
        response: ResponseMethod,
        y: Any,
        classes: Classes | None,
        output: Array,
        weights: Any,
        within: Any = None,
    ) -> float:
        """The measure's own value, never negated. `classes` are None in regression.

        `within` is the column that `grouping` names.
        """
        size, (values, names) = length(output), self.truth(y)
        check_rows(length(y if values is None else values), "y", size, "the prediction")
        weights = None if weights is None else checked_weights(weights, size, "sample_weight")
        labels = None
        if classes is not None or response.reads_labels or self.options.class_weights is not None:
            labels = encode(y, "y")
            refuse_missing(labels, "y", advice="Drop those rows.")
            if self.options.class_weights is not None:
                weights = with_class_weights(weights, labels, self.options.class_weights)
        measures = {self.key: self.measure}
        given = {self.grouping: within} if self.grouping and within is not None else {}
        target = Target(values, labels, classes, names, weights, None, read_groupings(given, size))
        fold_scorer = FoldScorer(measures, {self.key: response}, target, self.options)
        scoring = fold_scorer.scoring(measures, response, np.arange(size), output)
        value = scoring.tally().results(scoring.options)[self.key]
        if not isinstance(value, int | float):
            raise InputError(
                f"{self.key} gives several numbers here, but a search needs one. Ask for an "
                'average, such as average="macro".'
            )
        return value


def make_criteria(asked: Any, options: Options, parameters: dict[str, Any]) -> dict[str, Criterion]:
    """One for each measure. A measure that cannot say which of two models is better is refused."""
    if options.missing != "raise":
        raise InputError("missing= would compare models on different rows. Drop the rows first.")
    found = {}
    heeded = options._replace(positive=None, classes=None)  # these also say how to read the model
    for key, measure in resolve_all(asked, parameters, heeded).items():
        if measure.direction is None:
            raise InputError(
                f"It is not known whether a lower or a higher {key} is better. Describe it with "
                'lossary.measure(function, direction="minimize") or "maximize".'
            )
        if measure.direction == "none":
            raise InputError(f"Neither a lower nor a higher {key} is better, so it cannot choose.")
        measure._recipes()  # A required parameter is missed now, and not in the middle of a fit.
        found[key] = Criterion(key, measure, options)
    return found


def make_criterion(asked: Any, options: Options, parameters: dict[str, Any]) -> Criterion:
    if is_several(asked):
        raise InputError(f"A metric is one measure, not {asked!r}.")
    return next(iter(make_criteria(asked, options, parameters).values()))
