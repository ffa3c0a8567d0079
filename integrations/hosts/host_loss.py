"""A loss on a host's arrays: shapes, targets, weights and the reduction, the same in each host."""

import math
from typing import Any, Literal, NamedTuple, Protocol, get_args

from lossary.adapters.margins import (
    MULTICLASS_ADVICE,
    Multiclass,
    against_others,
)
from lossary.integrations.hosts.kernels import Kernels
from lossary.integrations.trainable import names_log_loss, trainable
from lossary.losses import Loss
from lossary.losses.arguments import paired_shape, refuse
from lossary.losses.errors import InputError
from lossary.losses.facts import PROBABILITY

Reduction = Literal["mean", "sum", "none"]


class Host(Protocol):
    """What differs between PyTorch and JAX."""

    name: str
    xp: Any
    """The module of its array functions."""
    arguments: tuple[str, str, str]
    """Its words for the prediction, the target and the weights."""
    class_axis: str
    """Where it keeps the classes, in words."""

    def classes_last(self, scores: Any) -> Any: ...

    def working_array(self, values: Any, prediction: Any) -> Any:
        """`values` on the prediction's device and in its dtype, or float32 if that is wider."""

    def arange(self, count: int, like: Any) -> Any: ...

    def detach(self, values: Any) -> Any: ...

    def read(self, flag: Any) -> bool | None:
        """The value of a boolean scalar, or None where the host is only tracing."""

    def evaluate(self, kernels: Kernels, order: int, y: Any, yhat: Any) -> Any:
        """A formula, whose derivative in `yhat` is the next formula."""


class _Rule(NamedTuple):
    """A demand on an argument, with the entries that break it."""

    broken: Any
    values: Any
    text: str
    hint: str = ""


class HostLoss:
    """A loss with its options. Its result has the working dtype, and the host narrows it."""

    def __init__(
        self, host: Host, loss: Loss | str, reduction: Reduction, multiclass: Multiclass | None
    ) -> None:
        if reduction not in get_args(Reduction):
            raise InputError(f'reduction must be "mean", "sum" or "none", not {reduction!r}.')
        self.host, self.reduction = host, reduction
        self.loss, self.multiclass = trainable(loss, host.name, multiclass)
        self.softmax_on_tables = self.multiclass is None and names_log_loss(loss)
        self.kernels = Kernels(self.loss, host.name)
        self.name = str(self.loss)

    def __call__(self, prediction: Any, target: Any, weights: Any) -> Any:
        host, xp = self.host, self.host.xp
        prediction = host.working_array(prediction, prediction)
        target = host.working_array(target, prediction)
        prediction, target, multiclass = self._paired(prediction, target)
        if weights is not None:
            weights = self._row_weights(host.working_array(weights, prediction), target)
            prediction, target = self._without_dropped(prediction, target, weights, multiclass)
        values = self._values(prediction, target, multiclass)
        for rule in self._rules(prediction, target, weights, multiclass):
            flag = rule.broken.any()
            if (broken := host.read(flag)) is None:
                values = values * xp.where(flag, math.nan, xp.ones_like(flag, dtype=values.dtype))
            elif broken:
                refuse(rule.broken, host.detach(rule.values), rule.text, rule.hint)
        if weights is not None:
            values = values * weights
        if self.reduction != "mean":
            return values.sum() if self.reduction == "sum" else values
        if weights is None:
            return values.sum() / math.prod(values.shape)  # A pass shorter than mean, backwards.
        total = weights.sum()
        if host.read(total == 0):
            raise InputError(f"All of {host.arguments[2]} is zero, so no row counts.")
        return values.sum() / total

    def _paired(self, prediction: Any, target: Any) -> tuple[Any, Any, Multiclass | None]:
        """Both in one shape, but for a last axis of classes if a multiclass form applies."""
        if prediction.shape == target.shape and not (self.multiclass or self.softmax_on_tables):
            return prediction, target, None
        table = self.host.classes_last(prediction)
        rows = tuple(table.shape[:-1])
        is_table = table.ndim > 0 and table.shape[-1] > 1
        has_classes = is_table and tuple(target.shape) in (rows, (*rows, 1))
        # On a table with its own shape of targets, the log loss could be read either way.
        softmax = self.softmax_on_tables and (has_classes or (is_table and table.ndim > 1))
        multiclass = "softmax" if softmax else self.multiclass
        if multiclass is not None and has_classes:
            return table, target.reshape(rows), multiclass
        shapes = tuple(prediction.shape), tuple(target.shape)
        if multiclass is None and (shape := paired_shape(*shapes)) is not None:
            prediction, target = (
                each.reshape(shape) if each.ndim else self.host.xp.broadcast_to(each, shape)
                for each in (prediction, target)
            )
            return prediction, target, None
        advice = "Pass both in one shape."
        if multiclass is not None:
            advice = (
                f"Pass a score for each class along {self.host.class_axis}, and the number of one "
                "class for each row, not a one-hot table. For a yes or no in each entry, "
            ) + ("use LogitMarginLoss." if softmax else "leave out multiclass=.")
        elif has_classes and self.loss.reads != "point":
            advice = MULTICLASS_ADVICE if self.loss.reads == "score" else _LOGITS_ADVICE
        names = self.host.arguments
        raise InputError(
            f"{names[0]} has shape {shapes[0]} and {names[1]} has shape {shapes[1]}. ", advice
        )

    def _row_weights(self, weights: Any, target: Any) -> Any:
        """A weight for each target, from one for each target or for each row of them."""
        shape, given = tuple(target.shape), tuple(weights.shape)
        leading = given
        while len(leading) > 1 and leading[-1] == 1:
            leading = leading[:-1]
        if leading != shape[: len(leading)]:
            _, targets, name = self.host.arguments
            raise InputError(
                f"{name} has shape {given}, but the losses have shape {shape}. Pass one weight "
                f"for each loss or each row; for class weights, pass class_weights[{targets}]."
            )
        padded = weights.reshape((*leading, *[1] * (len(shape) - len(leading))))
        return self.host.xp.broadcast_to(padded, shape)

    def _without_dropped(
        self, prediction: Any, target: Any, weights: Any, multiclass: Multiclass | None
    ) -> tuple[Any, Any]:
        """Harmless values in the rows of weight 0 that would raise, or make a NaN of 0·inf.

        Other such rows stay, since the gradient in their weight is their loss.
        """
        host, xp = self.host, self.host.xp
        dropped = weights == 0
        if host.read(dropped.any()) is False:
            return prediction, target
        values = self._values(host.detach(prediction), host.detach(target), multiclass)
        harmful = ~xp.isfinite(values)
        if self.loss.reads == "score":
            harmful = harmful | ((target == -1) & (target == 0).any())
        for rule in self._rules(prediction, target, None, multiclass):
            harmful = harmful | rule.broken
        dropped = dropped & harmful
        if host.read(dropped.any()) is False:
            return prediction, target
        in_table = dropped if multiclass is None else dropped[..., None]
        return xp.where(in_table, 0.5, prediction), xp.where(dropped, 1.0, target)

    def _values(self, prediction: Any, target: Any, multiclass: Multiclass | None) -> Any:
        host = self.host
        if multiclass is not None:
            own = target[..., None] == host.arange(prediction.shape[-1], prediction)
            target, prediction = against_others(host.xp, own, prediction, multiclass)
        elif self.loss.reads == "score":
            target = host.xp.clip(host.detach(target) * 2 - 1, -1, 1)  # A mask is far slower.
        values = host.evaluate(self.kernels, 0, target, prediction)
        return values.sum(axis=-1) if multiclass == "ovr" else values

    def _rules(
        self, prediction: Any, target: Any, weights: Any, multiclass: Multiclass | None
    ) -> list[_Rule]:
        loss, rules = self.loss, []
        predictions, targets, weight = self.host.arguments
        needs = f"{self.name} needs"
        if multiclass is not None:
            last = prediction.shape[-1] - 1
            broken = target != self.host.xp.clip(self.host.xp.floor(target), 0, last)
            text = f"{needs} {targets} to be the number of a class, from 0 to {last}"
            rules.append(_Rule(broken, target, text, "To leave a row out, give it a weight of 0."))
        elif loss.reads == "score":
            broken = (target != 1) & (target != -1 * (target == -1).any())
            text = f"{needs} {targets} to be all 0/1 or all -1/+1"
            rules.append(_Rule(broken, target, text, _SIGNS_HINT))
        elif loss.truth is not None:
            text = f"{needs} {targets} {loss.truth}"
            rules.append(_Rule(loss.truth.excludes(target), target, text, loss.truth.hint))
        if loss.reads == "probability":
            text = f"{needs} {predictions} in [0, 1]"
            rules.append(_Rule(PROBABILITY.excludes(prediction), prediction, text, _LOGITS_ADVICE))
        if weights is not None:
            broken = ~((weights >= 0) & (weights < math.inf))
            rules.append(_Rule(broken, weights, f"{weight} must be finite and not negative"))
        return rules


_LOGITS_ADVICE = 'For logits, of two classes or more, train on "log_loss".'
_SIGNS_HINT = 'For more classes, pass a score for each, and multiclass="rival" or "ovr".'
