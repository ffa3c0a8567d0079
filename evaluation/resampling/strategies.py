"""Ways to split rows into training and test folds. With `groups`, none of them parts a group."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, fields
from itertools import accumulate
from numbers import Real
from typing import Any

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import format_labels
from lossary.adapters.columns.indexes import check_indexes
from lossary.adapters.models.features import features, row_count, take_rows
from lossary.evaluation.resampling.allocation import (
    balanced,
    dealt,
    interleaved,
    inverse,
    rarest_stratum,
    runs,
)
from lossary.evaluation.resampling.sample import (
    Fold,
    Sample,
    Seed,
    generator_of,
    group_labels,
    strata_column,
    whole_number,
)
from lossary.losses.errors import InputError, Message, Option
from lossary.losses.stored import public

Shuffler = np.random.Generator | None


def shuffler(shuffle: bool | None, rng: Seed) -> Shuffler:
    """The generator to shuffle with, or None to keep the order."""
    if shuffle is None and rng is None:
        return None
    if not isinstance(shuffle, bool | np.bool_ | None):
        raise InputError(f"shuffle must be True or False, not {shuffle!r}. A seed goes in rng=.")
    if shuffle is not None and not shuffle:
        if rng is not None:
            raise InputError("rng= shuffles, but shuffle=False says not to. Leave one out.")
        return None
    return generator_of(rng)


@dataclass(frozen=True, repr=False)
class Resampling:
    """A strategy for `evaluate`. Each is also a splitter for scikit-learn's `cv=`."""

    def _folds(self, sample: Sample, rng: Shuffler) -> list[Fold]:
        raise NotImplementedError

    def _shuffler(self) -> Shuffler:
        return shuffler(getattr(self, "shuffle", None), getattr(self, "rng", None))

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Array, Array]]:
        """The positions of each fold's training and test rows."""
        check_indexes(X=X, y=y, groups=groups)
        size = row_count(features(X))
        stratified = isinstance(self, StratifiedCV) or getattr(self, "stratify", False)
        target = strata_column(y, size, "y") if stratified and y is not None else None
        if not size:
            raise InputError("X has no rows.")
        sample = Sample(np.arange(size), target, group_labels(groups, size))
        return ((fold.train, fold.test) for fold in self._folds(sample, self._shuffler()))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return int(getattr(self, "nfolds", 1))

    def get_metadata_routing(self) -> Any:
        """With scikit-learn's metadata routing on, ask for `groups`, as `GroupKFold` does."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=repr(self))
        request.split.add_request(param="groups", alias=True)
        return request

    def _count(self, units: Array, least: int, sample: Sample) -> int:
        if (count := int(units.max()) + 1) < least:
            raise InputError(f"{self!r} needs at least {least} {sample.unit}, but got {count}.")
        return count

    def __repr__(self) -> str:
        shown = (
            f"{each.name}={getattr(self, each.name)!r}"
            for each in fields(self)
            if not each.kw_only or getattr(self, each.name) is not each.default
        )
        return f"{type(self).__name__}({', '.join(shown)})"


@public
@dataclass(frozen=True, repr=False)
class Holdout(Resampling):
    """One fold, which trains on the first round(fraction_train · n) rows and tests on the rest.

    `shuffle=True` or a seed in `rng` draws them at random. `stratify=True` keeps the share of
    each class, or of each quantile bin of a continuous target, the same on both sides.

    >>> list(Holdout(fraction_train=0.6).split("a b c d e".split()))
    [(array([0, 1, 2]), array([3, 4]))]
    """

    fraction_train: float = 0.7
    _: KW_ONLY
    stratify: bool = False
    shuffle: bool | None = None
    rng: Seed = None

    def __post_init__(self) -> None:
        check_fraction(self.fraction_train, "fraction_train")
        if not isinstance(self.stratify, bool):
            raise InputError("stratify must be True or False: Holdout stratifies by y itself.")
        self._shuffler()

    def _folds(self, sample: Sample, rng: Shuffler) -> list[Fold]:
        part = _parts(sample, sample.units(rng), [self.fraction_train], self.stratify)
        return [Fold(sample.rows[part == 1], sample.rows[part == 0])]


@public
@dataclass(frozen=True, repr=False)
class CV(Resampling):
    """Cross-validation: each of `nfolds` parts is tested once by a model trained on the others.

    The parts are contiguous, and the first n mod nfolds are one row longer, unless `shuffle=True`
    or a seed in `rng` draws them at random.

    >>> [test.tolist() for train, test in CV(nfolds=2).split(range(5))]
    [[0, 1, 2], [3, 4]]
    """

    nfolds: int = 6
    _: KW_ONLY
    shuffle: bool | None = None
    rng: Seed = None

    def __post_init__(self) -> None:
        whole_number(self.nfolds, "nfolds", 2)
        self._shuffler()

    def _folds(self, sample: Sample, rng: Shuffler) -> list[Fold]:
        units = sample.units(rng)
        self._count(units, self.nfolds, sample)
        length, longer = divmod(len(units), self.nfolds)
        ends = [number * length + min(number, longer) for number in range(1, self.nfolds)]
        return sample.folds(runs(np.bincount(units), ends)[units])


@public
@dataclass(frozen=True, repr=False)
class StratifiedCV(CV):
    """Cross-validation whose folds each hold the classes in their overall proportions.

    A continuous target is stratified by up to ten quantile bins.

    >>> [test.tolist() for train, test in StratifiedCV(nfolds=2).split(range(4), list("aabb"))]
    [[0, 2], [1, 3]]
    """

    def _folds(self, sample: Sample, rng: Shuffler) -> list[Fold]:
        units = sample.units(rng)
        self._count(units, self.nfolds, sample)
        strata = sample.strata(self.nfolds)
        if sample.groups is None:
            part = dealt(strata[inverse(units)], self.nfolds)[units]
        else:
            part = balanced(units, strata, self.nfolds, rng)[units]
        sample.warn_of_lost_classes(part, self.nfolds, "test folds")
        return sample.folds(part)


@public
@dataclass(frozen=True, repr=False)
class TimeSeriesCV(Resampling):
    """Folds that train on the past and test on what follows. The last ends with the data.

    The rows must be in time order, unless their dates are passed as `groups`. Then these count
    distinct dates, and otherwise rows:

    - `horizon`: the length of each test fold, by default n // (nfolds + 1).
    - `step`: how far each fold starts after the one before, by default the horizon.
    - `window`: the most that a fold trains on, the latest; by default all the past.
    - `gap`: how much is left out between training and testing.

    >>> [(len(train), test.tolist()) for train, test in TimeSeriesCV(nfolds=2).split(range(7))]
    [(3, [3, 4]), (5, [5, 6])]
    >>> list(TimeSeriesCV(2, horizon=2, step=1, window=3).split(range(7)))
    [(array([1, 2, 3]), array([4, 5])), (array([2, 3, 4]), array([5, 6]))]
    """

    nfolds: int = 4
    _: KW_ONLY
    gap: int = 0
    horizon: int | None = None
    window: int | None = None
    step: int | None = None

    def __post_init__(self) -> None:
        whole_number(self.nfolds, "nfolds", 1)
        whole_number(self.gap, "gap", 0)
        for name in ("horizon", "window", "step"):
            if (length := getattr(self, name)) is not None:
                whole_number(length, name, 1)

    def _folds(self, sample: Sample, rng: Shuffler) -> list[Fold]:
        periods = sample.periods()
        count = self._count(periods, self.nfolds + 1, sample)
        horizon = int(self.horizon or count // (self.nfolds + 1))
        step, gap = int(self.step or horizon), int(self.gap)
        first = count - horizon - (int(self.nfolds) - 1) * step
        if first <= gap:
            given = [Option(name) for name in ("gap", "horizon", "step") if getattr(self, name)]
            raise InputError(
                f"{self!r} leaves nothing to train on: its test folds and gap span "
                f"{count - first + gap:,} {'rows' if sample.groups is None else 'dates'}, and "
                f"there are {count:,}. Pass ",
                *(Message("a smaller ", option, " or ") for option in given),
                "fewer folds.",
            )
        rows = sample.rows[np.argsort(periods, kind="stable")]
        starts = np.concatenate([[0], np.bincount(periods).cumsum()])
        window = int(self.window or count)
        return [
            Fold(
                rows[starts[at] : starts[at + horizon]],
                rows[starts[max(0, at - gap - window)] : starts[at - gap]],
            )
            for at in range(first, count - horizon + 1, step)
        ]


@public
@dataclass(frozen=True, repr=False)
class LeaveOneOut(Resampling):
    """One fold for each row, or with `groups` for each group.

    >>> [test.tolist() for train, test in LeaveOneOut().split(range(3), groups=list("aba"))]
    [[0, 2], [1]]
    """

    def _folds(self, sample: Sample, rng: Shuffler) -> list[Fold]:
        units = sample.units()
        self._count(units, 2, sample)
        return sample.folds(units)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        if groups is None:
            return row_count(features(X))
        return len(self._folds(_every_row(groups, None, groups), None))


@public
@dataclass(frozen=True, repr=False)
class InSample(Resampling):
    """One fold that tests on the rows that it trains on. It shows fit, not generalisation.

    >>> list(InSample().split(range(2)))
    [(array([0, 1]), array([0, 1]))]
    """

    def _folds(self, sample: Sample, rng: Shuffler) -> list[Fold]:
        return [Fold(sample.rows, sample.rows)]


def partition(
    rows: Any,
    *fractions: float,
    stratify: Any = None,
    groups: Any = None,
    shuffle: bool | None = None,
    rng: Seed = None,
) -> tuple[Any, ...]:
    """Split row numbers, a list, an array or a table: one part per fraction, and the rest.

    `stratify` is a column whose classes or quantile bins each part gets in proportion, and
    `groups` one whose groups stay whole. `shuffle=True` or a seed in `rng` draws at random.

    >>> partition(range(10), 0.6, 0.2)
    ([0, 1, 2, 3, 4, 5], [6, 7], [8, 9])
    """
    for fraction in fractions:
        check_fraction(fraction, "Each fraction")
    if not fractions or sum(fractions) > 1 - 1e-12:
        raise InputError(
            "partition needs fractions that sum to less than 1, as in partition(rows, 0.7): "
            "the last part is what is left."
        )
    if np.isscalar(rows):
        raise InputError(f"partition splits rows, such as range(100) or a table, not {rows!r}.")
    check_indexes(rows=rows, stratify=stratify, groups=groups)
    rows = features(rows)
    sample = _every_row(rows, stratify, groups)
    units = sample.units(shuffler(shuffle, rng))
    part = _parts(sample, units, list(fractions), stratify is not None)
    order = np.argsort(units, kind="stable") if shuffle or rng is not None else sample.rows
    return tuple(take_rows(rows, order[part[order] == at]) for at in range(len(fractions) + 1))


def _every_row(rows: Any, stratify: Any, groups: Any) -> Sample:
    if not (size := row_count(rows)):
        raise InputError("There are no rows to split.")
    target = None if stratify is None else strata_column(stratify, size, "stratify")
    return Sample(np.arange(size), target, group_labels(groups, size))


def _parts(sample: Sample, units: Array, fractions: list[float], stratify: bool) -> Array:
    """Each row's part, where the parts take these fractions of the rows, and the rest."""
    sizes, parts = np.bincount(units), len(fractions) + 1
    ends = [round(total * len(units)) for total in accumulate(fractions)]
    if len(sizes) < parts or len({0, *ends, len(units)}) <= parts:
        raise InputError(
            f"Taking {format_labels(fractions)} of {len(sizes):,} {sample.unit} leaves a part "
            "empty. Pass more rows, or another fraction."
        )
    if not stratify:
        return runs(sizes, ends)[units]
    order = interleaved(rarest_stratum(units, sample.strata(parts)), sizes)
    part = runs(sizes[order], ends)[inverse(order)][units]
    sample.warn_of_lost_classes(part, parts, "parts")
    return part


def check_fraction(value: Any, name: str) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(f"{name} must be a number between 0 and 1, not {value!r}.")
