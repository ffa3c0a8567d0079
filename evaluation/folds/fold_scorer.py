"""Scoring a model's output on any rows of the data, with everything else fixed once."""

import contextlib
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import Classes, format_labels, in_order
from lossary.adapters.columns.labels import Labels
from lossary.adapters.models.estimators import Operation
from lossary.catalog.kinds.base import Kind, Wanted, kind_named
from lossary.catalog.kinds.of_classes import ByClass
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.rows import Reading, Rows
from lossary.catalog.kinds.spread import Spread
from lossary.catalog.kinds.truths import JointTruth
from lossary.catalog.measures.measure import Measure
from lossary.catalog.scoring.columns import Columns
from lossary.catalog.scoring.prepare import prepare
from lossary.catalog.scoring.scoring import Scoring
from lossary.catalog.scoring.suspects import remark_on
from lossary.catalog.scoring.tally import Outcome
from lossary.evaluation.folds.groupings import apart_when_retested
from lossary.evaluation.folds.response_methods import GIVES, ResponseMethod
from lossary.evaluation.folds.target import SERIES, Target, joint_truth
from lossary.evaluation.folds.timeline import check_steps, in_time_order
from lossary.losses.errors import InputError, Option
from lossary.losses.stored import record

Predictions = Mapping[Operation, Array]
Parameters = Mapping[str, Mapping[str, Any]]
"""For each measure that has some, the parameters that a training fold gave."""

_TRIAL_ROWS = 32


class Predictor(NamedTuple):
    """How each operation of a fitted model is read. It holds no rows, so it is small to send."""

    kinds: dict[Operation, tuple[str | None, Wanted]]

    @classmethod
    def of(
        cls,
        measures: Mapping[str, Measure],
        responses: Mapping[str, ResponseMethod],
        classes: Classes | None,
        names: list[Any] | None,
    ) -> "Predictor":
        kinds: dict[Operation, tuple[str | None, Wanted]] = {}
        for key, (operation, _, holds) in responses.items():
            own = [each for each in measures if responses[each].operation == operation]
            wanted = Wanted(classes, names, {each: measures[each].params for each in own})
            kinds.setdefault(operation, (_output_kind(measures[key], holds).spec, wanted))
        return cls(kinds)

    def __call__(self, model: Any, operation: Operation, X: Any) -> Array:
        kind, wanted = self.kinds[operation]
        return kind_named(kind).output(model, operation, X, wanted)


@record
class FoldScorer(NamedTuple):
    """The measures, and the truth that they compare predictions with. It holds no features."""

    measures: dict[str, Measure]
    responses: dict[str, ResponseMethod]
    target: Target
    options: Options

    @property
    def operations(self) -> list[Operation]:
        return list(dict.fromkeys(response.operation for response in self.responses.values()))

    @property
    def predictor(self) -> Predictor:
        return Predictor.of(self.measures, self.responses, self.target.classes, self.target.names)

    @property
    def joint(self) -> JointTruth | None:
        return joint_truth(self.measures)

    def kinds_kept(self, outputs: Collection[Operation]) -> dict[Operation, ByClass]:
        """Those of the `outputs` that hold each class's probability or score, with their kinds."""
        read = ((each.operation, each.prediction) for each in self.responses.values())
        said = [(name, kind_named(holds)) for name, holds in (*GIVES.items(), *read)]
        kinds = {name: kind for name, kind in said if isinstance(kind, ByClass)}
        return {name: kinds[name] for name in outputs if name in kinds}

    def weights(self, rows: Array) -> Array | None:
        return None if self.target.weights is None else self.target.weights[rows]

    def weight(self, rows: Array) -> float:
        return float(len(rows) if (weights := self.weights(rows)) is None else weights.sum())

    @property
    def series(self) -> Labels | None:
        return (self.target.groupings or {}).get(SERIES)

    @property
    def trained(self) -> list[str]:
        """The keys of the measures that take a parameter from the training rows."""
        return [
            key
            for key, each in self.measures.items()
            if each._from_training and not each.params.keys() <= set(each._given)
        ]

    def parameters(self, train: Callable[[], Array]) -> Parameters:
        """What the measures take from the training rows, which are made only if one does."""
        if not self.trained or self.target.values is None or not len(rows := train()):
            return {}
        rows, found = in_time_order(rows, self.target.periods, self.series), {}
        for key in self.trained:
            each, columns = self.measures[key], [self.target.values[rows], self.weights(rows)]
            assert each._from_training is not None
            given = each._from_training(*columns, **self._series_for(each, rows))
            found[key] = {name: given[name] for name in given if name not in each._given}
        return {key: parameters for key, parameters in found.items() if parameters}

    def _series_for(self, measure: Measure, rows: Array) -> dict[str, Labels]:
        series = self.series if measure._stepwise else None
        return {SERIES: series._replace(codes=series.codes[rows])} if series else {}

    def scorings(
        self, rows: Array, predictions: Predictions, parameters: Parameters
    ) -> list[Scoring]:
        """One `Scoring` of `rows` for each response method. Every measure is in exactly one."""
        grouped: dict[ResponseMethod, dict[str, Measure]] = {}
        apart = []
        for key, response in ((key, self.responses[key]) for key in self.measures):
            if self.series and self._has_scales(key, parameters):
                scales = parameters[key]["scale"][self.series.codes[rows]]
                apart.append(self._scaled_by_row(key, rows, predictions, scales))
            else:
                grouped.setdefault(response, {})[key] = self._measure(key, parameters)
        return apart + [
            self.scoring(measures, response, rows, predictions[response.operation])
            for response, measures in grouped.items()
        ]

    def outcomes(
        self, rows: Array, predictions: Predictions, parameters: Parameters
    ) -> dict[str, Outcome]:
        found: dict[str, Outcome] = {}
        for scoring in self.scorings(rows, predictions, parameters):
            found |= scoring.tally().outcomes(scoring.options)
        for key, outcome in found.items():
            if outcome.reason and self._has_scales(key, parameters):
                why = self._unscaled_series(rows, parameters[key]["scale"])
                found[key] = outcome._replace(reason=why or outcome.reason)
        return {key: found[key] for key in self.measures}

    def _has_scales(self, key: str, parameters: Parameters) -> bool:
        """Whether the measure has a scale for each series."""
        return bool(self.series) and key in parameters and self.measures[key]._stepwise

    def _measure(self, key: str, parameters: Parameters) -> Measure:
        """With its parameters. The scales of series go into the rows instead."""
        own = {"scale": 1} if self._has_scales(key, parameters) else parameters.get(key)
        return self.measures[key]._with(**own) if own else self.measures[key]

    def _scaled_by_row(
        self, key: str, rows: Array, predictions: Predictions, scales: Array
    ) -> Scoring:
        """The errors over their scales, as predictions of 0."""
        measures, response = {key: self.measures[key]._with(scale=1)}, self.responses[key]
        scoring = self.scoring(measures, response, rows, predictions[response.operation])
        (part,) = scoring.parts
        checked = part.rows.ready(scoring.where, keep_weightless=True)
        with np.errstate(all="ignore"):
            errors = (checked.pred - checked.y) / scales
        scaled = Rows(np.zeros(len(rows)), errors, checked.weights, Reading(None))
        return scoring._replace(parts=[part._replace(rows=scaled)])

    def _unscaled_series(self, rows: Array, scales: Array) -> str:
        """The reason for an undefined value, if some series that counts has the scale 0."""
        assert self.series is not None
        counted = np.bincount(self.series.codes[rows], self.weights(rows), len(scales)) > 0
        names = [self.series.values[code] for code in np.flatnonzero(counted & (scales == 0))]
        return bool(names) * (
            f"is undefined because training saw no change in the series {format_labels(names)}, "
            "whose scale is therefore 0; a weight of 0 leaves them out"
        )

    def scoring(
        self, measures: dict[str, Measure], response: ResponseMethod, rows: Array, output: Array
    ) -> Scoring:
        """Any measures on one operation's output. Errors name rows by their place in the data."""
        values, labels, _, names, *_ = self.target
        truth: Any
        if response.reads_labels:
            assert labels is not None
            truth = labels._replace(codes=labels.codes[rows], declared=True, has_missing=False)
        else:
            assert values is not None
            truth = values[rows]
            if response.task is None and response.has_classes:
                output = self._for_bare_function(next(iter(measures)), output)
            elif names and response.task and not self.joint:
                truth = dict(zip(names, truth.T, strict=True))
            elif self.target.classes and response.operation != "predict":
                kind = next(iter(measures.values()))._kind
                output = kind.from_classes(output, self.target.classes, response.operation)
        within: dict[str, Any] = {}
        for name, column in (self.target.groupings or {}).items():
            if any(each._kind.grouping == name for each in measures.values()):
                within[name] = apart_when_retested(column, rows)
            elif any(each._grouping == name for each in measures.values()):
                within[name] = column.take(rows)
        where = partial(_where, self.options.where, rows)
        columns = Columns(truth, output, self.weights(rows), where=where)._replace(**within)
        scoring = prepare(measures, columns, self._options(response), {})
        remark_on(scoring.suspects, in_fold=True)
        return scoring

    def _options(self, response: ResponseMethod) -> Options:
        decides = response.task and kind_named(response.prediction).graded
        return self.options._replace(
            class_weights=None,  # they are already in the weights
            classes=self.target.names if self.joint else self.target.classes,
            prediction=response.prediction,
            threshold=self.options.threshold if decides else None,
            link=self.options.link if response.is_linked else "linear",
            missing="raise",
            aligned=response.operation != "predict",
        )

    def _for_bare_function(self, key: str, output: Array) -> Array:
        """As scikit-learn's metrics read it: sorted classes, and of two only the later."""
        assert self.target.classes is not None
        labels, positive = self.target.classes.labels, self.target.classes.positive
        order = [labels.index(label) for label in in_order(labels)]
        if len(labels) > 2:
            return output[:, order]
        if positive != order[1]:
            raise InputError(
                f"{key} is a bare function, so it is not known whether it reads the column of "
                f"{labels[0]!r} or of {labels[1]!r}. Pass ",
                Option("positive"),
                ", and describe it with lossary.measure(function, ",
                Option("prediction", "probability"),
                ").",
            )
        return output if output.ndim == 1 else output[:, positive]

    def check_steps(self, rows: Array, groups: Labels | None) -> None:
        if key := next((key for key in self.trained if self.measures[key]._stepwise), None):
            check_steps(key, rows, self.target.periods, self.series, groups)

    def dry_run(self, rows: Array) -> None:
        """Score made-up predictions, to refuse before any fit what could never be scored."""
        parameters = self.parameters(lambda: rows)
        few = self._trial_rows(rows)
        for key, response in self.responses.items():
            self._options(response).check()
            measure = self.measures[key]
            measures = {key: self._measure(key, parameters)}
            if response.task and not response.classifies:
                whole = self.scoring(measures, response, rows, self._made_up(key, rows))
                for part in whole.parts:
                    part.rows.ready(whole.where)
            # Only the model knows such a width.
            if not response.classifies and _output_kind(measure, response.prediction).has_any_width:
                continue
            with warnings.catch_warnings(action="ignore"), _only_input_errors(key):
                trial = self.scoring(measures, response, few, self._made_up(key, few))
                trial.tally().outcomes(trial.options)

    def _trial_rows(self, rows: Array) -> Array:
        """A few rows that count. With a second class among them, fewer measures stop early."""
        weights, labels = self.weights(rows), self.target.labels
        rows = rows if weights is None else rows[weights > 0]
        if labels is None:
            return rows[:_TRIAL_ROWS]
        codes = labels.codes[rows]
        return np.append(rows[:_TRIAL_ROWS], rows[(codes != codes[0]).argmax()])

    def _made_up(self, key: str, rows: Array) -> Array:
        (operation, task, holds), (values, labels, classes, *_) = self.responses[key], self.target
        if kind_named(holds).numeric is False and labels is not None:
            return np.array(labels.values, dtype=object)[labels.codes[rows]]
        if classes is not None and self.responses[key].has_classes:
            width = len(classes.labels)
            lone = width == 2 and operation != "predict_proba"
            return np.full(len(rows) if lone else (len(rows), width), 1 / width)
        assert values is not None
        if task is None:
            return values[rows]
        measure = self.measures[key]
        kind = _output_kind(measure, holds).for_parameters(measure.params)
        return kind.placeholder(len(rows), values.shape[1:])


def _output_kind(measure: Measure, holds: str | None) -> Kind:
    """The kind that asks a model for the output which this measure reads."""
    held = kind_named(holds)
    if isinstance(held, Spread):
        return held
    read = measure._kind.reading(held, lambda held, own: held.read_by(own, False))
    return (read if holds else None) or measure._kind


def _where(where: Callable[[int], str], rows: Array, row: int) -> str:
    return where(int(rows[row]))


@contextlib.contextmanager
def _only_input_errors(key: str) -> Iterator[None]:
    """A user's function may fail on made-up predictions and still be right on real ones."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{key}: ", error.message) from None
    except Exception:
        return
