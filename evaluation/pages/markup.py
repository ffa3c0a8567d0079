"""HTML and SVG elements, in which everything but another element is escaped."""

import html
from collections.abc import Mapping
from typing import Any

from lossary.adapters.display.tables import html_table, plain


class Markup(str):
    """Text that is already HTML."""


def element(name: str, /, *children: object, **attributes: object) -> Markup:
    """An element. An attribute's underscores become hyphens, and a trailing one is dropped.

    >>> print(element("p", "a < b", element("b", 1), class_="note"))
    <p class="note">a &lt; b<b>1</b></p>
    """
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_escape(value)}"'
        for key, value in attributes.items()
    )
    return Markup(f"<{name}{pairs}>{''.join(map(_escape, children))}</{name}>")


def table(arguments: Mapping[str, Any]) -> Markup:
    """The table that a notebook shows, from the arguments of `text_table`."""
    return element("div", Markup(html_table(**arguments)), class_="table")


def _escape(text: object) -> str:
    return text if isinstance(text, Markup) else html.escape(plain(text))
