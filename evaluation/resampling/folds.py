"""From anything that `resampling=` takes to checked folds."""

from collections.abc import Iterable, Iterator
from itertools import chain, count, islice, repeat
from numbers import Integral
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.containers import library
from lossary.adapters.models.features import pandas_index, positions, take_rows
from lossary.evaluation.resampling.sample import Fold, Sample, whole_number
from lossary.evaluation.resampling.strategies import CV, Resampling
from lossary.losses.errors import InputError, Option, warn

MOST_FITS = 1_000_000
_MOST_REPEATED_ROWS = 1_000_000_000


def strategy_of(resampling: Any) -> Any:
    """One of our strategies, another library's splitter, or an iterable of (train, test) pairs."""
    if resampling is None or isinstance(resampling, Integral):
        return CV() if resampling is None else CV(int(resampling))
    if isinstance(resampling, type):
        raise InputError(f"resampling must be an instance: pass {resampling.__name__}().")
    if isinstance(resampling, str) or not (
        hasattr(resampling, "split") or isinstance(resampling, Iterable)
    ):
        raise InputError(
            "resampling must be a strategy such as CV(nfolds=5), a scikit-learn splitter or a "
            f"list of (train, test) pairs, not {resampling!r}."
        )
    return resampling


def described(strategy: Any) -> str:
    return " ".join(repr(strategy).split()) if hasattr(strategy, "split") else "the given folds"


def make_folds(
    strategy: Any, sample: Sample, repeats: int, X: Any, y: Any, groups: Any, size: int
) -> list[Fold]:
    """The folds of every repeat, with positions among all `size` rows of the data."""
    whole_number(repeats, "repeats", 1)
    draws = _draws(strategy, sample, X, y, groups, size)
    rounds = next(draws)
    if repeats > 1:
        _check_repeats(int(repeats), sum(map(len, rounds)), len(sample.rows))
        rounds = [*rounds, *chain.from_iterable(islice(draws, repeats - 1))]
    if repeats > 1 and all(_same(rounds[0], other) for other in rounds[1:]):
        warn(
            f"All {repeats} repeats have the same folds, so they tell no more than one. "
            "Pass a strategy that shuffles, such as CV(rng=1)."
        )
    return [fold._replace(repeat=at) for at, folds in enumerate(rounds) for fold in folds]


def _draws(
    strategy: Any, sample: Sample, X: Any, y: Any, groups: Any, size: int
) -> Iterator[list[list[Fold]]]:
    """The folds, drawn again and again. Each draw is a list of the strategy's own repeats."""
    if isinstance(strategy, Resampling):
        rng = strategy._shuffler()
        return ([strategy._folds(sample, rng)] for _ in count())
    if hasattr(strategy, "split"):
        whole = np.array_equal(sample.rows, np.arange(size))
        data = [each if whole else take_rows(each, sample.rows) for each in (X, y, groups)]
        return (_split(strategy, sample, data) for _ in count())
    return repeat(_by_repeat(_given(strategy, sample, size, pandas_index(y, X)), strategy))


def _check_repeats(repeats: int, folds: int, rows: int) -> None:
    for each, what, most in ((folds, "folds", MOST_FITS), (rows, "rows", _MOST_REPEATED_ROWS)):
        if repeats * each > most:
            raise InputError(
                f"{repeats:,} repeats of {each:,} {what} make {repeats * each:,}, and the limit "
                f"is {most:,}. Pass fewer ",
                Option("repeats"),
                ".",
            )


def _by_repeat(folds: list[Fold], pairs: Any) -> list[list[Fold]]:
    """Given folds, in the repeats that they came from: those that test the same rows once each."""
    if (repeats := getattr(pairs, "n_repeats", None)) is None:
        counts = np.bincount(np.concatenate([fold.test for fold in folds]))
        repeats, tested = int(counts.max()), np.flatnonzero(counts)
        if len(folds) % repeats or not all(
            np.array_equal(np.sort(np.concatenate([fold.test for fold in each])), tested)
            for each in _in_runs(folds, repeats)
        ):
            repeats = 1
    return _in_runs(folds, repeats)


def _in_runs(folds: list[Fold], runs: int) -> list[list[Fold]]:
    length = len(folds) // runs
    return [folds[start : start + length] for start in range(0, len(folds), length)]


def _same(first: list[Fold], second: list[Fold]) -> bool:
    return len(first) == len(second) and all(
        np.array_equal(one.test, other.test) for one, other in zip(first, second, strict=True)
    )


def _split(splitter: Any, sample: Sample, data: list[Any]) -> list[list[Fold]]:
    """Another library's folds, by repeat where it repeats them itself."""
    X, y, groups = data
    try:
        if library(splitter) == "sklearn":
            _check_fold_count(splitter.get_n_splits(X, y, groups))
        pairs = splitter.split(X, y) if groups is None else splitter.split(X, y, groups)
        folds = _checked(_positions(pairs, len(sample.rows)), sample)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{described(splitter)} cannot split these rows: {error}") from error
    return _in_runs(folds, getattr(splitter, "n_repeats", 1))


def _check_fold_count(folds: int) -> None:
    if folds > MOST_FITS:
        raise InputError(Option("resampling"), f" gives more folds than the limit, {MOST_FITS:,}.")


def _given(pairs: Any, sample: Sample, size: int, index: Any) -> list[Fold]:
    """The caller's own folds, less any rows that were dropped for a missing target."""
    if isinstance(pairs, tuple) and len(pairs) == 2 and isinstance(pairs[0], Iterable):
        pairs = [pairs] if np.isscalar(next(iter(pairs[0]), None)) else pairs
    place = np.full(size, -1)
    place[sample.rows] = np.arange(len(sample.rows))
    placed = ((place[train], place[test]) for train, test in _positions(pairs, size, index))
    return _checked(((train[train >= 0], test[test >= 0]) for train, test in placed), sample)


def _positions(pairs: Any, size: int, index: Any = None) -> Iterable[tuple[Array, Array]]:
    for number, pair in enumerate(pairs, 1):
        _check_fold_count(number)
        if not hasattr(pair, "__len__") or len(pair) != 2:
            raise InputError(f"Fold {number} must be a pair of row positions, (train, test).")
        yield (
            positions(pair[0], size, f"The training part of fold {number}", index),
            positions(pair[1], size, f"The test part of fold {number}", index),
        )


def _checked(pairs: Iterable[tuple[Array, Array]], sample: Sample) -> list[Fold]:
    """Folds from positions in `sample.rows`, with a warning if a test has been seen in training."""
    rows, units = sample.rows, sample.units()
    folds: list[Fold] = []
    leaks = []
    for number, (train, test) in enumerate(pairs, 1):
        if not len(train) or not len(test):
            raise InputError(f"Fold {number} has no rows left to train or to test on.")
        if np.isin(units[test], units[train], kind="table").any():
            leaks.append(number)
        rest = np.array_equal(train, np.delete(np.arange(len(rows)), test))
        folds.append(Fold(rows[test], rows, test) if rest else Fold(rows[test], rows[train]))
    if not folds:
        raise InputError("resampling gave no folds. A generator can be used only once.")
    if leaks:
        warn(
            f"{len(leaks)} of {len(folds)} folds (the first is fold {leaks[0]}) test on "
            f"{sample.unit} that they also train on, which flatters the model."
        )
    return folds
