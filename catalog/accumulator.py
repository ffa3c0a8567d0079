"""Scoring rows that arrive in batches."""

from typing import Any, Self

import numpy as np

from lossary.catalog.kinds.options import split_options
from lossary.catalog.registry.specs import is_several, resolve_all
from lossary.catalog.score import Measures
from lossary.catalog.scoring.columns import Columns
from lossary.catalog.scoring.stream import Stream
from lossary.losses.errors import InputError
from lossary.losses.stored import public


@public
class Accumulator:
    """What `score` would give on all the batches so far. It takes the options of `score`.

    It can be pickled, and accumulators merge in any order. A class may first occur in any batch.
    A batch that raises leaves it as it was.

    >>> first, second = Accumulator(["mae"]), Accumulator(["mae"])
    >>> _ = first.update([0, 0], [2, 1], weights=[1, 5])
    >>> _ = second.update([0], [6], weights=[2])
    >>> first.merge(second).result()
    {'mae': 2.375}
    """

    def __init__(self, measure: Measures, **options: Any) -> None:
        if "weights" in options:
            raise InputError("Weights come with each batch: update(y_true, y_pred, weights=w).")
        chosen, parameters = split_options(options)
        if hasattr(chosen.class_weights, "items"):
            chosen = chosen._replace(class_weights=dict(chosen.class_weights.items()))
        if np.ndim(chosen.classes) == 1:
            chosen = chosen._replace(classes=list(chosen.classes))
        self._stream = Stream(resolve_all(measure, parameters, chosen), chosen)
        self._several = is_several(measure)

    def update(self, y_true: Any, y_pred: Any, *, weights: Any = None) -> Self:
        """Add a batch. Without `weights`, each of its rows weighs 1."""
        self._stream.update(Columns(y_true, y_pred, weights), copy=True)
        return self

    def merge(self, other: "Accumulator") -> Self:
        """Add the batches of another accumulator, which stays as it is."""
        if not isinstance(other, Accumulator):
            raise InputError(f"merge takes another Accumulator, not {type(other).__name__}.")
        own, theirs = self._stream, other._stream
        if list(own.measures.items()) != list(theirs.measures.items()):
            shown = (", ".join(map(repr, each.measures.values())) for each in (own, theirs))
            raise InputError(f"These accumulators differ in measures: {' against '.join(shown)}.")
        for name, a, b in zip(own.options._fields, own.options, theirs.options, strict=True):
            if a != b and (a == a or b == b):
                raise InputError(f"These accumulators differ in {name}: {a!r} against {b!r}.")
        own.absorb(theirs)
        return self

    def result(self) -> Any:
        """The value, or for a list of measures a mapping. More batches may follow."""
        results = self._stream.tally().results(self._stream.options)
        return results if self._several else next(iter(results.values()))

    def __repr__(self) -> str:
        return f"Accumulator({list(self._stream.measures)})"
