"""Scoring rows that arrive in batches."""

import os
import threading
from typing import Any, Generic, Self, TypeVar, Unpack, cast, overload
from weakref import WeakKeyDictionary

import numpy as np

from lossary.catalog.kinds.keywords import ScalarOptions, ScoreOptions
from lossary.catalog.kinds.options import split_options
from lossary.catalog.registry.specs import MeasureLike, is_several, resolve_all
from lossary.catalog.score import Measures
from lossary.catalog.scoring.columns import GROUPINGS, Columns
from lossary.catalog.scoring.stream import Stream
from lossary.losses.errors import InputError
from lossary.losses.stored import public

T = TypeVar("T")

# The locks are kept apart, so that pickles and copies have none, and a forked child has new ones.
_LOCKS: "WeakKeyDictionary[Accumulator[Any], threading.Lock]" = WeakKeyDictionary()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_LOCKS.clear)


@public
class Accumulator(Generic[T]):
    """What `score` would give on all the batches so far. It takes the options of `score`.

    It can be pickled, and accumulators merge in any order. A class may first occur in any batch.
    A batch that raises leaves it as it was. Threads may share one.

    >>> first, second = Accumulator(["mae"]), Accumulator(["mae"])
    >>> _ = first.update([0, 0], [2, 1], weights=[1, 5])
    >>> _ = second.update([0], [6], weights=[2])
    >>> first.merge(second).result()
    {'mae': 2.375}
    """

    @overload
    def __init__(
        self: "Accumulator[float]", measure: MeasureLike, **options: Unpack[ScalarOptions]
    ) -> None: ...
    @overload
    def __init__(
        self: "Accumulator[dict[str, float]]", measure: Measures, **options: Unpack[ScalarOptions]
    ) -> None: ...
    @overload
    def __init__(
        self: "Accumulator[Any]", measure: Measures, **options: Unpack[ScoreOptions]
    ) -> None: ...
    def __init__(self, measure: Measures, **options: Unpack[ScoreOptions]) -> None:
        if "weights" in options:
            raise InputError("Weights come with each batch: update(y_true, y_pred, weights=w).")
        if column := next((name for name in GROUPINGS if name in options), None):
            raise InputError(f"{column} comes with each batch: update(y_true, y_pred, {column}=g).")
        chosen, parameters = split_options(options)
        if hasattr(chosen.class_weights, "items"):
            chosen = chosen._replace(class_weights=dict(chosen.class_weights.items()))
        if np.ndim(chosen.classes) == 1:
            chosen = chosen._replace(classes=list(chosen.classes))
        self._stream = Stream(resolve_all(measure, parameters, chosen), chosen)
        self._several = is_several(measure)

    @property
    def _lock(self) -> threading.Lock:
        return _LOCKS.setdefault(self, threading.Lock())

    def update(
        self,
        y_true: Any,
        y_pred: Any,
        *,
        weights: Any = None,
        query: Any = None,
        sensitive: Any = None,
    ) -> Self:
        """Add a batch. Without `weights`, each of its rows weighs 1."""
        batch = Columns(y_true, y_pred, weights, query=query, sensitive=sensitive)
        with self._lock:
            self._stream.update(batch, copy=True)
        return self

    def reset(self) -> Self:
        """Forget all batches and their classes, as at the start of an epoch."""
        with self._lock:
            self._stream = Stream(self._stream.measures, self._stream.options)
        return self

    def merge(self, other: "Accumulator[Any]") -> Self:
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
        with other._lock:  # one lock at a time, so that two threads can merge both ways
            theirs = Stream(theirs.measures, theirs.options).absorb(other._stream)
        with self._lock:
            self._stream.absorb(theirs)
        return self

    def result(self) -> T:
        """The value, or for a list of measures a mapping. More batches may follow."""
        with self._lock:
            results = self._stream.tally().results(self._stream.options)
        return cast(T, results if self._several else next(iter(results.values())))

    def __repr__(self) -> str:
        return f"Accumulator({list(self._stream.measures)})"
