"""Merging the tallies of batches, folds or partitions, whose classes may differ."""

from collections.abc import Sequence
from typing import Any

from lossary.adapters.columns.classes import UNSEEN, Classes, format_labels, in_order, with_positive
from lossary.adapters.columns.labels import MAX_CLASSES, recoded
from lossary.catalog.kinds.rows import Reading, Rows
from lossary.catalog.scoring.scoring import Scoring
from lossary.catalog.scoring.tally import Tally, TargetTally
from lossary.catalog.summaries.base import Summary
from lossary.losses.errors import Y_PRED, InputError, Option


def merged(tallies: Sequence[Tally], positive: Any = None) -> Tally:
    """The tally of all the rows. Classes that only some tallies have seen are taken in."""
    first = tallies[0]
    if len(tallies) == 1:
        return first
    if len(set(map(_layout, tallies))) > 1:
        soft = next((each for each in tallies if _soft_keys(each)), first)
        tallies = [_softened(each, soft) for each in tallies]
        if len(set(map(_layout, tallies))) > 1:
            raise InputError("These batches differ in their targets, or in the kind of prediction.")
    columns = zip(*(tally.pieces for tally in tallies), strict=True)
    pieces = [_merged_piece(column, positive) for column in columns]
    rows, dropped = sum(each.rows for each in tallies), sum(each.dropped for each in tallies)
    return Tally(first.measures, pieces, rows, dropped)


def conformed(batch: Scoring, whole: Tally) -> Scoring:
    """A batch's rows as the tally of all the batches has them: in its parts, with its classes."""
    parts = []
    for piece in whole.pieces:
        part = next(
            each
            for each in batch.parts
            if piece.keys[0] in each.view.measures and each.target == piece.target
        )
        rows, own, classes = part.rows, part.rows.reading.classes, piece.reading.classes
        y, pred = rows.y, rows.pred
        if own is not None and classes is None:  # its truth happens to be all 0 or 1
            y = y == own.pivot
        elif own is not None and classes is not None:
            moves = _positions(own, classes)
            y, pred = recoded(y, moves), pred if rows.reading.kind.numeric else recoded(pred, moves)
        parts.append(part._replace(rows=Rows(y, pred, rows.weights, piece.reading, rows.groups)))
    return batch._replace(parts=parts)


def _layout(tally: Tally) -> tuple[Any, ...]:
    return tuple((each.keys, each.target, each.reading.prediction) for each in tally.pieces)


def _soft_keys(tally: Tally) -> list[str]:
    """The measures of probabilities that read a truth with fractions."""
    numeric = (key for each in tally.pieces if not each.reading.classes for key in each.keys)
    return [key for key in numeric if tally.measures[key]._takes_fractions]


def _softened(tally: Tally, soft: Tally) -> Tally:
    """A batch whose truth happens to be all 0 or 1, laid out as those with fractions are."""
    keys = _soft_keys(soft)
    hard = [each for each in tally.pieces if each.reading.classes and set(keys) & set(each.keys)]
    if not hard or any(each.target is not None for each in [*tally.pieces, *soft.pieces]):
        return tally
    if hard[0].width > 1 or not {0, 1, UNSEEN}.issuperset(hard[0].reading.classes.labels):  # type: ignore[union-attr]
        return tally
    found = {key: own for piece in tally.pieces for key, own in piece.summaries.items()}
    pieces = [
        each._replace(weight=tally.weight, summaries={k: found[k] for k in each.keys if found})
        for each in soft.pieces
    ]
    return tally._replace(pieces=pieces)


def _merged_piece(pieces: Sequence[TargetTally], positive: Any) -> TargetTally:
    if any(piece.reading.columns != pieces[0].reading.columns for piece in pieces):
        pieces = _with_common_columns(pieces)
    classes = _common_classes(pieces, positive)
    weighty = [piece for piece in pieces if piece.weight]
    shared: dict[tuple[int, ...], Summary] = {}

    def merge(column: Sequence[Summary]) -> Summary:
        identity = tuple(map(id, column))
        if identity not in shared:
            parts = [
                _relabelled(summary, piece.reading.classes, classes)
                for summary, piece in zip(column, weighty, strict=True)
            ]
            shared[identity] = type(parts[0]).merged(parts)
        return shared[identity]

    summaries = {
        key: [
            merge(column) for column in zip(*(each.summaries[key] for each in weighty), strict=True)
        ]
        for key in pieces[0].keys
        if weighty
    }
    return pieces[0]._replace(
        reading=pieces[0].reading._replace(classes=classes),
        width=max(piece.width for piece in pieces),
        weight=sum(piece.weight for piece in pieces),
        summaries=summaries,
    )


def common_columns(readings: Sequence[Reading]) -> tuple[Any, ...] | None:
    """The columns of all, if each has the same ones or may lack some."""
    own = [each.columns or () for each in readings]
    found = list(dict.fromkeys(name for each in own for name in each))
    if all(each.open_ended for each in readings):
        return tuple(in_order(found))
    return tuple(found) if all(len(each) == len(found) for each in own) else None


def _with_common_columns(pieces: Sequence[TargetTally]) -> list[TargetTally]:
    columns = common_columns([piece.reading for piece in pieces])

    def refusal() -> InputError:
        first, other, *_ = dict.fromkeys(piece.reading.columns or () for piece in pieces)
        listable = pieces[0].reading.kind.truth.has_classes
        return InputError(
            f"One batch has columns for {format_labels(first)}, and another for "
            f"{format_labels(other)}.",
            *(" Name them all in ", Option("classes"), ".") * listable,
        )

    if columns is None:
        raise refusal()

    def moved(summary: Summary) -> Summary:
        if (found := summary.with_columns(columns)) is None:
            raise refusal()
        return found

    return [
        piece
        if piece.reading.columns == columns
        else piece._replace(
            reading=piece.reading._replace(columns=columns),
            width=len(columns),
            summaries={key: [*map(moved, own)] for key, own in piece.summaries.items()},
        )
        for piece in pieces
    ]


def _common_classes(pieces: Sequence[TargetTally], positive: Any) -> Classes | None:
    found = list(dict.fromkeys(each.reading.classes for each in pieces if each.reading.classes))
    if len(found) < 2:
        if found or len({piece.width for piece in pieces}) == 1:
            return found[0] if found else None
        raise InputError("These batches differ in the number of columns of ", Y_PRED, ".")
    labels = list(dict.fromkeys(label for each in found for label in each.known))
    if len(labels) > MAX_CLASSES:
        raise InputError(f"There are {len(labels):,} classes, and the limit is {MAX_CLASSES:,}.")
    classes = with_positive(_common_order(found, labels), positive)
    if any(each.ordered and each.labels == classes.labels for each in found):
        classes = classes._replace(ordered=True)
    for piece in pieces:
        own = piece.reading.classes
        if piece.reading.kind.by_class and own is not None:
            same = len(own.labels) == len(classes.labels)
            moves = _positions(own, classes) if same else []
            kept = (
                moves == sorted(moves)
                if piece.width > 1
                else same and moves[own.pivot] == classes.positive
            )
            if not (same and kept):
                raise InputError(
                    "One batch's ",
                    Y_PRED,
                    f" was read for the classes {format_labels(own.labels)}, but all batches "
                    f"together have {format_labels(classes.labels)}. Pass ",
                    Option("classes"),
                    " and ",
                    Option("positive"),
                    ".",
                )
    return classes


def _common_order(found: list[Classes], labels: list[Any]) -> list[Any]:
    """The order that the batches declare, if they agree on one; or else the sorted one."""
    declared = [each for each in found if each.known != in_order(each.known)]
    if len({each.labels for each in declared}) == 1 and len(declared[0].known) == len(labels):
        return declared[0].known
    if any(each.ordered for each in declared):
        raise InputError(
            "These batches declare their classes differently. Pass ", Option("classes"), "."
        )
    return in_order(labels)


def _positions(own: Classes, classes: Classes) -> list[int]:
    """Where each of `own` stands among `classes`. An unseen class takes a place that is left."""
    position = {label: number for number, label in enumerate(classes.labels)}
    spare = (
        number for label, number in position.items() if label is UNSEEN or label not in own.labels
    )
    return [next(spare) if label is UNSEEN else position[label] for label in own.labels]


def _relabelled(summary: Summary, own: Classes | None, classes: Classes | None) -> Summary:
    if own is None or classes is None or own == classes:
        return summary
    return summary.relabelled(classes, _positions(own, classes))
