"""What every kind of prediction says of itself. The defaults are those of predicted numbers."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array, numbers
from lossary.adapters.columns.classes import Classes
from lossary.adapters.columns.labels import Column, Labels
from lossary.adapters.columns.missing import check_finite
from lossary.adapters.models.estimators import Operation
from lossary.adapters.models.outputs import predicted
from lossary.catalog.kinds.names import kind_names, load_kind
from lossary.catalog.kinds.options import Options
from lossary.catalog.kinds.rows import Rows
from lossary.catalog.kinds.truths import NUMBER, JointTruth, Truth
from lossary.losses.errors import Y_PRED, Y_TRUE, InputError, Option
from lossary.losses.facts import Floats


class Description(NamedTuple):
    """What is known of the columns before their values are read."""

    table: bool = False
    """Whether y_pred has several columns."""
    fractions: bool = False
    """Whether y_true may hold fractions. It is looked into only for a measure that takes them."""
    container: type | None = None
    """The type of y_pred, where it is in memory."""


class Given(NamedTuple):
    """The converted columns, and what they are to be matched by."""

    y: Any
    pred: Any
    inputs: tuple[Any, Any]
    """y_true and y_pred as they came, which have the names."""
    parameters: Mapping[str, Mapping[str, Any]]
    """Those of each measure that reads them, by its key."""
    groups: Labels | None = None
    """The column that the kind's `grouping` names, if it was given."""

    @property
    def key(self) -> str:
        """A measure to name in an error."""
        return next(iter(self.parameters))


class Matched(NamedTuple):
    """A truth and its prediction as arrays, with their columns in the same order."""

    y: Array
    pred: Array
    classes: Classes | None = None
    target: Any = None
    """Its name, where there are several targets."""
    columns: tuple[Any, ...] | None = None
    """What each column of the prediction is for, such as a time or a label."""
    labels: tuple[list[Any], list[Any]] | None = None
    """What the codes in `y` and in `pred` stand for, where they share no classes."""
    open_ended: bool = False
    """Whether `columns` are only those that occur, so that other rows may have more."""


class Wanted(NamedTuple):
    """What a model's output is to be lined up with."""

    classes: Classes | None
    names: list[Any] | None
    """Those of the truth's columns."""
    parameters: Mapping[str, Mapping[str, Any]]
    """Those of each measure that reads the output, by its key."""


class Forecasts(NamedTuple):
    """A whole population, with the prediction that is true of it and some that are not."""

    y: Array
    weights: Floats
    honest: Array
    dishonest: list[Array]


class Example(NamedTuple):
    """A few rows that show a kind in the reference."""

    story: str
    y: list[Any]
    pred: list[Any]
    weights: list[float]
    options: str = ""
    """Any further arguments of the call, as in ', positive="churn"'."""


class Kind:
    """A kind of prediction: all that depends on what `y_pred` holds."""

    name: str | None
    """The value of `prediction=`, and the name of its module."""
    title: str
    """For a heading or a filter: "Probabilities"."""
    noun: str
    """What y_pred holds, in a sentence: "raw scores"."""
    per_row: str
    """What a measure reads for each row: "an interval"."""
    example: Example

    truth: Truth = NUMBER
    numeric: bool | None = True
    """Whether it holds numbers or labels, in a file too. None takes whichever it looks like."""
    by_class: bool = False
    """Whether it has a column for each class, or one for the positive class."""
    by_name: bool = False
    """Whether even a lone column's name is read, for what the column is of."""
    takes_threshold: bool = False
    """Whether its measures can be given probabilities or scores, which `threshold=` cuts."""
    raw: bool = False
    """Whether it is on a model's own scale, so that no measure's domain limits it."""
    grouping: str | None = None
    """The argument, such as "query", that names the units within which it is scored."""
    screens: bool = False
    """Whether `check` refuses some finite values, and so can never be left out."""
    unit_nouns: tuple[str, str] = ("row", "rows")
    """What one such unit and several are called."""
    pools: bool = True
    """Whether the predictions of different fitted models can be scored as one column."""
    methods: tuple[str, ...] = ("predict",)
    """The methods of a model that give it, best first."""
    serves: ClassVar[Mapping[str | None, str]] = {}
    """Where y_pred is said to be of this kind: the other kinds whose measures can read it, and
    as which kind they do."""
    usual: tuple[str, ...] = ()
    """The measures that the shell gives where none is asked for."""
    widths: tuple[int, ...] = (1,)
    """Numbers of columns to make samples with; the first that a measure accepts is used."""

    @property
    def graded(self) -> bool:
        """Whether it has a number for each class or label, which a threshold can cut."""
        return self.truth.has_classes and not self.takes_threshold

    @property
    def has_any_width(self) -> bool:
        """Whether the number of its columns is the model's to choose."""
        return self.truth.numeric is True and len(self.widths) > 1

    @property
    def spec(self) -> str | None:
        """Its name with any arguments, from which `kind_named` makes it again."""
        return self.name

    def with_arguments(self, arguments: tuple[str, ...]) -> "Kind":
        """The kind that `prediction="name(arguments)"` means."""
        raise InputError(Option("prediction", self.name), " takes nothing in brackets.")

    def __repr__(self) -> str:
        return f"<kind {self.spec}>"

    # What a measure is given

    @property
    def wanted(self) -> str:
        """All that a measure of this kind can read, for an error."""
        return self.noun

    def implied(
        self,
        beside: Collection["Kind"],
        columns: Description,
        options: Options,
        parameters: Mapping[str, Any],
    ) -> "Kind":
        """What a measure of this kind reads, where nobody has said. `beside` are the call's."""
        return self

    def read_by(self, own: "Kind", takes_scores: bool) -> "Kind | None":
        """What a measure of the kind `own` reads, if it can, where y_pred is of this kind."""
        if own is self or own.name is None:
            return own
        return kind_named(self.serves[own.name]) if own.name in self.serves else None

    def said_by(self, parameters: Mapping[str, Any]) -> "Kind | None":
        """What y_pred holds for the whole call, where a measure of this kind is part of it."""
        return None

    def joined(self, other: "Kind") -> "Kind":
        """What y_pred holds where two measures name this kind with different arguments."""
        return self

    def derived(
        self, own: "Kind", parameters: Mapping[str, Any], estimates: str | None
    ) -> "Kind | None":
        """What is worked out for a measure of the kind `own`, where y_pred is of this kind."""
        return None

    def advice(self, own: "Kind") -> str:
        """What else to do, where a measure of the kind `own` cannot read this one."""
        return ""

    def reading(
        self, held: "Kind", read: Callable[["Kind", "Kind"], "Kind | None"]
    ) -> "Kind | None":
        """What a measure of this kind reads of `held`. A kind made of another asks for that one."""
        return read(held, self)

    def check_implied(self, key: str) -> None:
        """Refuse to take y_pred for this kind, where nobody has said that it is."""

    def check_link(self) -> None:
        """Refuse `link=`, where y_pred is said to be of this kind."""

    def check_threshold(self, threshold: float) -> None:
        """Refuse this `threshold=`, where y_pred is said to be of this kind."""
        if not (0 <= threshold <= 1 or threshold == math.inf):
            raise InputError(
                f"A threshold on probabilities must be in [0, 1], not {threshold!r}. "
                "For raw scores, pass ",
                Option("prediction", "score"),
                ".",
            )

    # From a model to the caller's columns

    def given_by(self, model: Any, operation: Operation) -> str | None:
        """What a method gives to a measure of this kind, as `prediction=`, if the model says."""
        return None

    def from_classes(self, output: Array, classes: Classes, operation: Operation) -> Array:
        """y_pred from a classifier's probabilities or scores, where the truth is not a class."""
        return output

    def output(self, model: Any, operation: Operation, X: Any, wanted: Wanted) -> Array:
        """A fitted model's output, with an entry for each row and alike in every fold."""
        return predicted(model, operation, X, wanted.classes, wanted.names)

    # From the caller's columns to rows

    def unpacked(self, y_pred: Any, y_true: Any) -> "tuple[Kind, Any] | None":
        """For an object without rows that can only be of this kind: its kind and its columns."""
        return None

    def convert(self, column: Any, options: Options) -> Column:
        """The caller's y_pred with one entry for each row. Some may be missing."""
        return numbers(column, Y_PRED)

    def match(self, given: Given, options: Options) -> list[Matched]:
        """Check the shapes, and pair the columns by their names. There is one for each target."""
        raise NotImplementedError

    def check(self, rows: Rows, where: Callable[[int], str]) -> None:
        """Refuse values that no measure can score. `where` names a row."""
        check_finite(rows.y, Y_TRUE, where)
        check_finite(rows.pred, Y_PRED, where)

    def suspect(self, rows: Rows) -> Array | None:
        """Which rows can be scored, but deserve a remark."""
        return None

    def remark(self, count: int, rows: int | None) -> None:
        """Warn of so many suspect rows, or refuse them. For one fold of several, `rows` is None."""

    def arguments(self, rows: Rows) -> tuple[Any, ...]:
        """What a user's function of this kind is called with: copies, which it may change."""
        return rows.y.copy(), rows.pred.copy()

    def sentence(self, columns: Mapping[Any, str]) -> str | None:
        """How a file's columns were read, if their names do not say. Keys are what they are for."""
        return None

    # Samples, for the laws and for trying a call before a model is fitted

    def for_parameters(self, parameters: Mapping[str, Any]) -> "Kind":
        """This kind, with samples and a function's arguments that suit a measure's parameters."""
        return self

    @property
    def trial_options(self) -> dict[str, Any]:
        """What `score` must be told of its samples."""
        return {}

    def columns(self, values: Floats, width: int) -> Floats:
        """The prediction that is certain of this truth."""
        return values

    def extremes(self, width: int) -> Iterator[tuple[Array, Array]]:
        """Truths with the best and the worst predictions, if numbers of all sizes are not those."""
        return iter(())

    def forecasts(self, rng: "np.random.Generator", width: int) -> Iterator[Forecasts]:
        """What tells whether a measure is proper, if its best constant does not."""
        return iter(())

    def placeholder(self, rows: int, targets: tuple[int, ...]) -> Array:
        """A valid prediction for a numeric truth of that shape."""
        return self.columns(np.full((rows, *targets), 0.5), self.widths[0])

    def samples(
        self, rng: "np.random.Generator", rows: int, width: int, allowed: Callable[[Floats], Floats]
    ) -> Iterator[tuple[Array, Array]]:
        """Ordinary truths and predictions. `allowed` moves numbers into a measure's domain."""
        for style in ("plain", "plain", "tied", "signed", "zeros"):
            y = rng.lognormal(0.5, 0.7, rows)
            noise = rng.lognormal(0, 0.5, self.columns(y, width).shape)
            pred = self.columns(y, width) * (np.sort(noise, axis=1) if noise.ndim == 2 else noise)
            if style == "signed":
                yield y - 2, pred - 2
            elif style == "zeros":
                yield np.floor(y), pred
            else:
                y, pred = (np.ceil(y), np.ceil(pred)) if style == "tied" else (y, pred)
                yield allowed(y), allowed(pred)


def kind_named(name: str | None) -> Kind:
    return load_kind(name)  # type: ignore[no-any-return]


def all_kinds() -> list[Kind]:
    return [kind_named(name) for name in kind_names()]


def unpack(y_pred: Any, y_true: Any) -> tuple[Kind, Any] | None:
    """The kind and the columns of an object that says what it is, as SciPy's distributions do."""
    return next(filter(None, (each.unpacked(y_pred, y_true) for each in all_kinds())), None)


def usual_for(y: Any, model: Any) -> str | None:
    """The usual measure of a joint truth, where it or the model can only be of one kind."""
    for kind in all_kinds():
        if not (kind.usual and isinstance(kind.truth, JointTruth)):
            continue
        if kind.truth.found_in(y) or kind.given_by(model, "predict") == kind.name:
            return kind.usual[0]
    return None


def kind_of_units(columns: Mapping[str, Any] | None) -> Kind | None:
    """The kind whose units one of these columns names, as `query` does."""
    given = {name for name, column in (columns or {}).items() if column is not None}
    return next((kind for kind in all_kinds() if kind.grouping in given), None) if given else None
