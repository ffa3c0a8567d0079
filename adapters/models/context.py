"""What a fit may need beside X and y, and its share for some of the rows."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import Classes
from lossary.adapters.columns.indexes import check_indexes
from lossary.adapters.models.features import features, row_count, take_rows
from lossary.losses.errors import InputError, Option, warn

_OFFSETS = ("init_score", "base_margin", "baseline")


class FitParams(NamedTuple):
    """Further arguments of the model's `fit`. Those named in `per_row` are cut with the rows."""

    values: dict[str, Any]
    per_row: frozenset[str]

    @classmethod
    def of(cls, given: Mapping[str, Any], X: Any) -> "FitParams":
        """As in scikit-learn, an argument is per row if it has as many entries as X has rows."""
        size = row_count(features(X))
        per_row = {name: features(each) for name, each in given.items() if _length(each) == size}
        return cls({**given, **per_row}, frozenset(per_row))

    def take(self, rows: Array) -> "FitParams":
        cut = {name: take_rows(self.values[name], rows) for name in self.per_row}
        return self._replace(values=self.values | cut)

    def renamed(self, sources: Mapping[str, str]) -> "FitParams":
        """Those that `sources` has as values, each under its key."""
        known = {name: source for name, source in sources.items() if source in self.values}
        per_row = frozenset(name for name, source in known.items() if source in self.per_row)
        return FitParams({name: self.values[source] for name, source in known.items()}, per_row)


class Context(NamedTuple):
    """The arguments of `evaluate` that reach a fit, and the models nested in the one fitted."""

    weights: Array | None = None
    """The weights that score, before `class_weights`."""
    fit_weights: Array | None = None
    groups: Any = None
    class_weights: Any = None
    positive: Any = None
    classes: Classes | None = None
    fit_params: FitParams | None = None
    columns: Mapping[str, Any] | None = None
    """Further arguments of `evaluate` with an entry for each row, which inner folds need too."""

    def take(self, rows: Array) -> "Context":
        return self._replace(
            weights=take_rows(self.weights, rows),
            fit_weights=take_rows(self.fit_weights, rows),
            groups=take_rows(self.groups, rows),
            fit_params=self.fit_params and self.fit_params.take(rows),
            columns=take_rows(self.columns, rows),
        )

    @property
    def params(self) -> dict[str, Any]:
        return {} if self.fit_params is None else self.fit_params.values

    @property
    def query(self) -> Any:
        return (self.columns or {}).get("query")

    @property
    def by_row(self) -> list[str]:
        """The names of all that has an entry for each row."""
        own = [n for n in ("weights", "fit_weights", "groups") if getattr(self, n) is not None]
        return [
            *own,
            *sorted(self.fit_params.per_row if self.fit_params else ()),
            *(self.columns or ()),
        ]

    def keywords(self) -> dict[str, Any]:
        """For a model's `_fit_with_context`, without `fit_params` or `columns` if it has none."""
        optional = ("fit_params", "columns")
        return {k: each for k, each in self._asdict().items() if k not in optional or each}


def read_fit_params(given: Any, fit_weights: Any, X: Any, y: Any) -> tuple[FitParams | None, Any]:
    """A caller's `fit_params=` and `fit_weights=`, for which its `sample_weight` may stand."""
    if given is None:
        return None, fit_weights
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
        raise InputError(
            Option("fit_params"),
            f" must map arguments of fit to values, not be a {type(given).__name__}.",
        )
    params = dict(given)
    check_indexes(X=X, y=y, fit_params=params)
    if (sample_weight := params.pop("sample_weight", None)) is not None:
        if fit_weights is not None and fit_weights is not False:
            raise InputError(
                "Pass either ",
                Option("fit_weights"),
                " or sample_weight in ",
                Option("fit_params"),
                ".",
            )
        fit_weights = sample_weight
    return FitParams.of(params, X) if params else None, fit_weights


def warn_of_offsets(context: Context) -> None:
    for name in context.params:
        if name.rpartition("__")[2] in _OFFSETS:
            warn(
                f"{name} offsets the model in training, but its test predictions leave "
                "the offset out. For an exposure, model the rate with the exposure as its weight."
            )


def _length(value: Any) -> int | None:
    if len(getattr(value, "shape", ())):
        return int(value.shape[0])
    listed = isinstance(value, Sequence) or hasattr(value, "to_numpy")
    return len(value) if listed and not isinstance(value, str | bytes) else None
