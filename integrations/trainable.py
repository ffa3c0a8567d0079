"""Which losses can train a model, in a booster or a network alike."""

import numpy as np

from lossary.adapters.margins import Multiclass, check_multiclass, check_no_favourite
from lossary.catalog.measures.builtin import all_measures
from lossary.catalog.measures.measure import Measure
from lossary.catalog.registry.from_loss import per_row
from lossary.catalog.registry.specs import resolve
from lossary.losses import CrossEntropyLoss, L1DistLoss, L2DistLoss, LogitMarginLoss, Loss
from lossary.losses.errors import InputError, Option

_MEANS_OF = {"mse": L2DistLoss, "mae": L1DistLoss, "log_loss": LogitMarginLoss}


def trainable(
    asked: Loss | str, trainer: str, multiclass: Multiclass | None = None
) -> tuple[Loss, Multiclass | None]:
    """The loss that `asked` names, and its multiclass form, which a spec may name too."""
    check_multiclass(multiclass)
    measure = resolve(asked)
    loss, own = _loss_of(measure), measure.params.get("multiclass")
    if own and multiclass and own != multiclass:
        raise InputError(f"multiclass is given twice: in {measure}, and as {multiclass!r}.")
    multiclass = multiclass or own
    if multiclass == "softmax" and loss == CrossEntropyLoss():
        loss = LogitMarginLoss()
    if multiclass is not None and loss.reads != "score":
        raise InputError(
            Option("multiclass", multiclass),
            f" needs a margin loss such as LogitMarginLoss or L1HingeLoss, not {loss}.",
        )
    _check_slope(loss, trainer)
    check_no_favourite(loss, multiclass)
    return loss, multiclass


def _check_slope(loss: Loss, trainer: str) -> None:
    """Refuse a loss that gives `trainer` nothing to follow."""
    if loss.reads == "label":
        raise refusal(trainer, loss, "it compares labels, and so has no slope", "LogitMarginLoss")
    y, yhat = {
        "point": ([1.0, 1.0], 2.0),
        "score": ([-1.0, 1.0], 0.0),
        "probability": ([0.0, 1.0], 0.5),
    }[loss.reads]
    try:
        with np.errstate(all="ignore"):
            slopes = loss.row_deriv(np.array(y), np.full(2, yhat))
    except NotImplementedError as error:
        raise InputError(f"{trainer} needs a slope to follow, but {error}") from None
    negative, positive = per_row(slopes, 2, loss.name)
    if loss.reads != "point" and not positive < 0 < negative:
        why = "its slope at a score of 0 does not lead each class to its own side"
        if positive == negative == 0:
            why = "it has no slope at a score of 0, so a model would stay there"
        raise refusal(trainer, loss, why, "L1HingeLoss or LogitMarginLoss")


def names_log_loss(asked: Loss | str) -> bool:
    """Whether it is the log loss, which beyond two classes means the softmax."""
    return bool(resolve(asked) == all_measures()["log_loss"])


def refusal(trainer: str, loss: Loss, why: str, instead: str) -> InputError:
    return InputError(
        f"{trainer} cannot train on {loss}: {why}. Train on another loss, such as {instead}; "
        "this one can still score the result."
    )


def _loss_of(measure: Measure) -> Loss:
    if measure.loss is not None:
        return measure.loss
    if measure.name in _MEANS_OF and measure == all_measures()[measure.name]:
        return _MEANS_OF[measure.name]()
    kin = [name for name in measure.about.related if name.endswith("Loss")]
    raise InputError(
        f"{measure} is a measure, with no slope to train on. Pass a loss, such as "
        f"{' or '.join(kin or ['HuberLoss', 'LogitMarginLoss'])}."
    )
