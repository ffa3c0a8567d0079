"""Time equalized odds in CPU time: beside Fairlearn, and as the rows grow."""

from functools import partial
from typing import Any

import numpy as np
from cpu_time import cpu_seconds, show, timed
from fairlearn.metrics import equalized_odds_difference
from speed import ms

import lossary as lo


def people(rows: int) -> tuple[Any, Any, Any, Any]:
    """Truths, predictions, five groups and weights."""
    rng = np.random.default_rng(0)
    y, groups = rng.integers(2, size=rows), rng.integers(5, size=rows)
    return y, (y + rng.normal(size=rows) + groups / 10 > 0.7) * 1, groups, rng.lognormal(size=rows)


def ours(y: Any, pred: Any, groups: Any, weights: Any) -> float:
    return lo.equalized_odds_difference(y, pred, sensitive=groups, weights=weights)


def main() -> None:
    print("| Work | lossary, ms | Against, ms | Result | Target |\n" + "|---" * 5 + "|")
    y, pred, groups, weights = columns = people(1_000_000)

    def theirs() -> None:
        value = equalized_odds_difference(y, pred, sensitive_features=groups, sample_weight=weights)
        np.testing.assert_allclose(ours(*columns), value, rtol=1e-9)

    peer = cpu_seconds(theirs)  # once, since it takes seconds
    few, many = timed(partial(ours, *columns), partial(ours, *people(10_000_000)))
    work = "equalized_odds_difference, 1M"
    show(work, ms(few), f"Fairlearn {ms(peer)}", f"{peer / few:,.0f}×", "100×")
    growth = f"{many / few:.1f}× its time"
    show("growth, the same, 10M", ms(many), f"1M rows {ms(few)}", growth, "≤ 12×")


if __name__ == "__main__":
    main()
