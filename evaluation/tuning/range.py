"""The values of one hyperparameter to try."""

import math
from collections.abc import Iterable, Mapping, Set
from dataclasses import KW_ONLY, dataclass, fields, replace
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from lossary.adapters.columns.arrays import is_number
from lossary.adapters.columns.containers import WHOLE_FLOATS
from lossary.adapters.models.hyperparameters import holds_floats, is_declared_float
from lossary.losses.errors import InputError
from lossary.losses.stored import public


def identity(value: Any) -> str | int:
    """What tells values apart, also those that cannot be hashed. 1 is not 1.0, nor True."""
    return repr(value) if isinstance(value, Real | str) else id(value)


@public
@dataclass(frozen=True, repr=False)
class Range:
    """A hyperparameter from `lower` to `upper`, both included, or from a list of `values`.

    - `name`: as `set_params` knows it, such as "ridge__alpha" for a step of a Pipeline.
    - `scale`: "linear", "log" or "integer". On the first two, bounds that are both ints also give
      whole numbers, unless the parameter is known to take fractions, as by its value or default.
    - `simpler`: which end gives the simpler model, for the one-standard-error rule: "lower" or
      "higher", or in a list also "first" or "last".

    >>> Range("alpha", 0.01, 10, scale="log", simpler="higher")
    Range('alpha', lower=0.01, upper=10, scale='log', simpler='higher')
    >>> Range("kernel", values=["linear", "rbf"])
    Range('kernel', values=('linear', 'rbf'))
    """

    name: str
    lower: Any = None
    upper: Any = None
    _: KW_ONLY
    values: Any = None
    scale: Literal["linear", "log", "integer"] = "linear"
    simpler: Literal["lower", "higher", "first", "last"] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise InputError('A Range starts with a parameter\'s name, as in Range("alpha", 0, 1).')
        if self.scale not in ("linear", "log", "integer"):
            raise InputError(f'scale must be "linear", "log" or "integer", not {self.scale!r}.')
        if self.values is None:
            self._check_bounds()
        else:
            object.__setattr__(self, "values", self._listed())
        ends = ["lower", "higher"] * self._numeric + ["first", "last"] * (self.values is not None)
        if self.simpler is not None and self.simpler not in ends:
            choices = " or ".join(map(repr, ends))
            raise InputError(f"For {self.name}, simpler must be {choices}, not {self.simpler!r}.")
        points = self.values or (self.lower, self.upper)
        if self.scale == "log" and not (self._numeric and min(points) > 0):
            raise InputError(f"A log scale needs numbers above 0, but {self!r} has others.")
        if self.scale == "integer" and not all(is_number(p) and p == int(p) for p in points):
            raise InputError(f"An integer scale needs whole numbers, but {self!r} has others.")

    def _check_bounds(self) -> None:
        if not (is_number(self.lower) and is_number(self.upper)):
            raise InputError(
                f"The range of {self.name} needs finite numbers as lower= and upper=, or a list as "
                f"values=, but has lower={self.lower!r} and upper={self.upper!r}."
            )
        if self.lower >= self.upper:
            raise InputError(
                f"The range of {self.name} needs lower < upper, but has {self.lower!r} and "
                f"{self.upper!r}. For one value, pass values=[{self.lower!r}]."
            )

    def _listed(self) -> tuple[Any, ...]:
        if self.lower is not None or self.upper is not None:
            raise InputError(f"Give {self.name} either lower= and upper=, or values=, not both.")
        given = self.values.tolist() if hasattr(self.values, "tolist") else self.values
        ordered = isinstance(given, Iterable) and not isinstance(given, str | Set | Mapping)
        if not ordered or not (values := tuple(given)):
            raise InputError(f"values must list what to try for {self.name}, not be {given!r}.")
        return values

    @property
    def _numeric(self) -> bool:
        return self.values is None or all(map(is_number, self.values))

    def _fitted_to(self, model: Any) -> "Range":
        """The same range, whose bounds are ints exactly if it gives whole numbers."""
        if self.values is not None:
            return self
        ints = all(isinstance(b, Integral) and abs(int(b)) <= WHOLE_FLOATS for b in self._bounds)
        only_ends = self.upper - self.lower == 1
        floats = holds_floats(model, self.name) or (
            only_ends and is_declared_float(model, self.name)
        )
        whole = self.scale == "integer" or (ints and not floats)
        lower, upper = map(int if whole else float, self._bounds)
        return replace(self, lower=lower, upper=upper)

    @property
    def _bounds(self) -> tuple[Any, Any]:
        return self.lower, self.upper

    def _grid(self, resolution: int) -> list[Any]:
        """Evenly spaced values; fewer where whole numbers coincide. A list is taken whole."""
        if self.values is not None:
            return list(self.values)
        space = np.geomspace if self.scale == "log" else np.linspace
        inner = space(float(self.lower), float(self.upper), resolution)[1:-1].tolist()
        whole = isinstance(self.lower, int)
        # Fifteen digits turn 0.30000000000000004 into the 0.3 that was meant.
        tidy = [round(each) if whole else float(f"{each:.15g}") for each in inner]
        return list(dict.fromkeys([self.lower, *tidy, self.upper]))

    def _draws(self, count: int, rng: np.random.Generator) -> list[Any]:
        """Values that are uniform on the scale."""
        if self.values is not None:
            return [self.values[at] for at in rng.integers(len(self.values), size=count)]
        whole = isinstance(self.lower, int)
        low, high = self.lower - whole / 2, self.upper + whole / 2
        if self.scale == "log":
            drawn = np.exp(rng.uniform(math.log(low), math.log(high), count))
        else:
            drawn = rng.uniform(low, high, count)
        inside = drawn.clip(float(self.lower), float(self.upper)).tolist()
        return [round(each) if whole else each for each in inside]

    def _positions(self, values: Iterable[Any]) -> list[int]:
        """Where each of these stands in the list."""
        position = {identity(each): at for at, each in enumerate(self.values)}
        return [position[identity(each)] for each in values]

    def _complexities(self, values: list[Any]) -> list[Any]:
        """For each value a number, which is less for a simpler model."""
        ranks = self._positions(values) if self.simpler in ("first", "last") else values
        return ranks if self.simpler in ("lower", "first") else [-each for each in ranks]

    def __repr__(self) -> str:
        given = [(each.name, getattr(self, each.name)) for each in fields(self)[1:]]
        shown = [
            f"{k}={v!r}" for k, v in given if v is not None and (k != "scale" or v != "linear")
        ]
        return f"Range({', '.join([repr(self.name), *shown])})"
