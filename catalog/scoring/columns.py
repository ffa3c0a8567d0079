"""The columns of one call, or their names in a table."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

GROUPINGS = ("query", "sensitive")
"""The keywords that give some measures a column of groups to work within."""
LABELLING = ("by", "clusters", "strata", *GROUPINGS)
"""The roles whose columns only tell rows apart."""
ROLES = ("y_true", "y_pred", "weights", *LABELLING)


class Columns(NamedTuple):
    y_true: Any
    y_pred: Any
    weights: Any = None
    by: Any = None
    clusters: Any = None
    where: Callable[[int], str] | None = None
    """How errors name a row, if not by its position."""
    strata: Any = None
    against: tuple[Any, ...] = ()
    """Other predictions of the same truth."""
    query: Any = None
    sensitive: Any = None

    def given(self) -> dict[str, Any]:
        """The columns by their roles. `of` is the inverse."""
        found = {role: each for role in ROLES if (each := getattr(self, role)) is not None}
        return found | {f"y_pred_{at}": each for at, each in enumerate(self.against, 2)}

    @classmethod
    def of(cls, given: Mapping[str, Any], where: Callable[[int], str] | None = None) -> "Columns":
        against = tuple(each for role, each in given.items() if role not in ROLES)
        return cls(**{role: given.get(role) for role in ROLES}, against=against, where=where)

    def each_prediction(self) -> list["Columns"]:
        """These columns with `y_pred`, and then with each of `against` in its place."""
        return [self._replace(y_pred=each, against=()) for each in (self.y_pred, *self.against)]

    def names(self) -> Iterator[str]:
        """The column names among the roles."""
        for each in self.given().values():
            yield from (named(each) or {}).values()

    def picked(self, table: Any) -> "Columns":
        """With each name replaced by that column of `table`. Other values stay."""
        columns = self.given()
        for role, each in columns.items():
            if isinstance(each, str) and role != "by":
                columns[role] = table[each]
            elif names := named(each):
                columns[role] = {key: table[name] for key, name in names.items()}
        return self.of(columns, self.where)


def named(role: Any) -> dict[Any, str] | None:
    """For a name, a list of names, or a mapping from classes to names: each key's column."""
    if isinstance(role, str):
        return {role: role}
    if isinstance(role, list | tuple | Mapping):
        names = role.values() if isinstance(role, Mapping) else role
        if role and all(isinstance(name, str) for name in names):
            return dict(zip(role, names, strict=True))
    return None


def split_groupings(
    columns: Columns, keywords: Mapping[str, Any]
) -> tuple[Columns, Mapping[str, Any]]:
    """`columns` with those that `keywords` give, and the other keywords."""
    if not (given := {name: keywords[name] for name in GROUPINGS if name in keywords}):
        return columns, keywords
    return columns._replace(**given), {k: v for k, v in keywords.items() if k not in given}
