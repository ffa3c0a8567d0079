"""Time the measures of clusterings in CPU time: beside scikit-learn, and as the rows grow."""

from functools import partial
from typing import Any

import numpy as np
from cpu_time import show, timed
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from speed import ms

import lossary as lo


def clusterings(rows: int, clusters: int = 50) -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    y = rng.integers(clusters, size=rows)
    return y, np.where(rng.random(rows) < 0.6, y, rng.integers(clusters, size=rows))


def main() -> None:
    print("| Work | lossary, ms | Against, ms | Result | Target |\n" + "|---" * 5 + "|")
    for name, oracle, rows, size in (
        ("adjusted_rand", adjusted_rand_score, 1_000_000, "1M"),
        ("adjusted_mutual_information", adjusted_mutual_info_score, 100_000, "100k"),
    ):
        ours, theirs = (partial(f, *clusterings(rows)) for f in (getattr(lo, name), oracle))
        np.testing.assert_allclose(ours(), theirs(), rtol=1e-9)
        time, peer = timed(ours, theirs)
        work = f"{name}, unweighted, 50 clusters, {size}"
        show(work, ms(time), f"scikit-learn {ms(peer)}", f"{peer / time:.1f}×", "")
    calls = (clusterings(rows, rows // 10) for rows in (1_000_000, 10_000_000))
    few, many = timed(*(partial(lo.adjusted_mutual_information, *each) for each in calls))
    growth = f"{many / few:.1f}× its time"
    work = "growth, the same with 10 rows a cluster, 10M"
    show(work, ms(many), f"1M rows {ms(few)}", growth, "≤ 14×")


if __name__ == "__main__":
    main()
