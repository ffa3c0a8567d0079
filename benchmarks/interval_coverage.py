"""How often 95% intervals hold the truth, and how often comparisons find a difference in none.

Words on the command line choose the studies (main, rare, short, survey, paired, folds) and the
methods (bootstrap, analytic); the default is all. Everything is seeded. The exit status is 1 if a
coverage of the main study lies outside 93% to 97%, or an analytic one of the rare study below 92%.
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
METHODS = ["bootstrap", "analytic"]
RARE = ["auc", "recall", "precision", "f1"]


class Rate(NamedTuple):
    study: str
    method: str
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


def rare_risks(rng: np.random.Generator, rows: int) -> Sample:
    """1% are positive."""
    return risks(rng, rows, centre=-5.7)


def coverage(
    study: str,
    method: str,
    case: str,
    draw: Draw,
    measures: list[str],
    rows: int,
    trials: int,
    weighted: bool = True,
    **options: Any,
) -> Iterator[Rate]:
    """The weights are independent of the rows, so the truth is the plain population's value."""
    rng = np.random.default_rng(0)
    truth = lo.score(measures, *draw(rng, POPULATION), **options)

    def trial() -> Any:
        weights = rng.lognormal(0, 1, rows) if weighted else None
        sample = draw(rng, rows)
        return lo.interval(measures, *sample, weights=weights, method=method, rng=rng, **options)

    return count_hits(study, method, case, truth, trial, trials)


def count_hits(
    study: str, method: str, case: str, truth: Any, trial: Callable[[], Any], trials: int
) -> Iterator[Rate]:
    """A trial in which the measure itself is undefined, as precision can be, is not counted."""
    found = [trial() for _ in progress(range(trials), total=trials, description=case)]
    for name, value in truth.items():
        own = [each[name] for each in found if not math.isnan(each[name].estimate)]
        misses = [each for each in own if not each.low <= value <= each.high]
        silent = sum(not each.reason for each in misses)
        yield Rate(study, method, case, name, len(own) - len(misses), len(own), silent)


def labels(rng: np.random.Generator, rows: int) -> Sample:
    """Ten classes, of which the commonest is four times the rarest. A quarter are guessed."""
    y = rng.choice(10, rows, p=np.arange(3, 13) / 75)
    return y, np.where(rng.random(rows) < 0.25, rng.integers(10, size=rows), y)


def main_study(method: str) -> Iterator[Rate]:
    run = partial(coverage, "main", method, "2,000 rows", rows=2000, trials=4000)
    yield from run(errors, ["mae", "rms", "r2", "pearson"])
    yield from run(risks, ["log_loss", *RARE, "mcc"])
    yield from run(labels, ["f1(average='macro')"], trials=1000)


def rare_classes(method: str) -> Iterator[Rate]:
    """At a threshold of 0.5 few samples have a true positive, and at 0.1 most have a few."""
    run = partial(coverage, "rare", method, draw=rare_risks, measures=RARE, rows=2000, trials=1000)
    for threshold in (0.5, 0.1):
        for weighted in (True, False):
            case = f"1% positive, threshold {threshold}" + ", no weights" * (not weighted)
            yield from run(case, weighted=weighted, threshold=threshold)


def shortfalls(method: str) -> Iterator[Rate]:
    run = partial(coverage, "short", method, trials=1000)
    for rows, weighted in ((200, True), (30, True), (30, False), (10, False)):
        case = f"{rows} rows" + ", no weights" * (not weighted)
        yield from run(case, errors, ["mae"], rows, weighted=weighted)
        yield from run(case, risks, ["log_loss", "f1", "auc"], rows, weighted=weighted)
    yield from run("2,000 rows, 1% positive", rare_risks, ["log_loss"], 2000)
    if method == "bootstrap":
        yield from run("2,000 rows", bounded_errors, ["max_error"], 2000, trials=200)


def survey(method: str, trials: int = 1000) -> Iterator[Rate]:
    """Ten strata, whose risks and weights differ, each with three clusters of 60 alike rows."""
    rng = np.random.default_rng(0)
    measures = ["log_loss", "f1", "auc"]

    def draw(clusters: int) -> dict[str, Any]:
        cluster = np.arange(10 * clusters).repeat(60)
        stratum = cluster // clusters
        p = special.expit(rng.normal(0.3 * stratum - 2.5, 1.2))
        odds = special.logit(p) + rng.normal(0, 0.7, 10 * clusters)[cluster]
        y = rng.random(len(p)) < special.expit(odds)
        design = {"weights": 10.0 - stratum, "strata": stratum, "clusters": cluster}
        return {"y_true": y, "y_pred": p, **design}

    people = draw(POPULATION // 600)
    truth = lo.score(measures, people["y_true"], people["y_pred"], weights=people["weights"])
    return count_hits(
        "survey",
        method,
        "10 strata of 3 clusters",
        truth,
        lambda: lo.interval(measures, **draw(3), method=method, rng=rng),
        trials,
    )


def paired_alarms(method: str, trials: int = 2000, rows: int = 2000) -> Iterator[Rate]:
    """Two predictions that see the same log-odds through noise of the same size."""
    rng = np.random.default_rng(0)
    hits = dict.fromkeys(["log_loss", "f1", "auc"], 0)
    for _ in progress(range(trials), total=trials, description="compare"):
        y, p = risks(rng, rows)
        a, b = special.expit(special.logit(p) + rng.normal(0, 0.5, (2, rows)))
        weights = rng.lognormal(0, 1, rows)
        found = lo.compare(list(hits), y, a, b, weights=weights, method=method, rng=rng)
        for name in hits:
            hits[name] += found[name].p_value < 0.05
    for name, count in hits.items():
        yield Rate("false alarms", method, "compare", name, count, trials)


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
        yield Rate("false alarms", "Evaluation.compare", folds, "mae", corrected, trials)
        yield Rate("false alarms", "plain paired t-test", folds, "mae", plain, trials)


STUDIES = {
    "main": main_study,
    "rare": rare_classes,
    "short": shortfalls,
    "survey": survey,
    "paired": paired_alarms,
}


def misses_target(rate: Rate) -> bool:
    share = rate.hits / rate.trials
    if rate.study == "main":
        return not 0.93 <= share <= 0.97
    return (rate.study, rate.method) == ("rare", "analytic") and share < 0.92


def main(words: list[str]) -> int:
    names = [*STUDIES, "folds"]
    if unknown := set(words) - {*names, *METHODS}:
        sys.exit(
            f"{min(unknown)} is no study or method. Choose from: {', '.join(names + METHODS)}."
        )
    warnings.simplefilter("ignore", lo.LossaryWarning)
    chosen, methods = ([x for x in each if x in words] or each for each in (names, METHODS))
    rates = [
        rate
        for name, study in STUDIES.items()
        if name in chosen
        for method in methods
        for rate in study(method)
    ]
    rates += fold_alarms() if "folds" in chosen else []
    lines = []
    for *about, hits, trials, silent in rates:
        share = hits / trials
        error = math.sqrt(share * (1 - share) / trials)
        unwarned = None if silent is None else f"{silent / trials:.1%}"
        lines.append([*about, trials, f"{share:.1%} ± {error:.1%}", unwarned])
    header = [
        "study",
        "method",
        "case",
        "measure",
        "trials",
        "rate ± standard error",
        "silent misses",
    ]
    print(text_table(header, lines))
    return any(map(misses_target, rates))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
