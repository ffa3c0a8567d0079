"""The reference entry of a measure or loss, derived from its definition."""

import dataclasses
import inspect
from collections.abc import Mapping
from functools import cache
from typing import Any, Literal

from lossary.adapters.display.strict_json import strict
from lossary.catalog.kinds.base import Kind, all_kinds, kind_named
from lossary.catalog.lookup.entry_text import entry_html, entry_text
from lossary.catalog.lookup.loss_forms import form_of
from lossary.catalog.lookup.traits import measured_traits, range_at, varying_traits
from lossary.catalog.measures.measure import REQUIRED, Aggregation, Direction, Measure
from lossary.catalog.registry.elsewhere.foreign import ForeignName
from lossary.catalog.registry.elsewhere.table import TWINS, foreign_names, spelled
from lossary.catalog.registry.from_loss import from_loss
from lossary.catalog.registry.names import (
    Definition,
    _builtin,
    _builtin_index,
    builtin,
    find,
    name_of,
    normal,
)
from lossary.catalog.registry.specs import example_of
from lossary.losses.base import Loss
from lossary.losses.errors import InputError
from lossary.losses.facts import About
from lossary.losses.stored import public
from lossary.losses.traits import Traits


@public
@dataclasses.dataclass(frozen=True, kw_only=True, repr=False)
class Entry(About):
    """All that is known of one measure or loss. `info` and `measures` make these.

    >>> import lossary as lo
    >>> entry = lo.info("huber")
    >>> entry.name, entry.parameters, entry.traits.convex
    ('HuberLoss', {'delta': 1}, True)
    """

    name: str
    spec: str
    """The name with the parameters that `traits` and `loss` hold for."""
    kind: Literal["measure", "loss"]
    task: str | None
    prediction: str | None
    """What `score` reads as `y_pred`, unless told otherwise."""
    direction: Direction | None
    aggregation: Aggregation
    per_observation: bool
    parameters: Mapping[str, Any] = dataclasses.field(hash=False)
    """Each parameter with its default; None for those in `required`."""
    required: tuple[str, ...]
    traits: Traits
    loss: Loss | None
    """The loss that it is the mean of, if there is one."""
    elsewhere: tuple[ForeignName, ...]
    """Its names in other libraries."""
    namesakes: tuple[ForeignName, ...]
    """Where another library uses one of its names for a different measure."""
    varying: tuple[str, ...] = ()
    """The traits that hold for some values of its parameters, and not for others."""

    def to_dict(self) -> dict[str, Any]:
        """The entry as plain data, fit for strict JSON: an infinite end of the range is None."""
        facts = {
            "name": self.name,
            **vars(self),
            "traits": vars(self.traits),
            "varying": self.varying,
            "elsewhere": [row.to_dict() for row in self.elsewhere],
            "namesakes": [row.to_dict() for row in self.namesakes],
        }
        return {key: strict(value) for key, value in facts.items() if key != "loss"}

    def __repr__(self) -> str:
        return entry_text(self)

    def _repr_html_(self) -> str:
        return entry_html(self)


def entry_of(definition: Definition, measure: Measure | None = None) -> Entry:
    """The entry of a definition; `measure` is the same with the parameters that were asked for."""
    if measure is None and is_built_in(definition):
        return _built_in_entry(name_of(definition))
    return _entry(definition, measure)


@cache
def _built_in_entry(name: str) -> Entry:
    return _entry(builtin(name), None)


def _entry(definition: Definition, measure: Measure | None) -> Entry:
    name, about = name_of(definition), definition.about
    defaults = _defaults(definition)
    required = tuple(key for key, value in defaults.items() if value is REQUIRED)
    try:
        measure = measure or example_of(definition)
    except InputError:
        # What cannot be made, for want of arguments or of a working example, still has its facts.
        measure = definition if isinstance(definition, Measure) else _unmade(definition)
    # Other libraries' names lead to a built-in only, never to a user's measure of that name.
    built_in = is_built_in(definition)
    loss = measure.loss or (_twin(name) if built_in else None)
    traits, varying = Traits(), varying_traits(loss) if loss else ()
    # A user's function is not run just because somebody searches.
    if (
        built_in
        and not loss
        and measure.has_per_observation
        and REQUIRED not in [*measure.params.values()]
    ):
        traits, varying = measured_traits(measure), varying_traits(example_of(definition))
    in_a_form = bool(measure.loss and measure._given)  # as with multiclass=
    about = measure.about if in_a_form else about
    facts = {field.name: getattr(about, field.name) for field in dataclasses.fields(About)}
    if built_in and measure.loss and not in_a_form and measure.loss != example_of(definition).loss:
        facts["range"] = range_at(measure.loss)
        facts["best"] = about.best if facts["range"][0] == about.range[0] else None
    return Entry(
        **facts,
        name=name,
        spec=repr(measure),
        kind="loss" if measure.loss or isinstance(definition, type) else "measure",
        task=measure.task,
        prediction=measure.prediction,
        direction=measure.direction,
        aggregation=measure.aggregation,
        per_observation=measure.has_per_observation,
        parameters={key: None if key in required else value for key, value in defaults.items()},
        required=required,
        traits=loss.traits if loss else traits,
        varying=varying,
        loss=loss,
        elsewhere=foreign_names(name) if built_in else (),
        namesakes=_namesakes(name, about.aliases) if built_in else (),
    )


def predictions(entry: Entry) -> list[str]:
    """The kinds of prediction that it reads, the default first."""
    definition = find(entry.name)
    others = definition._also_reads if isinstance(definition, Measure) else ()
    others = form_of(entry.loss).also_reads if entry.loss else others
    return [*filter(None, [entry.prediction]), *others]


def listed_under(entry: Entry) -> list[str]:
    """Its `predictions`, and the kinds that can stand for its own, as logits do for scores."""
    own = kind_named(entry.prediction)
    others = [each for each in _stand_ins() if entry.prediction and each.read_by(own, False)]
    return [*dict.fromkeys([*predictions(entry), *(each.name for each in others if each.name)])]


@cache
def _stand_ins() -> list[Kind]:
    """The kinds that have no measure of their own."""
    own = {each.prediction for each in _builtin() if isinstance(each, Measure)}
    return [kind for kind in all_kinds() if kind.name not in own]


def is_built_in(definition: Definition) -> bool:
    return _builtin_index().get(normal(name_of(definition))) is definition


def _namesakes(name: str, aliases: tuple[str, ...]) -> tuple[ForeignName, ...]:
    rows = dict.fromkeys(row for each in (name, *aliases) for row in spelled(normal(each)))
    own = foreign_names(name)
    return tuple(row for row in rows if row not in own)


def _defaults(definition: Definition) -> Mapping[str, Any]:
    if isinstance(definition, Measure):
        return definition.params
    arguments = [*inspect.signature(definition.__init__).parameters.values()][1:]
    return {
        each.name: REQUIRED if each.default is each.empty else each.default
        for each in arguments
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    }


def _unmade(loss: type[Loss]) -> Measure:
    stand_in = type(loss.__name__, (Loss,), {"reads": loss.reads})()
    return dataclasses.replace(from_loss(stand_in), loss=None)


def _twin(name: str) -> Loss | None:
    for loss, measure in TWINS.items():
        if measure == name and isinstance(definition := builtin(loss), type):
            return definition()
    return None
