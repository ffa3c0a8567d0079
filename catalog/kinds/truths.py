"""What `y_true` can be. A family with a truth of its own defines it beside its predictions."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from lossary.adapters.columns.arrays import Array, as_array, is_table, numbers
from lossary.adapters.columns.classes import check_discrete
from lossary.adapters.columns.containers import is_deferred
from lossary.adapters.columns.labels import Column, Labels, encode, is_real
from lossary.catalog.kinds.options import Options
from lossary.losses.errors import Y_TRUE, InputError, Message, Option

_HEAD = 1 << 15
_CONTINUOUS = Message(
    "For a continuous target, ask for a regression measure; or list its ", Option("classes"), "."
)


class Truth:
    """A kind of truth. This one is a number in each row, or one for each of several targets."""

    task: str | None = "regression"
    numeric: bool | None = True
    """Whether it holds numbers or labels, in a file too. None takes whichever it looks like."""
    has_classes: bool = False
    """Whether `classes=` lists what it can hold."""

    def convert(self, column: Any, options: Options, name: str = Y_TRUE) -> Column:
        """The caller's column with one entry for each row. Some may be missing."""
        return numbers(column, name)

    def level(self, values: Array) -> Array:
        """One number for each row of converted values, by which the laws sort and pick rows."""
        return values


class JointTruth(Truth):
    """A truth whose columns belong together, so that no measure scores one of them alone."""

    def found_in(self, y: Any) -> bool:
        """Whether `y` can be nothing else, so that its kind's usual measure is the default."""
        return False

    def read(self, y: Any, options: Options) -> tuple[Array, list[Any] | None]:
        """A model's whole target, in a copy whose rows can be taken; and its columns' names.

        Any of those rows convert again, with the names as `classes`.
        """
        raise NotImplementedError

    def for_model(self, y: Any, values: Array) -> Any:
        """`y` as a model's `fit` gets it. `values` are what `read` made of it."""
        raise NotImplementedError

    def strata(self, values: Array) -> Column:
        """What stratified folds balance. It is missing wherever the truth is."""
        raise NotImplementedError

    def listed(self, values: Array, names: list[Any] | None) -> list[Any]:
        """Some rows of what `read` made, as a table of results shows them."""
        return values.tolist()  # type: ignore[no-any-return]

    def constant_model(self) -> Any:
        """A leaderboard's baseline. Its `strategy` completes "the training fold's ..."."""
        raise NotImplementedError


class _Fraction(Truth):
    """The share of a row that belongs to the positive class: a soft label."""

    def found_in(self, column: Any) -> bool:
        if isinstance(column, Labels):
            return False
        values = as_array(column, Y_TRUE)
        if values.dtype == object:
            return any(is_real(value) and float(value) % 1 > 0 for value in values.flat)
        return values.dtype.kind == "f" and bool((values % 1 > 0).any())


class _Class(Truth):
    task, numeric, has_classes = "classification", False, True

    def convert(self, column: Any, options: Options, name: str = Y_TRUE) -> Labels:
        with one_label_a_row(column, name):
            return class_labels(column, name, _CONTINUOUS, options)


class _AsGiven(Truth):
    task = numeric = None

    def convert(self, column: Any, options: Options, name: str = Y_TRUE) -> Column:
        return as_array(column, name)


NUMBER, FRACTION, CLASS, AS_GIVEN = Truth(), _Fraction(), _Class(), _AsGiven()


@contextmanager
def one_label_a_row(column: Any, name: str) -> Iterator[None]:
    """A table or sets that cannot be read as classes may be several labels a row."""
    try:
        yield
    except InputError:
        if is_table(column) or _holds_collections(column):
            raise InputError(
                name,
                " must be one column of labels, not a table or sets of them. If a row may have "
                "several labels, pass ",
                Option("multilabel", True),
                "; if it is one-hot, pass each row's class.",
            ) from None
        raise


def refuse_several_labels(what: str) -> NoReturn:
    raise InputError(
        f"{what} is of one label a row. With several, pass one label's true and predicted column "
        "at a time, or all the cells as one column."
    )


def _holds_collections(column: Any) -> bool:
    rows = isinstance(column, list) or len(getattr(column, "shape", ())) == 1
    first = next(iter(column), None) if rows else None
    return isinstance(first, Iterable) and not isinstance(first, str | bytes)


def check_one_class_a_row(truth: Truth | None) -> None:
    if isinstance(truth, JointTruth):
        raise InputError(
            Option("class_weights"),
            f" needs one class in each row, which a {truth.task} truth does not have. Pass ",
            Option("weights"),
            ".",
        )


def class_labels(column: Any, name: str, advice: str, options: Options) -> Labels:
    """A long column's first rows are tried alone, so that ids or measurements fail at once."""
    if not is_deferred(column) and getattr(column, "shape", ()) > (16 * _HEAD,):
        class_labels(column[:_HEAD], name, advice, options)
    labels = encode(column, name, limit=None)
    if options.classes is None:
        check_discrete(labels, name, advice)
    return encode(labels, name)
