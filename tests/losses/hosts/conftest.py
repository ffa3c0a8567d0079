"""One interface to both hosts, so that a test is written once."""

import numpy as np
import pytest

import lossary as lo


class Torch:
    def __init__(self, torch):
        self.torch, self.convert = torch, lo.to_torch

    def array(self, values, dtype="float64"):
        return self.torch.tensor(np.array(values), dtype=getattr(self.torch, dtype))

    def numpy(self, array):
        return array.detach().double().numpy()

    def grad(self, function):
        """The gradient of the sum of `function`, in its first argument."""

        def gradient(x, *others):
            again = x.requires_grad
            x = x if again else x.clone().requires_grad_()
            total = function(x, *others).sum()
            return self.torch.autograd.grad(total, x, create_graph=again)[0]

        return gradient

    def vmap(self, function):
        return self.torch.vmap(function)

    def compiled(self, function):
        self.torch.compiler.reset()
        return self.torch.compile(function, fullgraph=True, backend="aot_eager")


class Jax:
    def __init__(self, jax):
        self.jax, self.convert = jax, lo.to_jax
        self.vmap, self.compiled = jax.vmap, jax.jit

    def array(self, values, dtype="float64"):
        return self.jax.numpy.asarray(np.array(values), dtype)

    def numpy(self, array):
        return np.asarray(array, np.float64)

    def grad(self, function):
        return self.jax.grad(lambda *arguments: function(*arguments).sum())


@pytest.fixture(params=["torch", "jax"])
def host(request):
    return {"torch": Torch, "jax": Jax}[request.param](request.getfixturevalue(request.param))
