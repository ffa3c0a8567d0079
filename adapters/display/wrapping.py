"""Prose fitted to the terminal."""

import shutil
import textwrap

from lossary.adapters.display.tables import plain

_NARROWEST, _WIDEST = 40, 100


def line_width() -> int:
    return min(max(shutil.get_terminal_size((_WIDEST, 0)).columns, _NARROWEST), _WIDEST)


def wrapped(text: str, first: str = "", rest: str = "") -> list[str]:
    """Lines that begin with `first` and then `rest`, with control characters made visible."""
    return textwrap.wrap(
        plain(text),
        line_width(),
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )
