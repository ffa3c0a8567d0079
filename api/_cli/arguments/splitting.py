"""The flags of ``lossary evaluate`` that choose the folds."""

from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import Parameter

from lossary._cli.arguments.inputs import Switch
from lossary.evaluation.resampling.sample import whole_number
from lossary.evaluation.resampling.strategies import (
    CV,
    Holdout,
    InSample,
    LeaveOneOut,
    Resampling,
    StratifiedCV,
    TimeSeriesCV,
    check_fraction,
)
from lossary.losses.errors import InputError

_IN_DATES = {"gap": 0, "horizon": 1, "window": 1, "step": 1}
"""The flags that count dates, and the least that each may be."""


@dataclass(frozen=True, kw_only=True)
class Splitting:
    """How to split the rows.

    Parameters
    ----------
    cv
        The number of folds: 6 by default, or 4 with --time.
    holdout
        Train once, on this fraction of the rows, and test on the rest.
    leave_one_out
        One fold for each row, or for each group.
    in_sample
        Test on the training rows.
    stratify
        Keep the classes, or a continuous target's quantile bins, in proportion.
    shuffle
        Draw the folds at random. By default they follow the order of the file.
    seed
        Shuffle, with this seed.
    repeats
        How many times to draw the folds.
    groups
        A column whose groups stay on one side of every split.
    time
        A column of dates (2024-01-31) or numbers: train on the past, and test on what follows.
    gap
        With --time, the number of dates to skip before each test fold.
    horizon
        With --time, the number of dates in each test fold.
    window
        With --time, the most dates to train on; by default all the past.
    step
        With --time, the number of dates from one test fold to the next; by default the horizon.
    """

    cv: int | None = None
    holdout: float | None = None
    leave_one_out: Switch = False
    in_sample: Switch = False
    stratify: Switch = False
    shuffle: Switch = False
    seed: Annotated[int | None, Parameter(alias="--rng")] = None
    repeats: int = 1
    groups: str | None = None
    time: str | None = None
    gap: int | None = None
    horizon: int | None = None
    window: int | None = None
    step: int | None = None

    def strategy(self) -> Resampling:
        random: dict[str, Any] = {"shuffle": self.shuffle or None, "rng": self.seed}
        whole_number(self.repeats, "--repeats", 1)
        if self.cv is not None:
            whole_number(self.cv, "--cv", 2 if self.time is None else 1)
        if self.seed is not None:
            whole_number(self.seed, "--seed", 0)
        folds = () if self.cv is None else (self.cv,)
        lengths = {name: n for name in _IN_DATES if (n := getattr(self, name)) is not None}
        for name, length in lengths.items():
            if self.time is None:
                raise InputError(f"--{name} needs --time, the column of dates.")
            whole_number(length, f"--{name}", _IN_DATES[name])
        if self.time is not None:
            self._only("time", "cv", *_IN_DATES)
            return TimeSeriesCV(*folds, **lengths)
        if self.leave_one_out or self.in_sample:
            self._only("leave_one_out" if self.leave_one_out else "in_sample", "groups")
            return LeaveOneOut() if self.leave_one_out else InSample()
        if self.repeats > 1 and not self.shuffle and self.seed is None:
            raise InputError("--repeats needs folds that differ. Add --seed 1, or --shuffle.")
        if self.holdout is not None:
            self._only("holdout", "stratify", "shuffle", "seed", "repeats", "groups")
            check_fraction(self.holdout, "--holdout")
            return Holdout(self.holdout, stratify=self.stratify, **random)
        return (StratifiedCV if self.stratify else CV)(*folds, **random)

    def _only(self, *allowed: str) -> None:
        for name, value in vars(self).items():
            if name not in allowed and value is not getattr(Splitting, name):
                flags = (f"--{each.replace('_', '-')}" for each in (allowed[0], name))
                raise InputError(f"{' and '.join(flags)} do not go together. Leave one out.")
