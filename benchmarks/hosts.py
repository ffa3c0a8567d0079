"""Time losses in PyTorch and JAX beside the hosts' own.

Words on the command line choose among `in_torch` and `in_jax`. The two calls of a row take
turns in one process, after their results have been compared, and each keeps its best CPU time.
"""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from cpu_time import show, timed
from speed import ms

import lossary as lo

# The work, our call, the peer's name and call, and the most that ours may take in its times.
Row = tuple[str, Callable[[], Any], str, Callable[[], Any], float | None]

RNG = np.random.default_rng(0)
ROWS = 1_000_000


def in_torch() -> Iterator[Row]:
    import torch
    from torch.nn import functional

    def step(loss: Any, x: Any, y: Any) -> Callable[[], Any]:
        return lambda: torch.autograd.grad(loss(x, y), x)[0]

    x, y = torch.randn(ROWS, requires_grad=True), torch.randn(ROWS)
    table, classes = torch.randn(ROWS // 10, 10, requires_grad=True), torch.arange(ROWS // 10) % 10
    for spec, name, arrays, most in [
        ("HuberLoss", "huber_loss", (x, y), 2),
        ("mse", "mse_loss", (x, y), None),
        ("PoissonLoss", "poisson_nll_loss", (x, y.abs()), None),
        ("LogitMarginLoss", "binary_cross_entropy_with_logits", (x, (y > 0).float()), None),
        ("log_loss", "cross_entropy", (table, classes), None),
    ]:
        ours, theirs = lo.to_torch(spec), step(getattr(functional, name), *arrays)
        work = f"PyTorch, {spec}, forward and backward, 1M"
        yield work, step(ours, *arrays), name, theirs, most
        yield f"{work}, compiled", step(torch.compile(ours), *arrays), name, theirs, most


def in_jax() -> Iterator[Row]:
    import jax
    import jax.numpy as jnp

    def huber(x: Any, y: Any) -> Any:
        size = jnp.abs(x - y)
        return jnp.where(size <= 1, size**2 / 2, size - 0.5).mean()

    def step(loss: Any) -> Callable[[], Any]:
        both = jax.jit(jax.value_and_grad(loss))
        return lambda: jax.block_until_ready(both(x, y))[1]

    x, y = jnp.asarray(RNG.normal(size=(2, ROWS)))
    work = "JAX, HuberLoss, value and gradient under jit, 1M"
    yield work, step(lo.to_jax("HuberLoss")), "the formula in jax.numpy", step(huber), None


def main(words: list[str]) -> None:
    print("| Work | lossary, ms | Against, ms | Result | Target | Holds |\n" + "|---" * 6 + "|")
    for group in (in_torch, in_jax):
        for work, ours, peer, theirs, most in (
            group() if group.__name__ in words or not words else ()
        ):
            np.testing.assert_allclose(ours(), theirs(), rtol=1e-4, atol=1e-11, err_msg=work)
            own, other = timed(ours, theirs)
            holds = "" if most is None else "yes" if own <= most * other else "**no**"
            target = "" if most is None else f"≤ {most}×"
            cells = work, ms(own), f"{peer} {ms(other)}", f"{own / other:.2f}× its time"
            show(*cells, target, holds)


if __name__ == "__main__":
    main(sys.argv[1:])
