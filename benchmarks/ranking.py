"""Time the measures of ranked lists in CPU time: beside scikit-learn, and as the rows grow."""

from functools import partial
from typing import Any

import numpy as np
from cpu_time import show, timed
from sklearn.metrics import ndcg_score
from speed import ms

import lossary as lo


def searches(queries: int, items: int = 100) -> tuple[Any, Any, Any]:
    """Tables of relevances and of scores, and each query's weight."""
    rng = np.random.default_rng(0)
    relevance = rng.integers(0, 5, (queries, items))
    return relevance, relevance + rng.normal(0, 3, relevance.shape), rng.lognormal(size=queries)


def shuffled(relevance: Any, scores: Any, weights: Any) -> Any:
    """The call that scores these tables as one long one, in random order."""
    rows = np.random.default_rng(0).permutation(relevance.size)
    query = rows // relevance.shape[1]
    columns = relevance.flat[rows], scores.flat[rows]
    return partial(lo.ndcg, *columns, query=query, k=10, weights=weights[query])


def main() -> None:
    print("| Work | lossary, ms | Against, ms | Result | Target |\n" + "|---" * 5 + "|")
    relevance, scores, weights = searches(10_000)
    tables = partial(lo.ndcg, relevance, k=10, weights=weights)
    for style, ours, own in (
        ("tables", partial(tables, scores), scores),
        ("tables, tied", partial(tables, scores.round()), scores.round()),
        ("shuffled rows", shuffled(relevance, scores, weights), scores),
    ):
        theirs = partial(ndcg_score, relevance, own, k=10, sample_weight=weights)
        np.testing.assert_allclose(ours(), theirs(), rtol=1e-12)
        time, peer = timed(ours, theirs)
        work = f"ndcg(k=10), {style}, 10k × 100"
        show(work, ms(time), f"scikit-learn {ms(peer)}", f"{peer / time:.1f}×", "3×")
    few, many = timed(shuffled(relevance, scores, weights), shuffled(*searches(100_000)))
    growth = f"{many / few:.1f}× its time"
    show("growth, ndcg, shuffled rows, 10M", ms(many), f"1M rows {ms(few)}", growth, "≤ 14×")


if __name__ == "__main__":
    main()
