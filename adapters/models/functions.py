"""A model made of functions, for a library that has no scikit-learn interface."""

import inspect
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import ClassifierTags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from lossary.adapters.columns.arrays import Array, column_names, numbers
from lossary.adapters.columns.classes import format_labels, in_order, labels_named, with_positive
from lossary.adapters.columns.labels import encode, plain_label
from lossary.losses.errors import InputError, Option
from lossary.losses.stored import public

_WEIGHTS = ("weights", "sample_weight")


@public
class FunctionModel(BaseEstimator):  # type: ignore[misc]
    """The estimator that `model` makes. After `fit`, `fitted_` is what its function returned."""

    def __init__(self, functions: dict[str, Any], positive: Any = None, **parameters: Any) -> None:
        self.functions, self.positive, self._parameters = functions, positive, parameters

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The keyword arguments of the function that fits are parameters too."""
        return {"functions": self.functions, "positive": self.positive, **self._parameters}

    def set_params(self, **parameters: Any) -> Self:
        known = self.get_params()
        for name in parameters.keys() - known.keys():
            raise InputError(f"The model has no parameter {name!r}, only {format_labels(known)}.")
        FunctionModel.__init__(self, **known | parameters)
        return self

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **fit_params: Any) -> Self:
        """Call the function that fits, with the parameters, any weights and `fit_params`."""
        function, arguments = self.functions["fit"], self._parameters | fit_params
        signature = inspect.signature(function).parameters
        name = next((each for each in _WEIGHTS if each in signature), None)
        if name is None and sample_weight is not None:
            raise InputError(
                "This model cannot be trained with weights: give its fit function the argument "
                "weights, or leave out ",
                Option("fit_weights"),
                ".",
            )
        if name and (
            sample_weight is not None or signature[name].default is inspect.Parameter.empty
        ):
            arguments[name] = sample_weight
        if (fitted := function(X, y, **arguments)) is None:
            raise InputError("The fit function gave None. It must return what predict will get.")
        self.fitted_ = fitted
        if self._classifies:
            own = getattr(fitted, "classes_", None)
            self.classes_ = np.asarray(in_order(encode(y, "y").seen()) if own is None else own)
        return self

    def predict(self, X: Any) -> Any:
        """The output of the function `predict`; without one, the most probable class."""
        if "predict" in self.functions:
            return self._call("predict", X)
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    @available_if(lambda self: self._classifies)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        """The output of the function `predict_proba`, with a column for each of `classes_`."""
        output = self._call("predict_proba", X)
        values = numbers(output, "The output of predict_proba")
        labels = [plain_label(label) for label in self.classes_]
        if values.ndim == 2:
            named = labels_named(column_names(output) or [], labels)
            by_name = set(named).issuperset(labels)
            return values[:, [named.index(label) for label in labels]] if by_name else values
        classes = with_positive(labels, self.positive)
        if len(labels) != 2 or classes.positive is None:
            advice = "Give lossary.model positive=, the class whose probability it is."
            raise InputError(
                f"predict_proba gave one column for the classes {format_labels(labels)}. "
                + (advice if len(labels) == 2 else "It must give one for each.")
            )
        return np.column_stack([1 - values, values] if classes.positive else [values, 1 - values])

    @property
    def _classifies(self) -> bool:
        return "predict_proba" in self.functions

    def _call(self, name: str, X: Any) -> Any:
        check_is_fitted(self)
        return self.functions[name](self.fitted_, X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if self._classifies:
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags


def model(
    fit: Callable[..., Any],
    predict: Callable[[Any, Any], Any] | None = None,
    *,
    predict_proba: Callable[[Any, Any], Any] | None = None,
    positive: Any = None,
) -> FunctionModel:
    """A scikit-learn estimator from `fit(X, y)`, and `predict(fitted, X)` on what that returns.

    - `fit` may take `weights`. Its other arguments with defaults are the model's parameters, which
      a `TunedModel` can vary, or come from `fit_params=`.
    - `predict_proba(fitted, X)` makes it a classifier. It gives a column for each class of its
      training rows, named or in sorted order; or for two classes one column, that of `positive`,
      which may be left out for a pair such as 0/1.

    >>> import numpy as np
    >>> mean = model(fit=lambda X, y, weights=None: np.average(y, weights=weights),
    ...              predict=lambda fitted, X: np.full(len(X), fitted))
    >>> mean.fit([[0], [0]], [1, 5], sample_weight=[3, 1]).predict([[0]])
    array([2.])
    """
    given = {"fit": fit, "predict": predict, "predict_proba": predict_proba}
    functions = {name: each for name, each in given.items() if each is not None or name == "fit"}
    for name in (name for name, each in functions.items() if not callable(each)):
        raise InputError(f"{name} must be a function, not {functions[name]!r}.")
    if len(functions) == 1:
        raise InputError("Pass predict=lambda fitted, X: ..., or predict_proba=.")
    parameters = {
        name: each.default
        for name, each in list(inspect.signature(fit).parameters.items())[2:]
        if each.default is not each.empty and name not in (*_WEIGHTS, "functions", "positive")
    }
    return FunctionModel(functions, positive, **parameters)
