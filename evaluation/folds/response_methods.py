"""Which of a model's methods each measure reads. Nothing falls back to another scale."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, get_args

from lossary.adapters.models.estimators import Operation, last_step, model_kind, model_name
from lossary.catalog.kinds.rows import Prediction
from lossary.catalog.measures.measure import Measure
from lossary.catalog.registry.from_function import check_pos_label
from lossary.catalog.scoring.options import Options
from lossary.losses.errors import InputError
from lossary.losses.stored import record

_GIVES = {"predict": "label", "predict_proba": "probability", "decision_function": "score"}


@record
class ResponseMethod(NamedTuple):
    """One way of reading one operation's output. Its measures share a `Scoring`."""

    operation: Operation
    task: Literal["regression", "classification"] | None
    """None for bare functions."""
    prediction: Prediction | None


def choose_responses(
    model: Any, measures: dict[str, Measure], operation: Any, options: Options, labelled: bool
) -> dict[str, ResponseMethod]:
    """Each measure's channel. `labelled` says that the model's `predict` gives classes."""
    stated = _stated(operation, list(measures))
    responses = {}
    for key, measure in measures.items():
        chosen = stated.get(key) or _natural(key, measure, model, options, labelled)
        if not hasattr(model, chosen):
            raise _lacking(key, measure, model, chosen)
        response = ResponseMethod(
            chosen, measure.task, _holds(key, measure, chosen, options, labelled)
        )
        _check_prediction(key, response, options.prediction, labelled)
        check_pos_label(key, measure, options.positive)
        if chosen == "decision_function":
            _refuse_pairwise_scores(model)
        responses[key] = response
    return responses


def _stated(operation: Any, keys: list[str]) -> dict[str, Operation]:
    if operation is None:
        return {}
    if isinstance(operation, list | tuple):
        if len(operation) != len(keys):
            raise InputError(f"There are {len(keys)} measures but {len(operation)} operations.")
        operation = dict(zip(keys, operation, strict=True))
    stated = dict(operation) if isinstance(operation, Mapping) else dict.fromkeys(keys, operation)
    for key, each in stated.items():
        if key not in keys:
            raise InputError(f"operation= names {key!r}, but the measures are {', '.join(keys)}.")
        if each is not None and each not in get_args(Operation):
            choices = ", ".join(map(repr, get_args(Operation)))
            raise InputError(f"operation must be one of {choices}, not {each!r}.")
    return stated


def _natural(key: str, measure: Measure, model: Any, options: Options, labelled: bool) -> Operation:
    reads = measure.prediction
    if reads is None and labelled:
        raise InputError(
            f"{key} is a bare function, so it is not known whether it reads labels or "
            'probabilities. Pass operation="predict" or "predict_proba", or describe it with '
            "lossary.measure."
        )
    if measure.task != "classification":
        return "predict"
    if model_kind(model) == "regressor":
        raise InputError(
            f"{key} scores classes, but {model_name(model)} is a regressor. Ask for a measure such "
            'as rms; or, if it predicts probabilities or scores, pass operation="predict".'
        )
    if reads == "label" and options.threshold is None:
        return "predict"
    # Ranks are the same on any scale, so only they may take whichever the model has.
    if reads == "score" and not hasattr(model, "predict_proba"):
        return "decision_function"
    return "predict_proba"


def _holds(
    key: str, measure: Measure, operation: Operation, options: Options, labelled: bool
) -> Prediction | None:
    """What the operation's output is, as `score` would be told by `prediction=`."""
    reads = measure.prediction
    if operation != "predict":
        if measure.task == "regression":
            raise InputError(f'{key} reads what "predict" gives, not {operation}.')
        return "probability" if operation == "predict_proba" else "score"
    if measure.task != "classification":
        return options.prediction
    if reads == "label" and options.threshold is None:
        return options.prediction or "label"
    if labelled:
        wanted = "with threshold= " if reads == "label" else ""
        raise InputError(
            f"{key} {wanted}reads probabilities or scores, but a classifier's predict gives "
            'labels. Leave out operation=, or pass operation="predict_proba".'
        )
    return options.prediction or ("score" if reads == "score" else "probability")


def _check_prediction(
    key: str, response: ResponseMethod, said: Prediction | None, labelled: bool
) -> None:
    """Only a regressor's output needs `prediction=`; a classifier's methods say what they give."""
    if said is None or (response.operation == "predict" and not labelled):
        return
    if response.task != "regression" and _GIVES[response.operation] != said:
        wanted = next((name for name in _GIVES if _GIVES[name] == said), None)
        instead = f', and pass operation="{wanted}"' if wanted else ""
        raise InputError(
            f'{key} reads {response.operation}, which does not fit prediction="{said}". '
            f"Leave that out{instead}."
        )


def _lacking(key: str, measure: Measure, model: Any, operation: Operation) -> InputError:
    advice = "Ask for a measure of labels, such as accuracy."
    if operation == "predict":
        advice = "Pass a model that has it."
    elif hasattr(model, "predict_proba"):
        advice = "Leave out operation= to use predict_proba."
    elif hasattr(model, "decision_function"):
        advice = "Ask for auc or a measure of labels, or calibrate the model."
        if measure._takes_scores or measure.prediction == "label":
            advice = 'To use its raw scores, a different scale, pass operation="decision_function".'
    elif measure.prediction == "score":
        return InputError(
            f"{key} needs predict_proba or decision_function, but {model_name(model)} has neither. "
            + advice
        )
    return InputError(f"{key} needs {operation}, which {model_name(model)} lacks. {advice}")


def _refuse_pairwise_scores(model: Any) -> None:
    step = last_step(model)
    if hasattr(step, "_fit_with_context"):  # a tuner gives the scores of its model
        _refuse_pairwise_scores(getattr(step, "model", None))
    if getattr(step, "decision_function_shape", None) == "ovo":
        raise InputError(
            f"This {model_name(model)} scores pairs of classes, not classes. "
            'Set its decision_function_shape="ovr".'
        )
