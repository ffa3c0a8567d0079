"""A measure: the summaries that it needs, and the function that finishes them."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from functools import cached_property
from importlib import import_module
from numbers import Real
from typing import Any, Literal, Unpack, overload

from lossary.catalog.kinds.base import Kind, kind_named
from lossary.catalog.kinds.keywords import ScalarOptions, ScoreOptions
from lossary.catalog.measures.docstring import Docstring
from lossary.catalog.summaries.base import Recipe, Terms
from lossary.losses.arguments import shortest
from lossary.losses.base import Loss
from lossary.losses.errors import Y_PRED, Y_TRUE, InputError, Option
from lossary.losses.facts import About, Domain, Floats
from lossary.losses.stored import VERSION, check_version, pack, public, unpack

Direction = Literal["minimize", "maximize", "none"]
Aggregation = Literal["mean", "rms", "sum", "max"]
Accepts = Domain | tuple[Any, ...] | Callable[[Any], Any]
"""What a parameter may be: a number in a domain, one of some choices, or what a function makes."""
PARTS = ("class", "target", "quantile")
"""What the keys of a result may be, where it is a mapping. Each names a column of tables."""


class NoRowValues(InputError):
    """A measure was asked for per-observation values that it does not have."""


class _Required:
    def __repr__(self) -> str:
        return "required"


REQUIRED: Any = _Required()
_NO_DATA: Any = object()


def asks_for_labels(params: Mapping[str, Any]) -> bool:
    """Whether these parameters are for several labels a row."""
    multilabel, average = params.get("multilabel", False), params.get("average")
    if not isinstance(multilabel, bool):
        raise InputError(Option("multilabel"), f" must be True or False, not {multilabel!r}.")
    return multilabel or (isinstance(average, str) and average == "samples")


@public
@dataclasses.dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Measure:
    """One number from the truth and a prediction. Make your own with `lossary.measure`.

    Call it with data to score them, with the options of `score`. Call it with parameters alone
    to get the measure that has them.

    >>> import lossary as lo
    >>> lo.fscore([1, 1, 0], [1, 0, 0], beta=1)
    0.6666666666666666
    >>> lo.fscore(beta=2)
    fscore(beta=2)
    """

    name: str
    about: About
    prediction: str | None
    """What it reads as `y_pred`. None for a bare function, which gets it unchanged."""
    direction: Direction | None
    """Whether lower or higher is better: "none" for neither, and None where nobody has said."""
    aggregation: Aggregation = "mean"
    """How the values of folds combine."""
    params: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    loss: Loss | None = None
    """The loss that this is the mean of, if it is one."""

    _finish: Callable[..., Any]
    _recipes_for: Callable[..., tuple[Recipe, ...]]
    _origin: tuple[Any, ...]
    """A function and its arguments that make this measure again, in any process."""
    _terms: Terms | None = None
    """Per-row values whose weighted mean, or sum, is the measure."""
    _per_unit: Callable[..., Floats] | None = None
    """From its one summary, a `StoredUnits`, to the value of each unit, such as a query."""
    _has_terms: Callable[..., bool] | None = None
    """Whether `_terms` holds at some parameters, if not at all."""
    _accepts: Mapping[str, Accepts] = dataclasses.field(default_factory=dict)
    _about_at: Callable[..., About] | None = None
    """From its parameters to its facts, where those depend on them."""
    _given: tuple[str, ...] = ()
    _key: str = ""
    _binary: bool = False
    _takes_scores: bool = False
    """Whether a measure of probabilities also takes raw scores, on request."""
    _also_reads: tuple[str, ...] = ()
    """Other kinds of prediction that it reads as they are, and not converted to its own."""
    _takes_fractions: bool = False
    """Whether a measure of probabilities also takes a truth between 0 and 1."""
    _per: str | None = None
    """Which of `PARTS` it has a value for, if that is neither a class nor a target."""
    _grouping: str | None = None
    """The argument, such as "sensitive", that must give its rows their group codes."""
    _whole_weights: bool = False
    """Whether it depends on the number of rows, so that weights can only be repeats."""
    _bias: str = ""
    """Why its resamples may lie to one side of its value, reading on from its name."""
    _truth: Domain | Callable[..., Domain | None] | None = None
    _predicted: Domain | Callable[..., Domain | None] | None = None
    _propagates_nan: bool = False
    """Whether any value that is not finite makes its `Sum` so, which saves looking for one."""
    _vectorised: bool | Callable[..., bool] = False
    """Whether `_finish` also takes summaries with a last axis of groups, and then gives no finite
    value where it would raise. A function says so from the number of classes and the parameters."""
    _sharded: bool = False
    """Whether it only scans its stored rows, which may then lie on disk or on a cluster."""
    _undefined: str = ""
    """Why it has no value where a term is not finite, if that is how it comes about."""
    _may_give_nan: bool = False
    """Whether a term may be NaN for no stated reason, as that of a user's function may."""
    _from_training: Callable[..., dict[str, Any]] | None = None
    """From a training fold's y and weights to the parameters that the caller left out."""
    _stepwise: bool = False
    """Whether that is a `scale` for its errors, from the steps between rows in time order. Given
    `series=` too, it finds one for each series."""
    _cache: dict[Any, Any] = dataclasses.field(default_factory=dict, init=False)
    _versioned = True  # it writes its own state

    @property
    def task(self) -> str | None:
        """What its truth is for, such as "regression" or "classification"."""
        return self._kind.truth.task

    @cached_property
    def _kind(self) -> Kind:
        return kind_named(self.prediction)

    @property
    def _needs_two_classes(self) -> bool:
        return self._binary and not self.params.get("multiclass")

    @property
    def _part(self) -> str:
        return self._per or ("class" if self.task == "classification" else "target")

    def _domains(self) -> list[Domain | None]:
        """The values that it allows in the truth and in the prediction, at its parameters."""
        rules = self._truth, self._predicted
        return [each(**self.params) if callable(each) else each for each in rules]

    @property
    def has_per_observation(self) -> bool:
        return self._terms is not None and (not self._has_terms or self._has_terms(**self.params))

    @overload
    def __call__(
        self,
        y_true: Any,
        y_pred: Any,
        *,
        weights: Any = ...,
        data: Any = ...,
        **options: Unpack[ScalarOptions],
    ) -> float: ...
    @overload
    def __call__(
        self,
        y_true: Any,
        y_pred: Any,
        *,
        weights: Any = ...,
        data: Any = ...,
        **options: Unpack[ScoreOptions],
    ) -> Any: ...
    @overload
    def __call__(self, first: Any = ..., /, **params: Any) -> "Measure": ...
    def __call__(  # type: ignore[misc]
        self, y_true: Any = _NO_DATA, y_pred: Any = _NO_DATA, **options: Any
    ) -> Any:
        from lossary.catalog.score import score, with_parameters

        if y_pred is not _NO_DATA:
            return score(self, y_true, y_pred, **options)
        if y_true is _NO_DATA:
            return with_parameters(self, **options)
        if not self.params:
            raise InputError(f"{self.name} needs both ", Y_TRUE, " and ", Y_PRED, ".")
        return with_parameters(self, y_true, **options)

    def _with(self, *args: Any, **params: Any) -> "Measure":
        """This measure with some of its parameters set, and checked."""
        known = ", ".join(self.params) or "none"
        if len(args) > len(self.params) or params.keys() & [*self.params][: len(args)]:
            raise InputError(f"{self.name} got too many parameters. It has: {known}.")
        params = {**dict(zip(self.params, args, strict=False)), **params}
        for name, value in params.items():
            if name not in self.params:
                raise InputError(f"{self.name} has no parameter {name!r}. It has: {known}.")
            params[name] = self._accepted(name, value)
        given = tuple(name for name in self.params if name in params or name in self._given)
        params = {**self.params, **params}
        about = self._about_at(**params) if self._about_at else self.about
        return dataclasses.replace(self, params=params, about=about, _given=given)

    def _accepted(self, name: str, value: Any) -> Any:
        rule = self._accepts.get(name)
        if rule is None or (value is None and self.params[name] is None):
            return value
        if callable(rule):
            try:
                return rule(value)
            except (TypeError, ValueError) as error:
                raise InputError(f"{self.name} cannot take this {name}: {error}") from None
        if isinstance(rule, Domain):
            number = isinstance(value, Real) and not isinstance(value, bool)
            if number and math.isfinite(value) and not rule.excludes(value):
                return float(value)
            wanted = "a finite number" if rule == Domain() else f"a number {rule}"
        elif isinstance(value, str | None) and value in rule:
            return value
        else:
            wanted = f"one of {', '.join(map(repr, rule))}"
        raise InputError(f"{self.name} needs {name} to be {wanted}, not {value!r}.")

    def _named(self, key: str) -> "Measure":
        """The same measure, whose results are keyed by another name."""
        return dataclasses.replace(self, _key=key)

    def _recipes(self) -> tuple[Recipe, ...]:
        if lacking := [name for name, value in self.params.items() if value is REQUIRED]:
            example = self.about.example or f"{self.name}({lacking[0]}=...)"
            raise InputError(f'{self.name} needs {lacking[0]}=, as in "{example}".')
        return self._recipes_for(**self.params)

    def __repr__(self) -> str:
        given = ", ".join(f"{name}={shortest(self.params[name])}" for name in self._given)
        if self.loss is not None and not self._key:
            name, _, own = repr(self.loss).removesuffix(")").partition("(")
            return f"{name}({own}{', ' * bool(own)}{given})" if given else repr(self.loss)
        return (self._key or self.name) + (f"({given})" if given else "")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Measure):
            return NotImplemented
        return (self._origin, self.params) == (other._origin, other.params)

    def __hash__(self) -> int:
        return hash(self.name)

    def __getstate__(self) -> tuple[Any, ...]:
        given = {name: self.params[name] for name in self._given}
        return VERSION, pack(self._origin), self.name, self._key, pack(given)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        check_version(state[0])
        import_module("lossary.catalog.score")  # and with it, every function of an origin
        _, origin, name, key, given = state
        make, *arguments = unpack(origin)
        made = make(*arguments)._with(**unpack(given))
        vars(self).update(vars(made), name=name, _key=key)

    def __deepcopy__(self, memo: object) -> "Measure":
        return self


Measure.__doc__ = Docstring(Measure.__doc__)  # type: ignore[assignment]
