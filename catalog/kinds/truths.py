"""What `y_true` can be. A family with a truth of its own defines it beside its predictions."""

from typing import Any

from lossary.adapters.columns.arrays import as_array, is_deferred, numbers
from lossary.adapters.columns.classes import check_discrete
from lossary.adapters.columns.labels import Column, Labels, encode
from lossary.catalog.kinds.options import Options
from lossary.losses.errors import Y_TRUE, Message, Option

_HEAD = 1 << 15
_CONTINUOUS = Message(
    "For a continuous target, ask for a regression measure; or list its ", Option("classes"), "."
)


class Truth:
    """A kind of truth. This one is a number in each row, or one for each of several targets."""

    task: str | None = "regression"
    numeric: bool | None = True
    """Whether it holds numbers or labels, in a file too. None takes whichever it looks like."""

    def convert(self, column: Any, options: Options, name: str = Y_TRUE) -> Column:
        """The caller's column with one entry for each row. Some may be missing."""
        return numbers(column, name)


class _Fraction(Truth):
    """The share of a row that belongs to the positive class: a soft label."""

    def found_in(self, column: Any) -> bool:
        if isinstance(column, Labels):
            return False
        values = as_array(column, Y_TRUE)
        if values.dtype == object:
            return any(isinstance(value, float) and value % 1 > 0 for value in values.flat)
        return values.dtype.kind == "f" and bool((values % 1 > 0).any())


class _Class(Truth):
    task, numeric = "classification", False

    def convert(self, column: Any, options: Options, name: str = Y_TRUE) -> Labels:
        return class_labels(column, name, _CONTINUOUS, options)


class _AsGiven(Truth):
    task = numeric = None

    def convert(self, column: Any, options: Options, name: str = Y_TRUE) -> Column:
        return as_array(column, name)


NUMBER, FRACTION, CLASS, AS_GIVEN = Truth(), _Fraction(), _Class(), _AsGiven()


def class_labels(column: Any, name: str, advice: str, options: Options) -> Labels:
    """A long column's first rows are tried alone, so that ids or measurements fail at once."""
    if not is_deferred(column) and getattr(column, "shape", ()) > (16 * _HEAD,):
        class_labels(column[:_HEAD], name, advice, options)
    labels = encode(column, name, limit=None)
    if options.classes is None:
        check_discrete(labels, name, advice)
    return encode(labels, name)
