"""PyTorch as a host. Importing this module imports it."""

import inspect
from functools import partial
from importlib import import_module
from typing import Any

from lossary.adapters.extras import require
from lossary.adapters.margins import Multiclass
from lossary.integrations.hosts.host_loss import HostLoss, Reduction
from lossary.integrations.hosts.kernels import Kernels
from lossary.integrations.hosts.tracing import SPECIAL
from lossary.losses import Loss
from lossary.losses.errors import InputError

torch: Any = require("torch", "torch")
forward_ad = torch.autograd.forward_ad

_RENAMED = {"equal": "eq", "power": "pow", "rint": "round"}
# These take a Python number beside a tensor, and are faster so.
_TAKE_NUMBERS = {"add", "multiply", "clip", "power", "full_like"}


def _call(dtype: Any, in_place: bool, function: str, arguments: list[Any], scratch: Any) -> Any:
    if function == "as_float":
        return arguments[0].to(dtype)
    reuses = in_place and scratch is not None and function != "full_like"
    options = {"out": scratch} if reuses else {}
    if function == "add_multiple":
        return torch.add(arguments[0], arguments[1], alpha=arguments[2], **options)
    if function not in _TAKE_NUMBERS or isinstance(arguments[0], float):
        device = next(each.device for each in arguments if not isinstance(each, float))
        arguments = [
            torch.full((), each, dtype=dtype, device=device) if isinstance(each, float) else each
            for each in arguments
        ]
    module = torch.special if function in SPECIAL else torch
    return getattr(module, _RENAMED.get(function, function))(*arguments, **options)


def _replay(kernels: Kernels, order: int, y: Any, yhat: Any) -> Any:
    return kernels.formula(yhat.dtype, order).replay(partial(_call, yhat.dtype, False), y, yhat)[0]


class _Formula(torch.autograd.Function):  # type: ignore[misc]
    """A formula whose derivative in `yhat` is the next formula, as `torch.compile` can trace it."""

    generate_vmap_rule = True

    @staticmethod
    def forward(kernels: Kernels, order: int, with_next: bool, y: Any, yhat: Any) -> Any:
        return (_replay(kernels, order, y, yhat),)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Any, ...]) -> None:
        ctx.kernels, ctx.order, ctx.with_next, y, yhat = inputs
        ctx.save_for_backward(y, yhat, *output[1:])

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> tuple[Any, ...]:
        saved, given = ctx.saved_tensors, [pair for pair in enumerate(grads) if pair[1] is not None]
        totals = [
            _total([grad * slope(ctx, saved, at) for at, grad in given]) if needed else None
            for needed, slope in zip(ctx.needs_input_grad[3:], _SLOPES, strict=True)
        ]
        return None, None, None, *totals


class _EagerFormula(_Formula):
    """It adds forward mode, and saves passes over memory as a compiler would.

    Temporaries are overwritten. If `with_next`, the next formula is a second output, worked out on
    the way forward with the steps that the two share.
    """

    generate_vmap_rule = False

    @staticmethod
    def forward(kernels: Kernels, order: int, with_next: bool, y: Any, yhat: Any) -> Any:
        formula = kernels.formula(yhat.dtype, order, with_next)
        return tuple(formula.replay(partial(_call, yhat.dtype, True), y, yhat))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Any, ...]) -> None:
        _Formula.setup_context(ctx, inputs, output)
        ctx.save_for_forward(*inputs[3:], *output[1:])
        ctx.set_materialize_grads(False)

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> tuple[Any, ...]:
        moving = [pair for pair in zip(tangents[3:], _SLOPES, strict=True) if pair[0] is not None]
        saved = [forward_ad.unpack_dual(each).primal for each in ctx.saved_tensors]
        # PyTorch turns forward mode off in here, which would make jacfwd of jacfwd silently 0.
        with forward_ad._set_fwd_grad_enabled(True):
            return tuple(
                _total([tangent * slope(ctx, saved, at) for tangent, slope in moving])
                for at in range(1 + ctx.with_next)
            )

    @staticmethod
    def vmap(info: Any, axes: tuple[Any, ...], *inputs: Any) -> tuple[Any, tuple[int, ...]]:
        arrays = [
            each.expand(info.batch_size, *each.shape) if axis is None else each.movedim(axis, 0)
            for each, axis in zip(inputs[3:], axes[3:], strict=True)
        ]
        outputs = _EagerFormula.apply(*inputs[:3], *arrays)
        return outputs, (0,) * len(outputs)


# PyTorch asks for this on every call, and working it out would cost a small batch a quarter more.
_EagerFormula.forward.__signature__ = inspect.signature(_EagerFormula.forward)  # type: ignore[attr-defined]


def _total(terms: list[Any]) -> Any:
    return sum(terms[1:], terms[0]) if terms else None


def _slope_in_prediction(ctx: Any, saved: Any, output: int) -> Any:
    y, yhat, *ready = saved
    if ready and not output:
        return ready[0]
    return TorchHost().evaluate(ctx.kernels, ctx.order + output + 1, y, yhat)


def _slope_in_target(ctx: Any, saved: Any, output: int) -> Any:
    if ctx.kernels.of_residual:
        return -_slope_in_prediction(ctx, saved, output)
    # A loss defines no derivative in its target, so PyTorch differentiates the formula.
    y, yhat = saved[:2]
    return torch.func.grad(lambda y: _replay(ctx.kernels, ctx.order + output, y, yhat).sum())(y)


_SLOPES = _slope_in_target, _slope_in_prediction


class TorchHost:
    name = "PyTorch"
    xp = torch
    arguments = ("input", "target", "weight")
    class_axis = "axis 1"

    def classes_last(self, scores: Any) -> Any:
        return scores.movedim(1, -1) if scores.ndim > 2 else scores

    def working_array(self, values: Any, prediction: Any) -> Any:
        dtype = prediction.dtype if prediction.dtype.itemsize >= 4 else torch.float32
        if isinstance(values, torch.Tensor):
            return values if values.dtype == dtype else values.to(dtype)
        return torch.as_tensor(values, dtype=dtype, device=prediction.device)

    def arange(self, count: int, like: Any) -> Any:
        return torch.arange(count, dtype=like.dtype, device=like.device)

    def detach(self, values: Any) -> Any:
        return values.detach()

    def read(self, flag: Any) -> bool | None:
        if torch.compiler.is_compiling():
            return None
        if flag.is_cuda and torch.cuda.is_current_stream_capturing():
            return None
        try:
            return bool(flag)
        except RuntimeError:  # Under vmap, and on the meta device.
            return None

    def evaluate(self, kernels: Kernels, order: int, y: Any, yhat: Any) -> Any:
        if order == kernels.highest:
            return _replay(kernels, order, y, yhat)
        if torch.compiler.is_compiling():
            return _Formula.apply(kernels, order, False, y, yhat)[0]
        with_next = order + 2 <= kernels.highest and yhat.requires_grad and torch.is_grad_enabled()
        return _EagerFormula.apply(kernels, order, with_next, y, yhat)[0]


class TorchLoss(torch.nn.Module):  # type: ignore[misc]
    """What `lossary.to_torch` returns."""

    def __init__(self, loss: Loss | str, reduction: Reduction, multiclass: Multiclass | None):
        super().__init__()
        self._given = loss
        self._loss = HostLoss(TorchHost(), loss, reduction, multiclass)

    def forward(self, input: Any, target: Any, weight: Any = None) -> Any:
        if not (isinstance(input, torch.Tensor) and input.is_floating_point()):
            found = input.dtype if isinstance(input, torch.Tensor) else type(input).__name__
            raise InputError(
                f"input must be a floating-point tensor, not {found}. As in PyTorch's own losses, "
                "the prediction comes first and the target second."
            )
        result = self._loss(input, target, weight)
        if result.dtype == input.dtype:
            return result
        device = input.device.type
        # Under autocast PyTorch's own losses stay in float32 too.
        autocast = device != "meta" and torch.is_autocast_enabled(device)
        return result if autocast else result.to(input.dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        """Stored as the public call that makes it."""
        make = partial(import_module("lossary").to_torch, multiclass=self._loss.multiclass)
        return make, (self._given, self._loss.reduction)

    def extra_repr(self) -> str:
        loss = self._loss
        multiclass = "" if loss.multiclass is None else f", multiclass={loss.multiclass!r}"
        return f"{self._given}, reduction={loss.reduction!r}{multiclass}"
