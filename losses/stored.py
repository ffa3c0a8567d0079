"""How public objects are pickled: as `lossary.<name>`, a version number and plain state.

No path of a private module is stored, so modules can move. The names of records, and the
attributes of both records and public classes, are part of the format.
"""

from collections.abc import Callable
from enum import Enum
from typing import Any, TypeVar

_T = TypeVar("_T")

VERSION = 1
_TAG = "__record__"
_records: dict[str, Any] = {}


def public(cls: type[_T]) -> type[_T]:
    """Mark a class that `lossary` exports. `defined_in` still finds its module."""
    own: Any = cls
    own._defined_in, own.__module__ = cls.__module__, "lossary"
    if not (issubclass(cls, BaseException) or hasattr(cls, "_versioned")):
        get_state, set_state = own.__getstate__, getattr(cls, "__setstate__", _set_attributes)
        own.__getstate__ = lambda self: (VERSION, pack(get_state(self)))
        own.__setstate__ = lambda self, state: set_state(self, _unversioned(state))
        own._versioned = True
    return cls


def record(item: _T) -> _T:
    """Mark a private class or function that a public object holds, to be stored by name alone.

    Importing the holder's class must import it too.
    """
    name = item.__name__  # type: ignore[attr-defined]
    assert _records.setdefault(name, item).__module__ == item.__module__, f"Two records: {name}"
    return item


def defined_in(item: Any) -> str:
    """The name of the module that has the source of a class or function."""
    return getattr(item, "__dict__", {}).get("_defined_in") or item.__module__  # type: ignore[no-any-return]


def pack(state: Any) -> Any:
    """`state` with each record in its lists, tuples and dictionaries as a tagged dictionary."""

    def convert(value: Any, walk: Callable[[Any], Any]) -> Any:
        if _is_record(value):
            return {_TAG: value.__name__}
        if not _is_record(type(value)):
            return _with_items(value, walk)
        if isinstance(value, Enum):
            return {_TAG: type(value).__name__, "member": value.name}
        new = value.__getnewargs__() if hasattr(value, "__getnewargs__") else ()
        return {_TAG: type(value).__name__, "new": walk(new), "state": walk(value.__getstate__())}

    return _walk(state, convert)


def unpack(state: Any) -> Any:
    """The inverse of `pack`."""

    def convert(value: Any, walk: Callable[[Any], Any]) -> Any:
        if type(value) is not dict or _TAG not in value:
            return _with_items(value, walk)
        item = _records[value[_TAG]]
        if "new" not in value:
            return item[value["member"]] if "member" in value else item
        made = item.__new__(item, *walk(value["new"]))
        getattr(item, "__setstate__", _set_attributes)(made, walk(value["state"]))
        return made

    return _walk(state, convert)


def check_version(version: int) -> None:
    if version > VERSION:
        raise ValueError(
            f"This object was pickled in format {version}, and this lossary reads formats up to "
            f"{VERSION}. Upgrade lossary."
        )


def _unversioned(state: Any) -> Any:
    if isinstance(state, dict):
        return state
    check_version(state[0])
    return unpack(state[1])


def _is_record(item: Any) -> bool:
    return callable(item) and _records.get(getattr(item, "__name__", "")) is item


def _walk(state: Any, convert: Callable[[Any, Callable[[Any], Any]], Any]) -> Any:
    """Convert each object once, so that what was shared stays shared."""
    done: dict[int, tuple[Any, Any]] = {}

    def walk(value: Any) -> Any:
        if type(value) in (float, int, str):
            return value
        if id(value) not in done:
            done[id(value)] = value, value  # a container that holds itself
            done[id(value)] = value, convert(value, walk)
        return done[id(value)][1]

    return walk(state)


def _with_items(value: Any, walk: Callable[[Any], Any]) -> Any:
    if type(value) is dict:
        return {key: walk(each) for key, each in value.items()}
    return type(value)(map(walk, value)) if type(value) in (list, tuple) else value


def _set_attributes(item: object, state: Any) -> None:
    """Set the state that `object.__getstate__` gives: attributes, or a pair of them and slots."""
    for attributes in state if isinstance(state, tuple) else [state]:
        for name, value in (attributes or {}).items():
            object.__setattr__(item, name, value)
