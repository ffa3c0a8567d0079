"""JAX as a host. Importing this module imports it."""

from functools import partial
from typing import Any

from lossary.adapters.extras import require
from lossary.integrations.hosts.host_loss import HostLoss
from lossary.integrations.hosts.kernels import Kernels
from lossary.integrations.hosts.tracing import SPECIAL
from lossary.losses.errors import InputError

jax: Any = require("jax", "jax")
jnp, SymbolicZero = jax.numpy, jax.custom_derivatives.SymbolicZero
special = require("jax.scipy.special", "jax")


def _call(dtype: Any, function: str, arguments: list[Any], scratch: Any) -> Any:
    if function == "as_float":
        return arguments[0].astype(dtype)
    if function == "add_multiple":
        return arguments[0] + arguments[1] * arguments[2]
    result = getattr(special if function in SPECIAL else jnp, function)(*arguments)
    return result.astype(dtype) if function == "where" else result  # It may pick between numbers.


def _replay(kernels: Kernels, order: int, y: Any, yhat: Any) -> Any:
    return kernels.formula(yhat.dtype, order).replay(partial(_call, yhat.dtype), y, yhat)[0]


_formula = jax.custom_jvp(_replay, nondiff_argnums=(0, 1))


def _formula_jvp(kernels: Kernels, order: int, arrays: Any, tangents: Any) -> tuple[Any, Any]:
    y, yhat = arrays
    in_yhat = JaxHost().evaluate(kernels, order + 1, y, yhat)
    terms = [] if isinstance(tangents[1], SymbolicZero) else [in_yhat * tangents[1]]
    if not isinstance(tangents[0], SymbolicZero):
        # A loss defines no derivative in its target, so JAX differentiates the formula.
        in_y = jax.grad(lambda y: _replay(kernels, order, y, yhat).sum())
        terms.append((-in_yhat if kernels.of_residual else in_y(y)) * tangents[0])
    return _formula(kernels, order, y, yhat), sum(terms[1:], terms[0])


_formula.defjvp(_formula_jvp, symbolic_zeros=True)


class JaxHost:
    name = "JAX"
    xp = jnp
    arguments = ("predictions", "targets", "weights")
    class_axis = "the last axis"

    def classes_last(self, scores: Any) -> Any:
        return scores

    def working_array(self, values: Any, prediction: Any) -> Any:
        dtype = prediction.dtype if prediction.dtype.itemsize >= 4 else jnp.float32
        return jnp.asarray(values, dtype)

    def arange(self, count: int, like: Any) -> Any:
        return jnp.arange(count, dtype=like.dtype)

    def detach(self, values: Any) -> Any:
        return jax.lax.stop_gradient(values)

    def read(self, flag: Any) -> bool | None:
        try:
            return bool(flag)
        except jax.errors.TracerBoolConversionError:
            return None

    def evaluate(self, kernels: Kernels, order: int, y: Any, yhat: Any) -> Any:
        return (_replay if order == kernels.highest else _formula)(kernels, order, y, yhat)


def call_loss(loss: HostLoss, predictions: Any, targets: Any, weights: Any = None) -> Any:
    predictions = jnp.asarray(predictions)
    if not jnp.issubdtype(predictions.dtype, jnp.floating):
        raise InputError(
            f"predictions must be floating-point, not {predictions.dtype}. As in Optax, the "
            "predictions come first and the targets second."
        )
    return loss(predictions, targets, weights).astype(predictions.dtype)
