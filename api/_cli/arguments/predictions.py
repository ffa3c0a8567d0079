"""The flags that say where the truth and the predictions are: --pred, --truth and --id."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lossary._cli.arguments.inputs import opened
from lossary.adapters.columns.classes import format_labels
from lossary.adapters.columns.names import match_classes
from lossary.adapters.files.column_names import matches
from lossary.adapters.files.joined import Joined
from lossary.adapters.files.read_options import ReadOptions
from lossary.adapters.files.source import Source
from lossary.catalog.sources.file_layout import Layout, first_labels
from lossary.losses.errors import InputError


def joined(
    files: Sequence[str],
    truth: str | None,
    id: str | None,
    reading: ReadOptions,
    *outs: Path | None,
) -> Source:
    if (truth is None) != (id is None):
        raise InputError("--truth FILE and --id COLUMN go together: the id matches their rows.")
    if files[0] == truth == "-":
        raise InputError("Only one of the two files can be standard input.")
    source = opened(files[0], files[1:], reading, *outs)
    if truth is None or id is None:
        return source
    return Joined(truth=opened(truth, (), reading, *outs), predictions=source, id=id)


def prediction_columns(given: Sequence[str], source: Source) -> Any:
    """The columns as a list, or by class where any is given as CLASS=COLUMN."""
    whole = [text for text in given if "=" not in text or matches(text, source.columns)]
    pairs = [(text, text) if text in whole else text.rpartition("=")[::2] for text in given]
    if len(dict(pairs)) < len(pairs):
        raise InputError(f"A column or class is given twice in {format_labels(given)}.")
    return dict(pairs) if len(whole) < len(given) else list(given) or None


def rival_columns(
    against: Sequence[str], pred: Sequence[str], target: Sequence[str], source: Source
) -> tuple[Any, ...]:
    """The other models, each of as many columns as --pred; or the one whose columns these are."""
    width = len(pred)
    if len(against) % width or (width == 1 and _are_classes(against, target, source)):
        width = len(against)
    starts = range(0, len(against), width or 1)
    return tuple(prediction_columns(against[at : at + width], source) for at in starts)


def _are_classes(given: Sequence[str], target: Sequence[str], source: Source) -> bool:
    """Whether they are one for each class: given as CLASS=COLUMN, or named for the classes."""
    if len(given) < 2 or len(target) > 1 or source.looks_continuous(source.column(target[0])):
        return False
    if keys := [text.rpartition("=")[0] for text in given if not matches(text, source.columns)]:
        return all(keys) and len(set(keys)) == len(keys)
    layout = Layout([source.column(target[0])], [], None, {}, {}, truth_is_labels=True)
    seen, label = first_labels(source, layout, layout.truth, len(given))
    return len(seen) == len(given) and bool(match_classes(given, seen, seen, label))


def named_positive(positive: str | None, columns: Any) -> str | None:
    """A lone CLASS=COLUMN names the positive class too."""
    lone = isinstance(columns, dict) and len(columns) == 1
    return next(iter(columns)) if lone and positive is None else positive
