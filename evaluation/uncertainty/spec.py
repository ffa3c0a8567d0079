"""The checked options of an interval."""

import math
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, get_args

from lossary.adapters.columns.arrays import Array
from lossary.evaluation.resampling.sample import generator_of
from lossary.losses.errors import InputError, Option

Method = Literal["bootstrap", "analytic"]

MAX_RESAMPLES = 1_000_000
MAX_VALUES = 1_000_000_000
"""The limit on resamples times results, each group, class and target counting as a result."""


class Strata(NamedTuple):
    codes: Array
    sizes: Array
    """The rows or clusters that have weight in each stratum, over all groups."""


class IntervalSpec(NamedTuple):
    """How to make intervals. Make one with `interval_spec`, and add the design in `with_design`."""

    level: float
    method: Method
    resamples: int = 0
    seed: int = 0
    clusters: Array | None = None
    """The code of each original row's cluster. No two strata share one."""
    strata: Strata | None = None
    """With a code for each original row."""
    streamed: frozenset[str] = frozenset()
    """Which of "clusters" and "strata" there are, where their codes come batch by batch."""
    nouns: tuple[str, str] | None = None
    """What the clusters are called, where they are the measures' own units, such as queries."""

    @property
    def unit(self) -> str:
        """What is taken to be independent."""
        if self.nouns:
            return self.nouns[0]
        return "cluster" if self.clusters is not None or "clusters" in self.streamed else "row"

    @property
    def units(self) -> str:
        return self.nouns[1] if self.nouns else f"{self.unit}s"

    @property
    def stratified(self) -> bool:
        return self.strata is not None or "strata" in self.streamed


def interval_spec(level: Any, resamples: Any, rng: Any, method: Any = "bootstrap") -> IntervalSpec:
    check_level(level)
    if method not in get_args(Method):
        raise InputError(
            Option("method", method),
            " is not a method. Pass ",
            Option("method", "bootstrap"),
            " or ",
            Option("method", "analytic"),
            ".",
        )
    if method == "analytic":
        return IntervalSpec(float(level), method)
    if not isinstance(resamples, Integral) or not 0 < int(resamples) <= MAX_RESAMPLES:
        raise InputError(
            f"resamples must be a whole number from 1 to {MAX_RESAMPLES:,}, not {resamples!r}."
        )
    if int(resamples) < (fewest := math.ceil(round(2 / (1 - level), 6)) - 1):
        raise InputError(
            f"A level of {level} needs at least {fewest:,} resamples, not {resamples}."
        )
    seed = int(generator_of(rng).integers(1 << 63))
    return IntervalSpec(float(level), method, int(resamples), seed)


def check_level(level: Any) -> None:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise InputError(f"An interval's level must be between 0 and 1, as 0.95 is, not {level!r}.")


def check_size(spec: IntervalSpec, results: int) -> None:
    if results * spec.resamples > MAX_VALUES:
        raise InputError(
            f"{results:,} results with {spec.resamples:,} resamples each are over the limit of "
            f"{MAX_VALUES:,} in all. Ask for fewer resamples, groups or measures."
        )
