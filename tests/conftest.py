"""PyTorch and JAX, for the tests that need them."""

import os
from importlib import import_module
from importlib.util import find_spec

import pytest


def load(name):
    """Import "torch" or "jax". Without it the test is skipped, or in CI fails."""
    if find_spec(name) is None and not os.environ.get("LOSSARY_REQUIRE_HOSTS"):
        pytest.skip(f'{name} is not installed: pip install "lossary[{name}]" to run these tests')
    return import_module(name)


def pytest_runtest_setup(item):
    """Skipped from here, and not from a fixture, a host's tests share one line of the summary."""
    host = item.callspec.params.get("host") if hasattr(item, "callspec") else None
    for name in ("torch", "jax"):
        if name == host or name in getattr(item, "fixturenames", ()):
            load(name)


@pytest.fixture(scope="session")
def import_host():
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
