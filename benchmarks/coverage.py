"""How often 95% intervals hold the truth, and how often comparisons find a difference in none.

Words on the command line choose the studies: main, short, paired, folds. Everything is seeded.
The exit status is 1 if a coverage of the main study lies outside 93% to 97%.
"""

import math
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

import lossary as lo
from lossary.adapters.display.tables import progress, text_table

Sample = tuple[Any, Any]
Draw = Callable[[np.random.Generator, int], Sample]
POPULATION = 10_000_000


class Rate(NamedTuple):
    study: str
    case: str
    measure: str
    hits: int
    trials: int
    silent: int | None = None
    """The misses that came with no warning."""


def errors(rng: np.random.Generator, rows: int) -> Sample:
    """Normal errors."""
    y = rng.normal(size=rows)
    return y, y + rng.normal(size=rows)


def bounded_errors(rng: np.random.Generator, rows: int) -> Sample:
    return np.zeros(rows), rng.uniform(-1, 1, rows)


def risks(rng: np.random.Generator, rows: int, centre: float = -1.0) -> Sample:
    """Calibrated probabilities with normal log-odds. By default a third are positive."""
    p = special.expit(rng.normal(centre, 1.5, rows))
    return rng.random(rows) < p, p


def coverage(
    study: str,
    case: str,
    draw: Draw,
    measures: list[str],
    rows: int,
    trials: int,
    weighted: bool = True,
) -> Iterator[Rate]:
    """The weights are independent of the rows, so the truth is the unweighted population's value.

    An interval that is undefined counts as a miss.
    """
    rng = np.random.default_rng(0)
    truth = lo.score(measures, *draw(rng, POPULATION))
    hits, silent = dict.fromkeys(measures, 0), dict.fromkeys(measures, 0)
    for _ in progress(range(trials), total=trials, description=case):
        weights = rng.lognormal(0, 1, rows) if weighted else None
        for name, found in lo.interval(
            measures, *draw(rng, rows), weights=weights, rng=rng
        ).items():
            covered = found.low <= truth[name] <= found.high
            hits[name] += covered
            silent[name] += not (covered or found.reason)
    return (Rate(study, case, name, hits[name], trials, silent[name]) for name in measures)


def main_study() -> Iterator[Rate]:
    run = partial(coverage, "coverage", "2,000 rows", rows=2000, trials=4000)
    yield from run(errors, ["mae"])
    yield from run(risks, ["log_loss", "f1", "auc"])


def shortfalls() -> Iterator[Rate]:
    run = partial(coverage, "shortfall", trials=1000)
    for rows, weighted in ((200, True), (30, True), (30, False), (10, False)):
        case = f"{rows} rows" + ", no weights" * (not weighted)
        yield from run(case, errors, ["mae"], rows, weighted=weighted)
        yield from run(case, risks, ["log_loss", "f1", "auc"], rows, weighted=weighted)
    rare = partial(risks, centre=-5.7)
    yield from run("2,000 rows, 1% positive", rare, ["log_loss", "f1", "auc"], 2000)
    yield from run("2,000 rows", bounded_errors, ["max_error"], 2000, trials=200)


def paired_alarms(trials: int = 2000, rows: int = 2000) -> Iterator[Rate]:
    """Two predictions that see the same log-odds through noise of the same size."""
    rng = np.random.default_rng(0)
    hits = dict.fromkeys(["log_loss", "f1", "auc"], 0)
    for _ in progress(range(trials), total=trials, description="compare"):
        y, p = risks(rng, rows)
        a, b = special.expit(special.logit(p) + rng.normal(0, 0.5, (2, rows)))
        found = lo.compare(list(hits), y, a, b, weights=rng.lognormal(0, 1, rows), rng=rng)
        for name in hits:
            hits[name] += found[name].p_value < 0.05
    return (Rate("false alarms", "compare", name, count, trials) for name, count in hits.items())


class LeastSquares:
    """A linear model of some of the columns."""

    def __init__(self, columns: slice) -> None:
        self.columns = columns

    def get_params(self, deep: bool = True) -> dict[str, slice]:
        return {"columns": self.columns}

    def fit(self, X: Any, y: Any) -> "LeastSquares":
        self.coef_ = np.linalg.lstsq(X[:, self.columns], y)[0]
        return self

    def predict(self, X: Any) -> Any:
        return X[:, self.columns] @ self.coef_


def fold_alarms(trials: int = 1000, rows: int = 300) -> Iterator[Rate]:
    """Two models, each of five of ten columns that matter equally."""
    rng = np.random.default_rng(0)
    for repeats in (1, 5):
        corrected = plain = 0
        for trial in progress(range(trials), total=trials, description="Evaluation.compare"):
            X = rng.normal(size=(rows, 10))
            y = 0.3 * X.sum(axis=1) + rng.normal(size=rows)
            run = partial(lo.evaluate, X=X, y=y, measure="mae", weights=rng.lognormal(0, 1, rows))
            a, b = (
                run(LeastSquares(columns), resampling=lo.CV(10, rng=trial), repeats=repeats)
                for columns in (slice(0, 5), slice(5, 10))
            )
            corrected += a.compare(b, "mae").p_value < 0.05
            plain += stats.ttest_rel(a.per_fold["mae"], b.per_fold["mae"]).pvalue < 0.05
        folds = f"{repeats} × 10 folds"
        yield Rate("false alarms", f"Evaluation.compare, {folds}", "mae", corrected, trials)
        yield Rate("false alarms", f"plain paired t-test, {folds}", "mae", plain, trials)


STUDIES = {"main": main_study, "short": shortfalls, "paired": paired_alarms, "folds": fold_alarms}


def main(words: list[str]) -> int:
    if unknown := set(words) - STUDIES.keys():
        sys.exit(f"No study is named {min(unknown)}. Choose from: {', '.join(STUDIES)}.")
    warnings.simplefilter("ignore", lo.LossaryWarning)
    rates = [rate for name in words or STUDIES for rate in STUDIES[name]()]
    lines = []
    for study, case, measure, hits, trials, silent in rates:
        share = hits / trials
        error = math.sqrt(share * (1 - share) / trials)
        unwarned = None if silent is None else f"{silent / trials:.1%}"
        lines.append([study, case, measure, trials, f"{share:.1%} ± {error:.1%}", unwarned])
    header = ["study", "case", "measure", "trials", "rate ± standard error", "silent misses"]
    print(text_table(header, lines))
    return any(not 0.93 <= r.hits / r.trials <= 0.97 for r in rates if r.study == "coverage")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
