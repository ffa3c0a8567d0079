"""Which of a model's methods each measure reads. Nothing falls back to another scale."""

from collections.abc import Mapping
from typing import Any, NamedTuple, get_args

from lossary.adapters.models.deviations import offers
from lossary.adapters.models.estimators import Operation, makes_clusters, model_kind, model_name
from lossary.catalog.kinds.base import Kind, kind_named
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.truths import CLASS, NUMBER
from lossary.catalog.measures.measure import Measure
from lossary.catalog.registry.from_function import check_pos_label
from lossary.catalog.scoring.plan import describe, kinds_held, kinds_read
from lossary.losses.errors import InputError, Message, Option, warn
from lossary.losses.stored import record

GIVES: dict[str, str] = {"predict_proba": "probability", "decision_function": "score"}
"""What they give of one class a row."""


@record
class ResponseMethod(NamedTuple):
    """One way of reading one operation's output. Its measures share a `Scoring`."""

    operation: Operation
    task: str | None
    """None for bare functions."""
    prediction: str | None
    """What the output is, as `score` would be told by `prediction=`."""

    @property
    def classifies(self) -> bool:
        return self.task == CLASS.task

    @property
    def reads_labels(self) -> bool:
        """Whether the truth is read as labels, which for clusters are not the model's classes."""
        own = kind_named(self.prediction).truth
        return self.classifies or (own.task == self.task and own.numeric is False)

    @property
    def has_classes(self) -> bool:
        """Whether the truth or the output is read by class."""
        return self.classifies or (self.task is None and self.operation in GIVES)

    @property
    def is_linked(self) -> bool:
        """Whether a margin loss would read the output through `link=`."""
        kind = kind_named(self.prediction)
        return kind.graded and not kind.raw


def choose_responses(
    model: Any,
    measures: dict[str, Measure],
    operation: Any,
    options: Options,
    labelled: bool,
    y: Any,
) -> dict[str, ResponseMethod]:
    """Each measure's response method. `labelled` says that `predict` gives classes."""
    stated = stated_operations(operation, list(measures))
    responses = {}
    for key, measure in measures.items():
        kind = kind_wanted(key, measure, y, options)
        chosen = stated.get(key) or _natural(key, kind, model, labelled)
        if not offers(model, chosen):
            raise _lacking(key, measure, model, chosen)
        holds = _holds(key, measure, kind, chosen, options.prediction, labelled, model)
        response = ResponseMethod(chosen, kind.truth.task, holds)
        _check_prediction(key, response, options.prediction, labelled)
        check_pos_label(key, measure, options.positive)
        responses[key] = response
    return agreed(measures, responses, options)


def agreed(
    measures: Mapping[str, Measure], responses: dict[str, ResponseMethod], options: Options
) -> dict[str, ResponseMethod]:
    """What one measure says of `predict` holds for the others, also when they are scored apart."""
    alike = {
        key: each
        for key, each in measures.items()
        if responses[key].operation == "predict" and responses[key].task == NUMBER.task
    }
    held = kinds_held(alike, options.prediction).items()
    return responses | {k: responses[k]._replace(prediction=kind.spec) for k, kind in held if kind}


def kind_wanted(key: str, measure: Measure, y: Any, options: Options) -> Kind:
    """What the plan has a measure read, where a model can give each measure its own output."""
    alone, unstated = {key: measure}, options._replace(prediction=None)
    return kinds_read(alone, describe(alone, y, None, options), unstated)[key]


def as_given(kind: Kind, options: Options) -> ResponseMethod:
    """For a column of predictions that no model's method explains, and is read as `kind`."""
    holds = options.prediction or (None if kind.truth.task == NUMBER.task else kind.spec)
    return ResponseMethod("predict", kind.truth.task, holds)


def stated_operations(operation: Any, keys: list[str]) -> dict[str, Operation]:
    if operation is None:
        return {}
    if isinstance(operation, list | tuple):
        if len(operation) != len(keys):
            raise InputError(f"There are {len(keys)} measures but {len(operation)} operations.")
        operation = dict(zip(keys, operation, strict=True))
    stated = dict(operation) if isinstance(operation, Mapping) else dict.fromkeys(keys, operation)
    for key, each in stated.items():
        if key not in keys:
            raise InputError(
                Option("operation"), f" names {key!r}, but the measures are {', '.join(keys)}."
            )
        if each is not None and each not in get_args(Operation):
            choices = ", ".join(map(repr, get_args(Operation)))
            raise InputError(f"operation must be one of {choices}, not {each!r}.")
    return stated


def _natural(key: str, kind: Kind, model: Any, labelled: bool) -> Any:
    if kind.name is None and labelled:
        raise InputError(
            f"{key} is a bare function, so it is not known whether it reads labels or "
            "probabilities. Pass ",
            Option("operation", "predict"),
            ' or "predict_proba", or describe it with lossary.measure.',
        )
    if kind.truth is CLASS and model_kind(model) == "regressor":
        raise InputError(
            f"{key} scores classes, but {model_name(model)} is a regressor. Ask for a measure such "
            "as rms; or, if it predicts probabilities or scores, pass ",
            Option("operation", "predict"),
            ".",
        )
    if kind.truth is CLASS and makes_clusters(model):
        warn(
            f"{key} takes the clusters of {model_name(model)} for classes, but they are numbered "
            "at will. Ask for a measure such as adjusted_rand."
        )
    return next((each for each in kind.methods if offers(model, each)), kind.methods[-1])


def _holds(
    key: str,
    measure: Measure,
    kind: Kind,
    operation: Operation,
    said: str | None,
    labelled: bool,
    model: Any,
) -> str | None:
    if operation in GIVES and (kind.name is None or kind.truth.has_classes):
        return _gives(operation, said)
    if (given := kind.given_by(model, operation)) is not None:
        if operation == "predict" and said not in (None, given):
            raise InputError(
                f"{key} reads {model_name(model)}'s {operation}, which gives "
                f"{kind_named(given).noun}. Leave out ",
                Option("prediction", said),
                ".",
            )
        return given
    if operation != "predict" and operation not in kind.methods:
        raise InputError(f'{key} reads what "{kind.methods[0]}" gives, not {operation}.')
    if not kind.truth.has_classes:
        return said
    if kind.by_class and labelled:
        cut = Message("with ", Option("threshold"), " ") if measure._kind.takes_threshold else ""
        raise InputError(
            f"{key} ",
            cut,
            "reads probabilities or scores, but a classifier's predict gives labels. Leave out ",
            Option("operation"),
            ", or pass ",
            Option("operation", "predict_proba"),
            ".",
        )
    return said or kind.spec


def _gives(operation: str, said: str | None) -> str:
    """What a classifier's method gives. Only the caller can know that its raw scores are logits."""
    stated = kind_named(said)
    if said and stated.by_class and stated.raw and operation == "decision_function":
        return said
    return GIVES.get(operation, "label")


def _check_prediction(key: str, response: ResponseMethod, said: str | None, labelled: bool) -> None:
    """Only a regressor's output needs `prediction=`; a classifier's methods say what they give."""
    if said is None or (response.operation == "predict" and not labelled):
        return
    gives = _gives(response.operation, said)
    if (response.classifies or response.task is None) and gives != said:
        wanted = [name for name in kind_named(said).methods if _gives(name, said) == said]
        instead = (
            Message(", or keep it and pass ", Option("operation", wanted[0])) if wanted else ""
        )
        raise InputError(
            f"{key} reads {response.operation}, which does not fit ",
            Option("prediction", said),
            ". Leave that out",
            instead,
            ".",
        )


def _lacking(key: str, measure: Measure, model: Any, operation: Operation) -> InputError:
    kind, name = measure._kind, model_name(model)
    advice: str | Message = "Ask for a measure of labels, such as accuracy."
    if model_kind(model) is None:
        own = Option("operation", "predict")
        advice = Message(advice, " If its predict gives probabilities or scores, pass ", own, ".")
    if operation == "predict_std":
        advice = "That is predict(X, return_std=True), as BayesianRidge has it."
    elif operation not in GIVES:
        advice = "Pass a model that has it."
    elif hasattr(model, "predict_proba"):
        advice = Message("Leave out ", Option("operation"), " to use predict_proba.")
    elif hasattr(model, "decision_function"):
        advice = "Ask for auc or a measure of labels, or calibrate the model."
        if measure._takes_scores or kind.takes_threshold:
            raw = Option("operation", "decision_function")
            advice = Message("To use its raw scores, a different scale, pass ", raw, ".")
    elif len(kind.methods) > 1:
        return InputError(
            f"{key} needs {' or '.join(kind.methods)}, but {name} has neither. ", advice
        )
    return InputError(f"{key} needs {operation}, which {name} lacks. ", advice)
