"""Time the measures of several labels a row in CPU time: beside scikit-learn, and as rows grow."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from cpu_time import show, timed
from scipy import sparse
from sklearn import metrics
from speed import ms

import lossary as lo

LABELS = 100


def tags(rows: int, dense: bool) -> tuple[Any, Any, Any]:
    """Five labels a row on average, a prediction that has four in five of them, and weights."""
    rng = np.random.default_rng(0)
    draws = rng.integers(100, size=(rows, LABELS), dtype=np.int8)
    tables = draws < 5, (draws > 0) & (draws < 6)
    y, said = (each.astype(np.int64) if dense else sparse.csr_array(each) for each in tables)
    return y, said, rng.lognormal(size=rows)


def micro_f1(y: Any, said: Any, weights: Any) -> Callable[[], float]:
    return partial(lo.f1, y, said, weights=weights, multilabel=True, average="micro")


def race(work: str, ours: Callable[[], float], theirs: Callable[[], float], target: str) -> None:
    np.testing.assert_allclose(ours(), theirs(), rtol=1e-9)
    own, peer = timed(ours, theirs)
    show(work, ms(own), f"scikit-learn {ms(peer)}", f"{peer / own:.1f}×", target)


def main() -> None:
    print("| Work | lossary, ms | Against, ms | Result | Target |\n" + "|---" * 5 + "|")
    for style in ("dense", "sparse"):
        y, said, weights = tags(100_000, style == "dense")
        theirs = partial(metrics.f1_score, y, said, sample_weight=weights, average="micro")
        race(f"micro f1, {style}, 100k × 100", micro_f1(y, said, weights), theirs, "5×")
    y, _, weights = tags(10_000, True)
    scores = y + np.random.default_rng(1).normal(size=y.shape)
    ours = partial(lo.label_ranking_average_precision, y, scores, weights=weights, undefined=1)
    theirs = partial(
        metrics.label_ranking_average_precision_score, y, scores, sample_weight=weights
    )
    race("label_ranking_average_precision, 10k × 100", ours, theirs, "")
    few, many = timed(*(micro_f1(*tags(rows, False)) for rows in (100_000, 1_000_000)))
    growth = f"{many / few:.1f}× its time"
    show("growth, micro f1, sparse, 1M × 100", ms(many), f"100k rows {ms(few)}", growth, "≤ 14×")


if __name__ == "__main__":
    main()
