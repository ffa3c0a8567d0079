"""What an evaluation holds. The other modules here work out their answers from it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.labels import Labels
from lossary.adapters.models.estimators import model_name
from lossary.catalog.scoring.tally import Outcome
from lossary.evaluation.folds import combine, out_of_fold
from lossary.evaluation.folds.fold_scorer import FoldScorer
from lossary.evaluation.folds.run import FoldResult
from lossary.evaluation.folds.setup import Setup


class Provenance(NamedTuple):
    """Where the predictions came from."""

    model_name: str
    resampling: str
    """Empty for predictions that were given, and so have no folds or training rows."""
    weighting: str
    """Where the weights went, as a sentence."""
    row_count: int
    groups: Labels | None = None
    notes: tuple[str, ...] = ()
    """Sentences for the foot of the table."""
    strata: Labels | None = None
    """Those of the sample, for the intervals of given predictions."""
    saved_pooled: Mapping[str, Outcome] | None = None
    """The saved pooled values of measures whose code was not saved."""


def provenance_of(model: Any, setup: Setup, results: Sequence[FoldResult]) -> Provenance:
    return Provenance(
        model_name(model),
        setup.resampling,
        setup.weighting,
        len(setup.sample.rows),
        setup.sample.groups,
        results[0].notes,
    )


class ScoredFolds:
    """A model's predictions for its test folds, and each measure's values on them."""

    _model_name: str
    _resampling: str
    _weighting: str
    _row_count: int
    _groups: Labels | None
    _notes: tuple[str, ...] = ()
    _strata: Labels | None = None
    _saved_pooled: Mapping[str, Outcome] | None = None

    def __init__(
        self, fold_scorer: FoldScorer, results: Sequence[FoldResult], provenance: Provenance
    ) -> None:
        self._fold_scorer, self._results = fold_scorer, list(results)
        for name, value in provenance._asdict().items():
            setattr(self, f"_{name}", value)
        self.measurement: dict[str, Any] = {
            key: combine.measurement(key, each, results)
            for key, each in fold_scorer.measures.items()
        }
        self.per_fold: dict[str, list[Any]] = {
            key: [each.outcomes[key].value for each in results] for key in fold_scorer.measures
        }
        self.operation: dict[str, str] = {
            key: fold_scorer.responses[key].operation for key in fold_scorer.measures
        }

    @property
    def _provenance(self) -> Provenance:
        return Provenance(*(getattr(self, f"_{name}") for name in Provenance._fields))

    @property
    def _repeats(self) -> int:
        return self._results[-1].fold.repeat + 1

    @cached_property
    def _pooled(self) -> dict[str, Outcome]:
        saved, keys = self._saved_pooled or {}, self.measurement
        scorer = out_of_fold.only(self._fold_scorer, [key for key in keys if key not in saved])
        found = {**out_of_fold.pooled(scorer, self._results), **saved}
        return {key: found[key] for key in keys}

    def _add_notes(self, notes: Sequence[str]) -> None:
        self._notes = (*self._notes, *notes)

    def _cells(self, keys: Sequence[str] | None = None) -> Iterator[tuple[str, Any]]:
        """Each key with None, or with each class or target where the measure has a value for it."""
        for key in keys or self.measurement:
            value = self.measurement[key]
            if value != value:  # where no fold has a value, the pooled rows may still name them
                value = self._pooled[key].value
            yield from ((key, label) for label in (value if isinstance(value, Mapping) else [None]))

    def _fold_values(self, key: str, label: Any) -> list[float]:
        return [combine.part_of(each, label) for each in self.per_fold[key]]

    def _value(self, key: str, label: Any) -> float:
        return combine.part_of(self.measurement[key], label)  # type: ignore[no-any-return]

    def _tested_rows(self) -> Array:
        return np.flatnonzero(np.bincount(out_of_fold.joined_rows(self._results)))

    def _used_rows(self) -> Array:
        """The rows that some fold tests or trains on."""
        used = np.zeros(self._fold_scorer.target.size, bool)
        for pool in {id(each.fold.pool): each.fold.pool for each in self._results}.values():
            used[pool] = True
        used[self._tested_rows()] = True
        return np.flatnonzero(used)

    def _label_column(self, key: str) -> str:
        return self._fold_scorer.measures[key]._part
