"""The columns of one call, or their names in a table."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

ROLES = ("y_true", "y_pred", "weights", "by", "clusters")


class Columns(NamedTuple):
    y_true: Any
    y_pred: Any
    weights: Any = None
    by: Any = None
    clusters: Any = None
    where: Callable[[int], str] | None = None
    """How errors name a row, if not by its position."""

    def given(self) -> dict[str, Any]:
        return {role: each for role in ROLES if (each := getattr(self, role)) is not None}

    def names(self) -> Iterator[str]:
        """The column names among the roles."""
        for each in self.given().values():
            yield from (named(each) or {}).values()

    def picked(self, table: Any) -> "Columns":
        """With each name replaced by that column of `table`. Other values stay."""
        columns = {}
        for role, each in self.given().items():
            if isinstance(each, str) and role != "by":
                columns[role] = table[each]
            elif names := named(each):
                columns[role] = {key: table[name] for key, name in names.items()}
        return self._replace(**columns)


def named(role: Any) -> dict[Any, str] | None:
    """For a name, a list of names, or a mapping from classes to names: each key's column."""
    if isinstance(role, str):
        return {role: role}
    if isinstance(role, list | tuple | Mapping):
        names = role.values() if isinstance(role, Mapping) else role
        if role and all(isinstance(name, str) for name in names):
            return dict(zip(role, names, strict=True))
    return None
