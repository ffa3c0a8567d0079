"""`to_torch` and `to_jax`. Neither library is imported until one is called."""

from collections.abc import Callable
from typing import Any

from lossary.adapters.margins import Multiclass
from lossary.integrations.hosts.host_loss import HostLoss, Reduction
from lossary.losses import Loss


def to_torch(
    loss: Loss | str, reduction: Reduction = "mean", *, multiclass: Multiclass | None = None
) -> Any:
    """A loss, or its spec, as a `torch.nn.Module` of `(input, target, weight=None)`.

    The prediction comes first, as in PyTorch. Gradients are the loss's own `deriv` and `deriv2`.
    "mean" is Σwℓ/Σw, "sum" is Σwℓ, and "none" gives each wℓ. A margin loss takes raw scores and
    targets of 0/1 or ±1. With `multiclass` ("rival", "ovr" or "softmax") it takes a score for each
    class along axis 1, and class numbers. "log_loss" is the cross-entropy of logits in either form.
    """
    from lossary.integrations.hosts.in_torch import TorchLoss

    return TorchLoss(loss, reduction, multiclass)


# A pickled module names this function, by its public path.
vars(to_torch)["_defined_in"], to_torch.__module__ = __name__, "lossary"


def to_jax(
    loss: Loss | str, reduction: Reduction = "mean", *, multiclass: Multiclass | None = None
) -> Callable[..., Any]:
    """A loss, or its spec, as a pure JAX function of `(predictions, targets, weights=None)`.

    It is `to_torch` for JAX, with the classes along the last axis. Under `jit` and `vmap`, where
    no value can raise an error, a bad target or weight gives NaN.
    """
    from lossary.integrations.hosts.in_jax import JaxHost, call_loss

    converted = HostLoss(JaxHost(), loss, reduction, multiclass)

    def jax_loss(predictions: Any, targets: Any, weights: Any = None) -> Any:
        return call_loss(converted, predictions, targets, weights)

    return jax_loss
