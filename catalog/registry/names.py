"""Every measure and loss that has a name: the built-in ones, and those that users add."""

import dataclasses
import re
from functools import cache
from types import ModuleType
from typing import TypeVar

from lossary import losses
from lossary.catalog.measures.builtin import all_measures
from lossary.catalog.measures.measure import Measure
from lossary.catalog.registry.from_loss import from_loss
from lossary.losses.base import Loss
from lossary.losses.errors import InputError, warn

Definition = Measure | type[Loss]
T = TypeVar("T", bound=Measure | Loss | type[Loss])

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_registered: dict[str, Definition] = {}
_plugins_loaded = False


def normal(name: str) -> str:
    """A name without the differences that do not count: letter case, and spaces or hyphens."""
    return name.strip().casefold().replace(" ", "_").replace("-", "_")


def name_of(definition: Definition) -> str:
    return definition.name if isinstance(definition, Measure) else definition.__name__


def register(item: T, *, name: str | None = None) -> T:
    """Make a measure, a loss or a loss class known by name: in specs, lookup and the site.

    It shadows a built-in of the same name. A package does this through an entry point in the
    group `lossary.measures`. The argument is returned, so this also decorates a class.

    >>> import lossary as lo
    >>> _ = lo.register(lo.HuberLoss(5), name="wide_huber")
    >>> lo.score("wide_huber", [0, 0], [2, 4])
    5.0
    """
    _load_plugins()
    _add(item, name)
    return item


def _add(item: object, name: str | None) -> None:
    definition: Definition
    if isinstance(item, type) and issubclass(item, Loss) and name in (None, item.__name__):
        definition = item
    else:
        item = item() if isinstance(item, type) and issubclass(item, Loss) else item
        measure = from_loss(item) if isinstance(item, Loss) else item
        if not isinstance(measure, Measure):
            raise InputError(
                f"register takes a measure, a loss or a loss class, not {item!r}. "
                "Wrap a function in lossary.measure first."
            )
        definition = measure
        if name not in (None, measure.name):
            about = dataclasses.replace(measure.about, aliases=(), chinese="", example="")
            definition = dataclasses.replace(measure, name=name, _key=name, about=about)
    if not _NAME.fullmatch(name_of(definition)):
        raise InputError(
            f"{name_of(definition)!r} cannot be a measure's name. "
            "Pass name= with ASCII letters, digits and underscores."
        )
    _registered[normal(name_of(definition))] = definition


def _load_plugins() -> None:
    global _plugins_loaded
    if _plugins_loaded:
        return
    _plugins_loaded = True  # already, since a plugin may call `register` as it is imported
    from importlib.metadata import entry_points

    for point in entry_points(group="lossary.measures"):
        try:
            loaded = point.load()
            if not isinstance(loaded, ModuleType):
                _add(loaded, point.name)
        except Exception as error:
            warn(f"The measure {point.name!r} from {point.value} could not be loaded: {error}")


@cache
def _builtin() -> list[Definition]:
    classes = dict.fromkeys(getattr(losses, name) for name in vars(losses)["__all__"])
    bases = (losses.Loss, losses.DistanceLoss, losses.MarginLoss)
    own = [each for each in classes if isinstance(each, type) and issubclass(each, Loss)]
    measures = [each for name, each in all_measures().items() if name == each.name]
    return [*measures, *(each for each in own if each not in bases)]


def index_of(definitions: list[Definition]) -> dict[str, Definition]:
    """The definitions by each of their names. Two may not share one."""
    index: dict[str, Definition] = {}
    for each in definitions:
        for name in (name_of(each), *each.about.aliases):
            if (other := index.setdefault(normal(name), each)) is not each:
                raise InputError(f"{name!r} names both {name_of(other)} and {name_of(each)}.")
    return index


@cache
def _builtin_index() -> dict[str, Definition]:
    return index_of(_builtin())


def builtin(name: str) -> Definition:
    """A built-in by its name, whatever a user has registered over it."""
    return _builtin_index()[normal(name)]


def find(name: str) -> Definition | None:
    """What one of our own names or aliases stands for, in any letter case."""
    _load_plugins()
    key = normal(name)
    if key in _registered:
        return _registered[key]
    for each in reversed(_registered.values()):
        if key in map(normal, each.about.aliases):
            return each
    return _builtin_index().get(key)


def definitions() -> list[Definition]:
    """Everything that has a name, once each, the built-in ones first."""
    _load_plugins()
    unshadowed = [each for each in _builtin() if normal(name_of(each)) not in _registered]
    return [*unshadowed, *_registered.values()]
