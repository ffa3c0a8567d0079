"""PyTorch and JAX, for the tests that need them."""

import os
from importlib import import_module
from importlib.util import find_spec

import pytest


@pytest.fixture(scope="session")
def import_host():
    """Import "torch" or "jax". Without it the test is skipped, or in CI fails."""

    def load(name):
        if find_spec(name) is None and not os.environ.get("LOSSARY_REQUIRE_HOSTS"):
            pytest.skip(f'{name} is not installed: pip install "lossary[{name}]" to run this test')
        return import_module(name)

    return load


@pytest.fixture
def torch(import_host):
    return import_host("torch")


@pytest.fixture
def jax(import_host):
    """JAX with float64 allowed."""
    module = import_host("jax")
    with module.enable_x64(True):
        yield module
