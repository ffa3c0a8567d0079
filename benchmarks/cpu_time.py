"""Timing in CPU time, for the benchmarks of the families."""

import time
from collections.abc import Callable
from functools import partial

from speed import best_times


def cpu_seconds(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def timed(*calls: Callable[[], object]) -> list[float]:
    return best_times([partial(cpu_seconds, call) for call in calls])


def show(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)
