"""The flags that say where the truth and the predictions are: --pred, --truth and --id."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lossary._cli.inputs import opened
from lossary.adapters.columns.classes import format_labels
from lossary.adapters.files.column_names import matches
from lossary.adapters.files.joined import Joined
from lossary.adapters.files.read_options import ReadOptions
from lossary.adapters.files.source import Source
from lossary.losses.errors import InputError


def joined(
    files: Sequence[str], truth: str | None, id: str | None, reading: ReadOptions, out: Path | None
) -> Source:
    if (truth is None) != (id is None):
        raise InputError("--truth FILE and --id COLUMN go together: the id matches their rows.")
    if files[0] == truth == "-":
        raise InputError("Only one of the two files can be standard input.")
    source = opened(files[0], files[1:], reading, out)
    if truth is None or id is None:
        return source
    return Joined(truth=opened(truth, (), reading, out), predictions=source, id=id)


def prediction_columns(given: Sequence[str], source: Source) -> Any:
    """The columns as a list, or by class where any is given as CLASS=COLUMN."""
    whole = [text for text in given if "=" not in text or matches(text, source.columns)]
    pairs = [(text, text) if text in whole else text.rpartition("=")[::2] for text in given]
    if len(dict(pairs)) < len(pairs):
        raise InputError(f"A column or class is given twice in {format_labels(given)}.")
    return dict(pairs) if len(whole) < len(given) else list(given) or None


def named_positive(positive: str | None, columns: Any) -> str | None:
    """A lone CLASS=COLUMN names the positive class too."""
    lone = isinstance(columns, dict) and len(columns) == 1
    return next(iter(columns)) if lone and positive is None else positive
