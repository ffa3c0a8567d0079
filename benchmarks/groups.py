"""Time reports by many groups beside Polars' group_by, and measure one with many classes.

The argument is the number of rows, 2,000,000 by default, in groups of about 20.
"""

import sys
import warnings
from functools import partial

import numpy as np
import polars as pl
from files import best_times
from memory import measured

import lossary as lo

Y, P, W = map(pl.col, "ypw")


def mean(values: pl.Expr) -> pl.Expr:
    return (values * W).sum() / W.sum()


def centred(values: pl.Expr) -> pl.Expr:
    return values - mean(values)


def weight_where(condition: pl.Expr) -> pl.Expr:
    return (W * condition).sum()


NEGATIVES = W * (1 - Y)
IN_POLARS = {
    "mse": mean((Y - P) ** 2),
    "r2": 1 - mean((Y - P) ** 2) / mean(centred(Y) ** 2),
    "pearson": mean(centred(Y) * centred(P))
    / (mean(centred(Y) ** 2) * mean(centred(P) ** 2)).sqrt(),
    "log_loss": mean(-pl.when(Y == 1).then(P).otherwise(1 - P).log()),
    "accuracy": mean(Y == P),
    "f1": 2 * weight_where(Y * P) / weight_where(Y + P),
    "auc": (W * Y * pl.col("below")).sum() / (W * Y).sum() / NEGATIVES.sum(),
}
MANY_CLASSES = """
import numpy as np, lossary as lo
y, guess, group = np.random.default_rng(0).integers(10_000, size=(3, 100_000))
lo.report("accuracy", y, np.where(y % 2, y, guess), weights=1 + y % 3, by=group)
"""


def table(measure: str, rows: int) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    p = rng.uniform(0.01, 0.99, rows)
    y = rng.binomial(1, p)
    if measure in ("accuracy", "f1"):
        p = (p >= 0.5).astype(np.int64)
    elif measure not in ("log_loss", "auc"):
        y = p + rng.normal(size=rows)
    group = rng.integers(rows // 20, size=rows)
    return pl.DataFrame({"y": y, "p": p, "w": rng.lognormal(size=rows), "group": group})


def in_polars(measure: str, frame: pl.DataFrame) -> pl.Series:
    rows = frame.lazy()
    if measure == "auc":  # the quickest of four ways to write it, which takes no care over ties
        rows = rows.sort("p").with_columns(below=NEGATIVES.cum_sum().over("group"))
    return rows.group_by("group").agg(value=IN_POLARS[measure]).sort("group").collect()["value"]


def main(rows: int) -> None:
    _, peak, seconds = measured(["-c", MANY_CLASSES])  # first: a child starts with our peak
    print(
        "accuracy by 10,000 groups of 10,000 classes, 100,000 rows: the process peaks at "
        f"{peak:.0f} MB, in {seconds}. The target is under 300 MB.\n"
    )
    warnings.simplefilter("ignore", lo.UndefinedMeasureWarning)
    print(
        f"| Weighted, {rows:,} rows by {rows // 20:,} groups | lossary, ms | Polars, ms | Ratio "
        "| In CPU time | Target | Holds |\n" + "|---" * 7 + "|"
    )
    for work in [*IN_POLARS, "mse, groups in text"]:
        measure, _, text = work.partition(",")
        frame, target = table(measure, rows), 1.3 if measure == "auc" else 1
        if text:
            frame = frame.with_columns(group=pl.format("shop {}", "group"))
        ours = partial(lo.report, measure, "y", "p", weights="w", by="group", data=frame)
        theirs = partial(in_polars, measure, frame)
        np.testing.assert_allclose(ours()["value"], theirs(), rtol=1e-9, atol=1e-12)
        own, peer = best_times(ours, theirs)
        wall, cpu = own / peer
        print(
            f"| {work} | {own[0] * 1e3:,.0f} | {peer[0] * 1e3:,.0f} | {wall:.2f}× | {cpu:.2f}× "
            f"| ≤ {target}× | {'yes' if wall <= target else '**no**'} |",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2_000_000)
