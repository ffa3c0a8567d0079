"""Time the scoring of a clean file beside Polars' streaming engine, and measure its memory.

The argument is the number of rows, 10,000,000 by default. The files go in the temporary folder.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import lossary as lo

TURNS = 5
FORMATS = {
    "CSV": (pl.DataFrame.write_csv, pl.scan_csv, 1.3),
    "Parquet": (pl.DataFrame.write_parquet, pl.scan_parquet, 1.5),
}
Y, P, W = map(pl.col, "ypw")
PER_ROW = {
    "mse": (Y - P) ** 2,
    "log_loss": -pl.when(Y == 1).then(P).otherwise(1 - P).log(),
    "accuracy": Y == P,
}
PEAK = """
import sys, lossary
lossary.score(sys.argv[1], "y", "p", weights="w", data=sys.argv[2])
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def table(measure: str, rows: int) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    if measure == "mse":
        y = rng.normal(size=rows)
        p = y + rng.normal(size=rows)
    elif measure == "log_loss":
        p = rng.uniform(0.01, 0.99, rows)
        y = rng.binomial(1, p)
    else:
        y, p = (pl.Series(["cat", "dog", "eel"]).gather(rng.integers(0, 3, rows)) for _ in "yp")
    return pl.DataFrame({"y": y, "p": p, "w": rng.lognormal(size=rows)})


def in_polars(scan: Callable[[Path], pl.LazyFrame], path: Path, measure: str) -> float:
    mean = (PER_ROW[measure] * W).sum() / W.sum()
    return scan(path).select(mean).collect(engine="streaming").item()


def best_times(*calls: Callable[[], float]) -> np.ndarray:
    """The least wall-clock and CPU seconds of each call. They take turns."""
    times = []
    for call in calls * TURNS:
        wall, cpu = time.perf_counter(), time.process_time()
        call()
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return np.reshape(times, (TURNS, len(calls), 2)).min(axis=0)


def peak_memory(measure: str, path: Path) -> str:
    if sys.platform != "linux":
        return "?"
    return f"{int(subprocess.check_output([sys.executable, '-c', PEAK, measure, path])) / 1e3:.0f}"


def main(rows: int) -> None:
    print(
        f"| Weighted, {rows:,} rows | lossary, ms | Polars, ms | Ratio | In CPU time | Target "
        "| Holds | Peak MB at a quarter of the rows; at all |\n" + "|---" * 8 + "|"
    )
    for measure in PER_ROW:
        frame = table(measure, rows)
        for name, (write, scan, target) in FORMATS.items():
            with tempfile.TemporaryDirectory() as folder:
                path, quarter = Path(folder, "whole"), Path(folder, "quarter")
                write(frame, path)
                write(frame.head(rows // 4), quarter)
                ours = partial(lo.score, measure, "y", "p", weights="w", data=path)
                theirs = partial(in_polars, scan, path, measure)
                np.testing.assert_allclose(ours(), theirs(), rtol=1e-9)
                own, peer = best_times(ours, theirs)
                wall, cpu = own / peer
                print(
                    f"| {measure}, {name} | {own[0] * 1e3:,.0f} | {peer[0] * 1e3:,.0f} "
                    f"| {wall:.2f}× | {cpu:.2f}× | ≤ {target}× "
                    f"| {'yes' if wall <= target else '**no**'} "
                    f"| {peak_memory(measure, quarter)}; {peak_memory(measure, path)} |",
                    flush=True,
                )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000_000)
