"""One name in another library, with the exact relation of its number to ours."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from lossary.catalog.registry.elsewhere.calls import call_text, split_call
from lossary.losses.errors import InputError
from lossary.losses.stored import public

WEIGHTS = {
    "same": "",
    "none": "It takes no row weights.",
    "by_rows": "With weights it is Σwℓ/n, where ours is Σwℓ/Σw.",
    "by_rows_and_total": "Its weighted mean is Σwℓ/(n·Σw), where ours is Σwℓ/Σw.",
    "sum": "It is the sum Σwℓ, where ours is the mean.",
    "classes": "Its weights are per class, as our class_weights=.",
    "exponential": "It weights a row by exp(w), where ours uses w.",
}
CLASS_READS = ("labels", "probabilities", "probability_table", "scores", "score_table")
READS = {
    **dict.fromkeys(("values", *CLASS_READS), ""),
    "log_means": "It reads the logarithm of the predicted mean.",
    "logits": "It reads logits, not probabilities.",
    "log_probabilities": "It reads log-probabilities, which serve as logits.",
}
TERMS = {"log_factorial": "+ mean(ln y!)", "minus_entropy": "− mean(entropy of y)"}
_ADDED = {
    "log_factorial": "add the mean of ln y!",
    "minus_entropy": "subtract the mean entropy of the truth",
}
_CLASSES = {"any": "", "two": "for two classes", "more": "for more than two classes"}


@public
@dataclass(frozen=True, kw_only=True)
class ForeignName:
    """A name in another library: its number is ``sign * factor * ours**power + offset``.

    An objective reports no number, so there the relation is that of the gradients.
    """

    library: str
    kind: Literal["function", "scorer", "metric", "measure", "loss", "objective"]
    foreign: str
    """The name in that library."""
    arguments: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """Its arguments there, where any are given."""
    spec: str
    """Our measure, with the parameters that match."""
    options: str = ""
    """What `lossary.score` needs besides, such as ``prediction='score'``."""
    sign: Literal[1, -1] = 1
    factor: float = 1
    offset: float = 0
    power: float = 1
    divisor: str = ""
    """A parameter there that divides the result; `factor` includes it."""
    plus: str = ""
    """A term that it adds and that depends on the truth alone: a key of `TERMS`."""
    differs: str = ""
    """Why no conversion gives its number, where none does."""
    unless: str = ""
    """The data on which the relation fails, completing "except where"."""
    warns_with: str = ""
    """An argument under which that is common and silent, so that scoring by this name warns."""
    parameters: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Our parameter, or option, for each of theirs. "@" is the number after the name."""
    defaults: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """Their defaults, as values of our parameters."""
    required: tuple[str, ...] = ()
    """The parameters that have no default there, and have not been given."""
    values: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Our word for each option that it spells otherwise; an empty one is our default."""
    notation: Literal["call", "colon"] = "call"
    """How it is given arguments: ``name(a=1)``, or ``name:a=1`` as in CatBoost."""
    reads: str = "values"
    """What its prediction is: a key of `READS`."""
    link: Literal["identity", "log", "logit", "softmax"] = "identity"
    """The scale of the raw scores that it trains on."""
    classes: Literal["any", "two", "more"] = "any"
    """How many classes the relation holds for."""
    weights: str
    """How it treats weights: a key of `WEIGHTS`."""
    also: tuple[str, ...] = ()
    """Other measures of ours whose readers should hear of it."""
    where: str = ""
    note: str = ""
    checked: Literal["run", "read"]

    @property
    def name(self) -> str:
        """Our name, without parameters."""
        return self.spec.partition("(")[0]

    @property
    def exact(self) -> bool:
        """Whether `spec` gives the same number from the same input, weights aside."""
        return self._unconverted and not self.unless

    @property
    def _unconverted(self) -> bool:
        """Whether it is `exact` wherever the relation holds."""
        plain = (self.sign, self.factor, self.offset, self.power) == (1, 1, 0, 1)
        caveats = self.options, self.plus, self.differs, self.required, READS.get(self.reads, "")
        return plain and not any(caveats) and self.weights != "sum"

    @property
    def call(self) -> str:
        """The name there, with its arguments."""
        if "@" in self.arguments:
            return f"{self.foreign}@{self.arguments['@']}"
        if self.notation == "colon" and self.arguments:
            return f"{self.foreign}:{';'.join(f'{k}={v}' for k, v in self.arguments.items())}"
        return call_text(self.foreign, self.arguments)

    @property
    def relation(self) -> str:
        """Its number in terms of ours, such as ``= −2 × brier``."""
        ours = self.spec + ("" if self.power == 1 else "²")
        if self.weights == "sum":
            ours = f"Σw × {ours}"
        if self.divisor:
            ours = f"{ours} / {self.arguments.get(self.divisor, self.divisor)}"
        elif self.factor != 1:
            ours = f"{self.factor:g} × {ours}"
        parts = [
            "≈" if self.differs else "minimises" if self.kind == "objective" else "=",
            ("−" if self.sign < 0 else "") + ours,
            f"{'+−'[self.offset < 0]} {abs(self.offset):g}" if self.offset else "",
            TERMS.get(self.plus, ""),
            f"with {self.options}" if self.options else "",
            _CLASSES[self.classes],
        ]
        return " ".join(filter(None, parts)) + (f", except where {self.unless}" * bool(self.unless))

    @property
    def conversion(self) -> str:
        """The relation in words, where it is more than another name for our number."""
        if self.differs:
            return f"It is close to ours, but no conversion gives its number. {self.differs}"
        steps = [
            "square it" * (self.power != 1),
            "multiply it by the total weight" * (self.weights == "sum"),
            f"divide it by {self.divisor}" if self.divisor else "",
            f"multiply it by {self.factor:g}" * (self.factor != 1 and not self.divisor),
            "change its sign" * (self.sign < 0),
            f"{'add' if self.offset > 0 else 'subtract'} {abs(self.offset):g}" * bool(self.offset),
            _ADDED.get(self.plus, ""),
        ]
        start = "For what it minimises" if self.kind == "objective" else "For its number"
        todo = f"{start}, take ours and {', then '.join(filter(None, steps))}." * any(steps)
        return " ".join(
            filter(None, [todo, READS.get(self.reads, ""), self.note * bool(self.unless)])
        )

    @property
    def remarks(self) -> tuple[str, ...]:
        """All else that a reader must know, in sentences."""
        sentences = [
            self.differs,
            *map(self._parameter_remark, self.parameters),
            READS.get(self.reads, ""),
            WEIGHTS[self.weights],
            self.note,
        ]
        return tuple(filter(None, sentences))

    def _parameter_remark(self, theirs: str) -> str:
        ours, default = self.parameters[theirs], self.defaults.get(theirs)
        if theirs == "@":
            return f"The number after @ is our {ours}."
        if theirs == ours and default is None:
            return f"It needs {theirs}." if theirs in self.required else ""
        said = "" if default is None else f", by default {default!r}"
        return f"Its {theirs} is {'ours' if theirs == ours else 'our ' + ours}{said}."

    def _given(self, positional: tuple[Any, ...], named: Mapping[str, Any]) -> "ForeignName":
        """The relation for these arguments of theirs."""
        arguments = {**dict(zip(self.parameters, positional, strict=False)), **named}
        if len(arguments) < len(positional) + len(named) or arguments.keys() - self.parameters:
            known = f"only {', '.join(self.parameters)}" if self.parameters else "no arguments"
            raise InputError(
                f"The conversion of {self.library}'s {self.foreign} covers {known}. "
                f"With its defaults it {self.relation.replace('=', 'is', 1)}."
            )
        ours, options = split_call(self.spec)[2], self.options
        for theirs, value in arguments.items():
            if options.startswith(option := f"{self.parameters[theirs]}="):
                options = f"{option}{value!r}"
            else:
                ours[self.parameters[theirs]] = self.values.get(str(value), value)
        factor = self.factor
        if self.divisor in arguments:
            divisor = arguments[self.divisor]
            if not (isinstance(divisor, int | float) and 0 < divisor < math.inf):
                raise InputError(f"{self.foreign}: {self.divisor} must be above 0. {self.note}")
            factor = 1 / divisor
        return replace(
            self,
            arguments=arguments,
            spec=call_text(self.name, {key: value for key, value in ours.items() if value != ""}),
            options=options,
            factor=factor,
            required=tuple(theirs for theirs in self.required if theirs not in arguments),
        )

    def to_dict(self) -> dict[str, Any]:
        """The relation as plain data, fit for JSON."""
        facts = "library kind foreign name spec options sign factor offset power plus differs"
        words = "unless exact reads link classes weights checked call relation conversion"
        return {
            **{key: getattr(self, key) for key in f"{facts} {words}".split()},
            "parameters": [
                {"theirs": theirs, "ours": ours, "default": self.defaults.get(theirs)}
                for theirs, ours in self.parameters.items()
            ],
            "remarks": list(self.remarks),
        }

    def __str__(self) -> str:
        return f"{self.library} {self.kind} {self.call} {self.relation}"


def alike(rows: Iterable[ForeignName], brief: bool = False) -> list[list[ForeignName]]:
    """The names of a library that share a relation, and their remarks too unless `brief`."""
    groups: dict[tuple[object, ...], list[ForeignName]] = {}
    for row in rows:
        key = row.library, row.kind, row.relation, () if brief else row.remarks
        groups.setdefault(key, []).append(row)
    return [*groups.values()]


def grouped(rows: Iterable[ForeignName], brief: bool = False) -> list[tuple[str, ForeignName]]:
    """One line for all names that are `alike`, with the first of them."""
    lines = []
    for same in alike(rows, brief):
        first, calls = same[0], ", ".join(row.call for row in same)
        lines.append((f"{first.library} {first.kind} {calls} {first.relation}", first))
    return lines
