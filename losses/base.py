"""What every loss is, and the two shapes that most take: of a residual, or of a margin."""

import functools
import inspect
from collections.abc import Callable
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from lossary.losses.arguments import as_reals, check_indexes, paired, refuse, shortest
from lossary.losses.errors import InputError
from lossary.losses.facts import PROBABILITY, About, Domain, Floats
from lossary.losses.stable import sigmoid
from lossary.losses.stored import defined_in, public
from lossary.losses.threads import map_blocks
from lossary.losses.traits import Traits

if TYPE_CHECKING:
    from lossary.losses.wrappers import ScaledLoss

Reads = Literal["point", "score", "probability", "label"]
Link = Literal["identity", "log", "logit", "half_logit", "linear"]

_INVERSE_LINKS: dict[str, Callable[[Floats], Floats]] = {
    "identity": np.copy,
    "log": np.exp,
    "logit": sigmoid,
    "half_logit": lambda raw: sigmoid(2 * raw),
    "linear": lambda raw: np.clip((raw + 1) / 2, 0, 1),
}
_FORMULA = {"at", "row_value"}
# What a class says that follows from its formula, and so is void once a subclass replaces that.
_FOLLOWS_FORMULA = {
    *("traits", "deriv_at", "deriv2_at", "row_deriv", "row_deriv2", "_row_value_on_logits")
}


def _sealing(init: Callable[..., None]) -> Callable[..., None]:
    """`init`, after which the loss is immutable, unless a subclass's `__init__` is still to end."""

    @functools.wraps(init)
    def sealing_init(self: "Loss", *args: Any, **kwargs: Any) -> None:
        init(self, *args, **kwargs)
        if type(self).__init__ is sealing_init:
            vars(self).update(_given=(args, kwargs), _sealed=True)

    return sealing_init


@public
class Loss:
    """A cost for each row, with its derivatives in the prediction.

    A subclass defines `row_value`, and `row_deriv` and `row_deriv2` if it is to train a model.
    These kernels get checked float64 arrays of one shape, and must not change them. The
    parameters are the arguments of `__init__`; once that returns, the loss is immutable.

    >>> class RelativeLoss(Loss):
    ...     "The error as a share of the truth."
    ...     def row_value(self, y, yhat):
    ...         return abs(yhat / y - 1)
    >>> RelativeLoss()([2, 4], [3, 3])
    array([0.5 , 0.25])
    """

    about: ClassVar[About] = About(meaning="A cost for each row.")
    """The reference entry. A subclass without one gets its meaning from its docstring."""
    slider: ClassVar[tuple[str, tuple[float, ...]] | None] = None
    """A parameter, and values of it that show what it does."""
    reads: Reads = "point"
    """What a prediction is: a number, a score for a ±1 target, a probability or a label."""
    truth: Domain | None = None
    """The numbers that a target may be, where not all will do."""

    _sealed = False
    _given: tuple[tuple[Any, ...], dict[str, Any]]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith("lossary."):
            public(cls)
        own = vars(cls)
        if "about" not in own:
            summary = inspect.cleandoc(cls.__doc__ or "").split("\n\n")[0]
            cls.about = About(meaning=" ".join(summary.split()))
        if "slider" not in own:
            cls.slider = None
        if "__init__" in own:
            cls.__init__ = _sealing(own["__init__"])  # type: ignore[method-assign]
        shape = next(base for base in cls.__mro__ if defined_in(base) == __name__)
        replaces_formula = own.keys() & _FORMULA and any(
            getattr(super(cls, cls), name, None) is not getattr(shape, name, None)
            for name in _FORMULA
        )
        if replaces_formula and shape is not cls:
            for name in _FOLLOWS_FORMULA - own.keys():
                if hasattr(shape, name):
                    setattr(cls, name, getattr(shape, name))
            # A score's link is derived from the formula; a log link is only how ŷ is read.
            if cls.reads == "score" and "link" not in own:
                cls.link = None  # type: ignore[assignment, method-assign]

    @_sealing
    def __init__(self) -> None:
        pass

    @functools.cached_property
    def link(self) -> Link | None:
        """The scale of the raw prediction, which `inverse_link` undoes; None if there is none."""
        return "identity" if self.reads in ("point", "probability") else None

    @functools.cached_property
    def traits(self) -> Traits:
        """What holds of the loss at these parameters. All unknown, unless its class says."""
        return Traits()

    @property
    def name(self) -> str:
        return type(self).__name__

    @property
    def params(self) -> dict[str, Any]:
        """The arguments that make this loss, by name, defaults included."""
        if self._sealed:
            return dict(self._arguments)
        # A dataclass writes its own __init__, which stores every argument.
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    @functools.cached_property
    def _arguments(self) -> dict[str, Any]:
        args, kwargs = self._given
        bound = inspect.signature(type(self)).bind(*args, **kwargs)
        bound.apply_defaults()
        return {name: vars(self).get(name, given) for name, given in bound.arguments.items()}

    def row_value(self, y: Floats, yhat: Floats) -> Floats:
        """The loss of each row, unchecked."""
        raise self._lacks("value", "row_value(self, y, yhat)")

    def row_deriv(self, y: Floats, yhat: Floats) -> Floats:
        """The first derivative in `yhat`, unchecked."""
        raise self._lacks("first derivative", "row_deriv(self, y, yhat)")

    def row_deriv2(self, y: Floats, yhat: Floats) -> Floats:
        """The second derivative in `yhat`, unchecked."""
        raise self._lacks("second derivative", "row_deriv2(self, y, yhat)")

    def _row_value_on_logits(self, y: Floats, logits: Floats) -> Floats:
        """For a loss that reads a probability, its value where that has these log-odds."""
        return self.row_value(y, sigmoid(logits))

    @overload
    def __call__(self, y_true: float, y_pred: float) -> float: ...
    @overload
    def __call__(self, y_true: ArrayLike, y_pred: ArrayLike) -> Floats: ...
    def __call__(self, y_true: ArrayLike, y_pred: ArrayLike) -> Floats | float:
        """The loss of each row: an array, or a float for two scalars. NaN gives NaN."""
        return self._apply(self.row_value, y_true, y_pred)

    @overload
    def deriv(self, y_true: float, y_pred: float) -> float: ...
    @overload
    def deriv(self, y_true: ArrayLike, y_pred: ArrayLike) -> Floats: ...
    def deriv(self, y_true: ArrayLike, y_pred: ArrayLike) -> Floats | float:
        """The first derivative in `y_pred`. At a corner it is a slope between the two sides'."""
        return self._apply(self.row_deriv, y_true, y_pred)

    @overload
    def deriv2(self, y_true: float, y_pred: float) -> float: ...
    @overload
    def deriv2(self, y_true: ArrayLike, y_pred: ArrayLike) -> Floats: ...
    def deriv2(self, y_true: ArrayLike, y_pred: ArrayLike) -> Floats | float:
        """The second derivative in `y_pred`. At a kink it is one side's value, or 0."""
        return self._apply(self.row_deriv2, y_true, y_pred)

    def inverse_link(self, raw: ArrayLike) -> Floats:
        """Raw predictions on the target's scale: for a margin loss, the probability of +1."""
        if self.link is None:
            raise InputError(
                f"{self} has no link, so its raw predictions are not probabilities. Use their "
                "sign, calibrate them, or train on a loss with a link, such as LogitMarginLoss."
            )
        values = as_reals(raw, "raw").astype(np.float64, copy=False)
        with np.errstate(all="ignore"):
            return _INVERSE_LINKS[self.link](np.atleast_1d(values)).reshape(values.shape)[()]

    def _apply(
        self, kernel: Callable[[Floats, Floats], Floats], y_true: ArrayLike, y_pred: ArrayLike
    ) -> Floats | float:
        check_indexes(y_true, y_pred)
        y, yhat = self._arrays(y_true, y_pred)
        shape, y, yhat = y.shape, y.reshape(-1), yhat.reshape(-1)
        result = np.empty(len(y))
        keeps_nan = self._is_built_in and kernel == self.row_value

        def fill(rows: slice) -> None:
            truth, prediction = (each[rows].astype(np.float64, copy=False) for each in (y, yhat))
            self._check(truth, prediction)
            with np.errstate(all="ignore"):
                values = np.asarray(kernel(truth, prediction), dtype=np.float64)
                if values.shape != truth.shape:
                    raise InputError(
                        f"{self.name} gave shape {values.shape} for {len(truth)} rows. "
                        "A kernel must return one number for each row."
                    )
                np.add(values, 0.0, out=result[rows])  # Adding zero turns -0.0 into 0.0.
                for column in () if keeps_nan else (truth, prediction):
                    if np.isnan(column.min(initial=0)):
                        result[rows][np.isnan(column)] = np.nan

        if not self._is_built_in:
            fill(slice(None))
        else:
            try:
                map_blocks(fill, len(y))
            except InputError:
                fill(slice(None))  # The message then counts and numbers the rows of the whole.
        return result.reshape(shape) if shape else float(result[0])

    @property
    def _is_built_in(self) -> bool:
        """Whether its kernels are ours, and so known to work on any rows, from any thread."""
        return type(self).__module__ == "lossary"

    def _arrays(self, y_true: ArrayLike, y_pred: ArrayLike) -> tuple[Floats, Floats]:
        return paired(as_reals(y_true, "y_true"), as_reals(y_pred, "y_pred"))

    def _check(self, y: Floats, yhat: Floats) -> None:
        if self.reads == "score" and (wrong := np.abs(y) != 1).any():
            hint = "Convert labels, 0 and 1 too, with lossary.adapters.to_signs."
            refuse(wrong & ~np.isnan(y), y, f"{self.name} needs y_true to be -1 or +1", hint)
        if self.reads == "probability":
            refuse(
                PROBABILITY.excludes(yhat),
                yhat,
                f"{self.name} needs y_pred {PROBABILITY}",
                PROBABILITY.hint,
            )
        if self.truth is not None:
            rule = f"{self.name} needs y_true {self.truth}"
            refuse(self.truth.excludes(y), y, rule, self.truth.hint)

    def _lacks(self, what: str, method: str) -> NotImplementedError:
        return NotImplementedError(f"{self.name} has no {what}: define {method} in its class.")

    def __mul__(self, k: float) -> "ScaledLoss":
        from lossary.losses.wrappers import ScaledLoss

        if not isinstance(k, Real):
            return NotImplemented
        return ScaledLoss(self, k)

    __rmul__ = __mul__
    __array_ufunc__ = None  # An array times a loss is then an error, not an array of losses.

    def __setattr__(self, name: str, value: object) -> None:
        if self._sealed:
            raise AttributeError(f"{self.name}.{name} cannot be changed. Make a new loss instead.")
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"{self.name}.{name} cannot be deleted.")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Loss):
            return NotImplemented
        return type(self) is type(other) and all(
            np.array_equal(ours, theirs) if isinstance(ours, np.ndarray) else ours == theirs
            for ours, theirs in zip(self.params.values(), other.params.values(), strict=True)
        )

    def __hash__(self) -> int:
        return hash((type(self), repr(self)))

    def __repr__(self) -> str:
        params = ", ".join(f"{name}={shortest(value)}" for name, value in self.params.items())
        return f"{self.name}({params})" if params else self.name


class _OneArgumentLoss(Loss):
    """A loss that depends on the row through one number: its residual, or its margin."""

    def at(self, x: Floats, /) -> Floats:
        """The loss at each residual or margin of a float64 array, unchecked."""
        raise self._lacks("value", "at(self, x)")

    def deriv_at(self, x: Floats, /) -> Floats:
        """The first derivative of `at`."""
        raise self._lacks("first derivative", "deriv_at(self, x)")

    def deriv2_at(self, x: Floats, /) -> Floats:
        """The second derivative of `at`."""
        raise self._lacks("second derivative", "deriv2_at(self, x)")


class DistanceLoss(_OneArgumentLoss):
    """A regression loss of the residual r = ŷ − y, so an overestimate is positive.

    A subclass defines `at`, and `deriv_at` and `deriv2_at` if it is to train a model.

    >>> class QuarticLoss(DistanceLoss):
    ...     "The fourth power of the error."
    ...     def at(self, r):
    ...         return r**4
    >>> QuarticLoss()([1, 2], [3, 1])
    array([16.,  1.])
    """

    def row_value(self, y: Floats, yhat: Floats) -> Floats:
        return self.at(yhat - y)

    def row_deriv(self, y: Floats, yhat: Floats) -> Floats:
        return self.deriv_at(yhat - y)

    def row_deriv2(self, y: Floats, yhat: Floats) -> Floats:
        return self.deriv2_at(yhat - y)


class MarginLoss(_OneArgumentLoss):
    """A two-class loss of the margin a = y·ŷ, for a target of ±1 and a raw score.

    A subclass defines `at`, and `deriv_at` and `deriv2_at` if it is to train a model.

    >>> class UnhingedLoss(MarginLoss):
    ...     "The hinge loss without its floor."
    ...     def at(self, a):
    ...         return 1 - a
    >>> UnhingedLoss()([1, -1], [2, 2])
    array([-1.,  3.])
    """

    reads: Reads = "score"

    def row_value(self, y: Floats, yhat: Floats) -> Floats:
        return self.at(y * yhat)

    def row_deriv(self, y: Floats, yhat: Floats) -> Floats:
        return y * self.deriv_at(y * yhat)

    def row_deriv2(self, y: Floats, yhat: Floats) -> Floats:
        return self.deriv2_at(y * yhat)
