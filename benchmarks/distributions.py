"""Time the scores of distributions in CPU time: beside properscoring, and as the rows grow."""

import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numba  # noqa: F401  Without it, properscoring takes a much slower path.
import numpy as np
import properscoring
from cpu_time import show, timed
from scipy import stats
from speed import ms

import lossary as lo


def forecasts(rows: int, members: int) -> tuple[Any, Any, Any]:
    rng = np.random.default_rng(0)
    return rng.normal(size=rows), rng.normal(size=(rows, members)), rng.lognormal(size=rows)


def race(work: str, ours: Callable[[], float], rows: Callable[[], Any], weights: Any) -> None:
    def theirs() -> Any:
        return np.average(rows(), weights=weights)

    np.testing.assert_allclose(ours(), theirs(), rtol=1e-10)
    own, peer = timed(ours, theirs)
    show(work, ms(own), f"properscoring {ms(peer)}", f"{peer / own:.2f}×", "1×")


def crps(rows: int, members: int) -> Callable[[], float]:
    y, table, weights = forecasts(rows, members)
    return partial(lo.crps, y, table, weights=weights)


def main() -> None:
    print("| Work | lossary, ms | Against, ms | Result | Target |\n" + "|---" * 5 + "|")
    for rows, members in ((200_000, 50), (10_000, 1000)):
        y, table, weights = forecasts(rows, members)
        ours = partial(lo.crps, y, table, weights=weights)
        theirs = partial(properscoring.crps_ensemble, y, table)
        race(f"crps, {rows // 1000}k × {members:,} members", ours, theirs, weights)
    tracemalloc.start()
    ours()
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    show("extra memory, crps, 10k × 1,000 members", "", "", f"{peak:.1f} MB", "< 32 MB")

    y, table, weights = forecasts(2_000_000, 2)
    mean, sd = table[:, 0].copy(), np.exp(table[:, 1])
    ours = partial(lo.crps, y, stats.norm(mean, sd), weights=weights)
    race("crps, normal, 2M", ours, partial(properscoring.crps_gaussian, y, mean, sd), weights)

    few, many = timed(crps(200_000, 50), crps(2_000_000, 50))
    growth = f"{many / few:.1f}× its time"
    show("growth, crps, 2M × 50 members", ms(many), f"200k rows {ms(few)}", growth, "≤ 12×")


if __name__ == "__main__":
    main()
