"""Estimating how well a model does on rows that it has not seen."""

from collections.abc import Mapping
from typing import Any, Unpack

from lossary.catalog.kinds.keywords import FoldOptions
from lossary.catalog.score import Measures
from lossary.evaluation.folds.run import jobs_for, run
from lossary.evaluation.folds.setup import set_up
from lossary.evaluation.results.result import Evaluation
from lossary.evaluation.results.scored_folds import provenance_of


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    *,
    resampling: Any = None,
    measure: Measures | None = None,
    weights: Any = None,
    class_weights: Mapping[Any, float] | None = None,
    fit_weights: Any = None,
    fit_params: Mapping[str, Any] | None = None,
    groups: Any = None,
    series: Any = None,
    rows: Any = None,
    repeats: int = 1,
    operation: Any = None,
    positive: Any = None,
    n_jobs: int | None = None,
    keep_models: bool = False,
    **options: Unpack[FoldOptions],
) -> Evaluation:
    """Fit a copy of `model` on each training fold, and score it on the fold's test rows.

    - `resampling`: `CV(nfolds=6)` by default; any of our strategies, a number of folds, a
      scikit-learn splitter, or (train, test) pairs of row positions.
    - `measure`: one or several; by default rms, log_loss, or accuracy without `predict_proba`.
    - `weights` and `class_weights` score. `fit_weights` trains: an array, or True for the same.
    - `fit_params`: more arguments of `fit`. Those with an entry for each row are cut to the fold.
    - `groups`: rows of one group stay on one side of every split. For `TimeSeriesCV`, dates.
    - `series`: each row's series, in one column or several. mase and rmsse scale each by itself.
    - `rows`: the positions, or a mask, of the only rows to use.
    - `repeats`: how many times to draw the folds.
    - `operation`: "predict", "predict_proba", "decision_function" or "predict_std", for all
      measures, or in a mapping or list for each. By default each measure picks its own.
    - `n_jobs`: folds to fit at once, in joblib's active backend. No result depends on it.
    - `keep_models`: keep each fold's fitted model in `models`.
    - `positive` and any other keyword are as in `score`.

    >>> import lossary as lo
    >>> from sklearn.dummy import DummyRegressor
    >>> zero = DummyRegressor(strategy="constant", constant=0)
    >>> e = evaluate(zero, range(4), [1, 5, 2, 10], resampling=lo.CV(nfolds=2), measure="mae",
    ...              weights=[3, 1, 1, 7])
    >>> e.per_fold["mae"], round(e.measurement["mae"], 3)
    ([2.0, 9.0], 6.667)
    """
    setup = set_up(
        model,
        X,
        y,
        resampling=resampling,
        measure=measure,
        weights=weights,
        class_weights=class_weights,
        fit_weights=fit_weights,
        fit_params=fit_params,
        groups=groups,
        series=series,
        rows=rows,
        repeats=repeats,
        operation=operation,
        positive=positive,
        **options,
    )
    results = list(run(setup, jobs_for(model, setup.folds), n_jobs=n_jobs, keep_models=keep_models))
    return Evaluation(
        setup.fold_scorer, results, provenance_of(model, setup, results)
    )._with_warnings()
