"""Which combinations of the ranges' values to try."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from lossary.evaluation.resampling.sample import Seed, generator_of, whole_number
from lossary.evaluation.tuning.range import Range, identity
from lossary.losses.errors import InputError
from lossary.losses.stored import public

MOST_CANDIDATES = 10_000

Candidate = dict[str, Any]


def check_count(count: int, what: str, advice: str) -> None:
    if count > MOST_CANDIDATES:
        raise InputError(
            f"{what} {count:,} candidates, and the limit is {MOST_CANDIDATES:,}. {advice}"
        )


def ranges_of(given: Any, model: Any) -> list[Range]:
    """One range or several, checked, each knowing whether it gives this model whole numbers."""
    ranges = list(given) if isinstance(given, list | tuple) else [given]
    if not ranges or not all(isinstance(each, Range) for each in ranges):
        raise InputError(
            'range must be a Range, such as Range("alpha", 0.01, 10, scale="log") or '
            f'Range("alpha", values=[0.1, 1]), or a list of them, not {given!r}.'
        )
    names = [each.name for each in ranges]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"{twice} has two ranges. Keep one, or list all its values in one.")
    return [each._fitted_to(model) for each in ranges]


@public
@dataclass(frozen=True)
class Grid:
    """Every combination of `resolution` evenly spaced values from each range, up to 10,000.

    A list of values is taken whole, and whole numbers that coincide are tried once.

    >>> Grid(resolution=5)
    Grid(resolution=5)
    """

    resolution: int = 10

    def __post_init__(self) -> None:
        whole_number(self.resolution, "resolution", 2)
        check_count(self.resolution, "This resolution asks for", "Lower it.")

    def _candidates(self, ranges: Sequence[Range]) -> list[Candidate]:
        axes = {each.name: each._grid(self.resolution) for each in ranges}
        check_count(
            math.prod(map(len, axes.values())),
            f"A grid of {' × '.join(f'{len(each):,}' for each in axes.values())} values has",
            "Lower the resolution, or use RandomSearch.",
        )
        return [dict(zip(axes, each, strict=True)) for each in itertools.product(*axes.values())]


@public
@dataclass(frozen=True)
class RandomSearch:
    """`n` combinations, up to 10,000, with each value drawn uniformly on its range's scale.

    A combination that is drawn again is tried once. `rng` is a seed or a NumPy Generator.

    >>> RandomSearch(50, rng=1)
    RandomSearch(n=50, rng=1)
    """

    n: int = 25
    _: KW_ONLY
    rng: Seed = None

    def __post_init__(self) -> None:
        whole_number(self.n, "n", 1)
        check_count(self.n, "This search asks for", "Lower n.")
        generator_of(self.rng)

    def _candidates(self, ranges: Sequence[Range]) -> list[Candidate]:
        rng = generator_of(self.rng)
        drawn = {each.name: each._draws(self.n, rng) for each in ranges}
        distinct = {tuple(map(identity, each)): each for each in zip(*drawn.values(), strict=True)}
        return [dict(zip(drawn, each, strict=True)) for each in distinct.values()]
