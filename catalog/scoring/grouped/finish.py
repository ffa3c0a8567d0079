"""The values of each measure in all the groups, as columns."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from lossary.adapters.columns.arrays import Array
from lossary.adapters.columns.classes import UNSEEN
from lossary.catalog.kinds.options import Options
from lossary.catalog.measures.define import PerClass, filled, mean_over_classes
from lossary.catalog.measures.measure import Measure
from lossary.catalog.scoring.grouped.base import Grouped
from lossary.catalog.scoring.grouped.tallies import GroupTallies
from lossary.catalog.scoring.tally import (
    Outcome,
    TargetTally,
    warn_of_skipped,
)
from lossary.catalog.summaries.sorting import rising, run_starts
from lossary.losses.facts import Floats

_ABSENT = "is undefined because no row of the group has it"


class Column(NamedTuple):
    """One number of a result, in each group."""

    values: list[float]
    reasons: list[tuple[Sequence[int], str]]
    """Some groups whose value is not finite, and why."""


class _Part(NamedTuple):
    """A vectorised measure's values in some groups, by their class or target or else None."""

    values: dict[Any, Floats]
    doubtful: Array
    """Whether some number is not finite, or was not before `undefined=` was applied."""
    patterns: Array | None
    of_classes: bool = False
    """Whether the values are right even where doubtful, and only reasons are still to find."""


def columns_of(tallies: GroupTallies, options: Options) -> dict[tuple[str, Any], Column]:
    """By the measure's key, and the class or target or None. What is skipped is reported."""
    count, measures = len(tallies), tallies.whole.measures
    parts = {key: _at_once(tallies, key, options) for key in measures}
    singly = [key for key, part in parts.items() if part is None]
    each_group = [tallies.at(at, singly).outcomes(options) for at in range(count * bool(singly))]
    columns, skipped = {}, []
    for key, part in parts.items():
        if part is None:
            found = [([at], outcomes[key]) for at, outcomes in enumerate(each_group)]
        else:
            alike = _alike(part, tallies.weights == 0)
            found = [(own, tallies.at(own[0], [key]).outcomes(options)[key]) for own in alike]
        for label, column in _gathered(part, found, tallies.weights).items():
            columns[key, label] = column
        skipped += [
            {key: each._replace(skipped=left._replace(number=left.number * len(own)))}
            for own, each in found
            if (left := each.skipped)
        ]
    warn_of_skipped(skipped, "the groups" * (count > 1))
    return columns


def _gathered(
    part: _Part | None, found: Sequence[tuple[list[int], Outcome]], weights: Floats
) -> dict[Any, Column]:
    """The vectorised values, with the outcomes `found` for some groups in their places."""
    if part is not None:
        columns = {label: Column(own.tolist(), []) for label, own in part.values.items()}
    else:
        labels = [x for _, each in found if isinstance(each.value, Mapping) for x in each.value]
        columns = {
            x: Column([math.nan] * len(weights), []) for x in dict.fromkeys(labels or [None])
        }
    for groups, (value, reason, *_) in found:
        settled = part is not None and part.of_classes and weights[groups[0]] > 0
        for label, column in columns.items():
            number = value.get(label) if isinstance(value, Mapping) else value
            if number is None:
                column.reasons.append((groups, _ABSENT))
                continue
            if reason and not math.isfinite(number):
                column.reasons.append((groups, reason))
            for group in () if settled else groups:
                column.values[group] = number
    return columns


def _alike(part: _Part, weightless: Array) -> Iterator[list[int]]:
    """The groups that need a closer look, in sets of which one stands for all."""
    if weightless.any():
        yield np.flatnonzero(weightless).tolist()
    groups = np.flatnonzero(part.doubtful & ~weightless)
    if part.patterns is None or not len(groups):
        yield from ([each] for each in groups.tolist())
        return
    flags = np.ascontiguousarray(np.packbits(part.patterns[:, groups], axis=0).T)
    order, kinds = rising(
        np.unique(flags.view(f"V{flags.shape[1]}"), return_inverse=True)[1].ravel()
    )
    yield from (each.tolist() for each in np.split(groups[order], run_starts(kinds)[1:]))


def _at_once(tallies: GroupTallies, key: str, options: Options) -> _Part | None:
    """None unless the measure can be finished for many groups in one go."""
    measure, count = tallies.whole.measures[key], len(tallies)
    pieces = [piece for piece in tallies.whole.pieces if key in piece.keys]
    summaries = [each for piece in pieces for each in piece.summaries[key]]
    size = min(each.at_once(count) if isinstance(each, Grouped) else 0 for each in summaries)
    if not (size and _is_vectorised(measure, pieces[0])):
        return None
    tallies.at(int(tallies.weights.argmax()), [key]).outcomes(options)  # for its errors
    parts = []
    for start in range(0, count, size):
        groups = slice(start, min(start + size, count))
        with np.errstate(all="ignore"):
            own = {each.target: _finished(measure, key, each, groups, options) for each in pieces}
            parts.append(own[None] if None in own else _over_targets(own, options))
    first, patterns = parts[0], [each.patterns for each in parts if each.patterns is not None]
    return first._replace(
        values={x: np.concatenate([each.values[x] for each in parts]) for x in first.values},
        doubtful=np.concatenate([each.doubtful for each in parts]),
        patterns=np.hstack(patterns) if patterns else None,
    )


def _is_vectorised(measure: Measure, piece: TargetTally) -> bool:
    classes, rule = piece.reading.classes, measure._vectorised
    return rule(len(classes.labels) if classes else 0, **measure.params) if callable(rule) else rule


def _finished(
    measure: Measure, key: str, piece: TargetTally, groups: slice, options: Options
) -> _Part:
    summaries: list[Any] = piece.summaries[key]
    stacks = [each.stack(groups) for each in summaries]
    value = measure._finish(*stacks, **measure.params)
    if not isinstance(value, PerClass):
        values, doubtful = {None: value}, ~np.isfinite(value)
    elif value.shares is None:
        named = zip(value.labels, filled(value.values, options.undefined), strict=True)
        values = {label: own for label, own in named if label is not UNSEEN}
        doubtful = ~np.isfinite(value.values).all(axis=0)
    else:
        values = {None: mean_over_classes(value, options.undefined)}
        doubtful = ~np.isfinite(mean_over_classes(value, None))
    patterns = summaries[0].patterns(stacks[0]) if len(summaries) == 1 else None
    if patterns is not None:
        patterns = np.vstack([patterns, *map(np.isinf, values.values())])
    return _Part(values, doubtful, patterns, isinstance(value, PerClass) and patterns is not None)


def _over_targets(parts: dict[Any, _Part], options: Options) -> _Part:
    values = {target: part.values[None] for target, part in parts.items()}
    doubtful = np.logical_or.reduce([part.doubtful for part in parts.values()])
    mean: Any = sum(values.values()) / len(values)
    return _Part(values if options.per_target else {None: mean}, doubtful, None)
