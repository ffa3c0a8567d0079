"""How often a leaderboard of five equally good models raises a false alarm, and its overhead.

Everything is seeded. The exit status is 1 if a rate is above 5% by more than chance, or if a
leaderboard takes a tenth longer than its evaluations do singly.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import stats

import lossary as lo
from lossary.adapters.display.tables import progress, text_table

TRIALS, ROWS, MODELS = 400, 200, 5


def line(column: int) -> Any:
    """Least squares on one feature."""
    return lo.model(
        fit=lambda X, y: np.polyfit(X[:, column], y, 1),
        predict=lambda fitted, X: np.polyval(fitted, X[:, column]),
    )


def nearest(column: int) -> Any:
    """The nearest neighbour by one feature, which varies much with its training rows."""
    return lo.model(
        fit=lambda X, y: (X[:, column], y),
        predict=lambda fitted, X: fitted[1][np.abs(X[:, [column]] - fitted[0]).argmin(axis=1)],
    )


def sample(rng: np.random.Generator, rows: int) -> tuple[Any, Any]:
    """Each feature is the target plus noise of its own, so that none is better than another."""
    y = rng.normal(size=rows)
    return y[:, None] + rng.normal(size=(rows, MODELS)), y


def of_models(make: Callable[[int], Any], X: Any, y: Any, **options: Any) -> Any:
    models = {str(column): make(column) for column in range(MODELS)}
    return lo.leaderboard(models, X, y, measure="mae", baseline=False, **options)


def of_columns(X: Any, y: Any, **options: Any) -> Any:
    return lo.Leaderboard.of_predictions("mae", y, dict(enumerate(X.T)), rng=0, **options)


STUDIES = {
    "Lines, 6 folds": partial(of_models, line),
    "Nearest neighbours, 10 folds": partial(of_models, nearest, resampling=10),
    "Nearest neighbours, 5 folds, 3 repeats": partial(
        of_models, nearest, resampling=lo.CV(5, rng=0), repeats=3
    ),
    "Predictions, bootstrap": of_columns,
    "Predictions, analytic": partial(of_columns, method="analytic"),
}


def false_alarms(make: Callable[..., Any]) -> int:
    rng = np.random.default_rng(0)
    trials = progress(range(TRIALS), total=TRIALS, description="Simulating")
    boards = (make(*sample(rng, ROWS)) for _ in trials)
    return sum(len(board.tied) < MODELS - 1 for board in boards)


def overheads(rows: int) -> list[float]:
    """The least CPU seconds of a leaderboard and of its evaluations, whose fits cost nothing."""
    X, y = sample(np.random.default_rng(0), rows)
    free = lo.model(fit=lambda X, y: 0, predict=lambda fitted, X: X[:, 0])
    runs = (
        lambda: of_models(lambda _: free, X, y),
        lambda: [lo.evaluate(free, X, y, measure="mae") for _ in range(MODELS)],
    )
    seconds = np.empty((7, len(runs)))
    for turn, at in np.ndindex(seconds.shape):
        start = time.process_time()
        runs[at]()
        seconds[turn, at] = time.process_time() - start
    return seconds.min(axis=0).tolist()  # type: ignore[no-any-return]


def main() -> int:
    alarms = {name: false_alarms(make) for name, make in STUDIES.items()}
    rates = [[name, TRIALS, 100 * count / TRIALS] for name, count in alarms.items()]
    print(text_table(["study", "trials", "% false alarms"], rates), end="\n\n")
    times = [[rows, *overheads(rows)] for rows in (1000, 100_000, 1_000_000)]
    print(text_table(["rows", "leaderboard, s", "singly, s"], times))
    alarming = max(alarms.values()) > stats.binom.ppf(0.99, TRIALS, 0.05)
    return int(alarming or any(board > 1.1 * singly for _, board, singly in times))


if __name__ == "__main__":
    sys.exit(main())
