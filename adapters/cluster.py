"""A Dask cluster: connecting to it, and giving it data that outlast a worker."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lossary.adapters.extras import require
from lossary.losses.errors import InputError

_PATIENCE_SECONDS = 10


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """A client of the scheduler at `address`, which joblib then uses too; None without one."""
    if address is None:
        yield None
        return
    from joblib import parallel_config

    distributed = require("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except TimeoutError:
            raise InputError(f"The Dask scheduler at {address} has no workers.") from None
        with parallel_config(backend="dask", client=client):
            yield client


def shipped(n_jobs: int | None, *values: Any) -> tuple[Any, ...]:
    """Arguments for joblib's tasks: under its Dask backend, futures that stand for the values.

    joblib would scatter them, and scattered data are lost with the worker that holds them. The
    result of a task is made again.
    """
    from joblib import effective_n_jobs
    from joblib.parallel import get_active_backend

    client = getattr(get_active_backend()[0], "client", None)
    if client is None or effective_n_jobs(n_jobs or -1) == 1:
        return values
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # its advice is to scatter
        return tuple(client.submit(_Constant(value), pure=False) for value in values)


class _Constant:
    def __init__(self, value: Any) -> None:
        self._value = value

    def __call__(self) -> Any:
        return self._value
