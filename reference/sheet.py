"""All that the pages show of one entry, computed once."""

import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from markupsafe import Markup
from math_core import LatexError, LatexToMathML

from lossary.catalog.lookup.entry import Entry
from lossary.catalog.registry.specs import resolve
from lossary.losses.errors import LossaryWarning, warn
from lossary.reference.charts import Chart, Line
from lossary.reference.examples import data_for, session
from lossary.reference.loss_pictures import Slider, loss_charts, shared_lines, slider_of
from lossary.reference.measure_pictures import Cell, cells, measure_charts

T = TypeVar("T")

_LONGEST_FORMULA = 1000  # The converter overflows its stack on far longer ones.
_PAIRS = (("{", "}"), (r"\left", r"\right"), (r"\begin", r"\end"))
_CONVERTER = LatexToMathML(fancy_error=False)


@dataclass(frozen=True)
class Sheet:
    entry: Entry
    formula: Markup | None
    slider: Slider | None
    charts: list[Chart]
    shared: list[Line] | None
    """A loss's lines for the Compare page."""
    table: tuple[float, list[Cell]] | None
    story: str
    example: str | None


def sheet_of(entry: Entry) -> Sheet:
    def part(what: str, make: Callable[[], T]) -> T | None:
        # A user's code may refuse our made-up rows in any way. Its page then does without.
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", LossaryWarning)
                return make()
        except Exception as error:
            warn(f"The page of {entry.name} has no {what}: {error}")
            return None

    loss = entry.loss if entry.kind == "loss" else None
    slider = table = shared = None
    if loss and loss.reads != "label":
        charts = part("picture", lambda: loss_charts(loss))
        if charts:
            slider = steps = slider_of(loss)
            shared = part("place in Compare", lambda: shared_lines(entry.name, steps))
    else:
        charts = part("picture", lambda: measure_charts(entry, resolve(entry.spec)))
        if charts and entry.prediction == "label":
            table = part("confusion table", lambda: cells(entry, resolve(entry.spec)))
    return Sheet(
        entry,
        part("typeset formula", lambda: mathml(entry.formula)) if entry.formula else None,
        slider,
        charts or [],
        shared,
        table,
        data_for(entry).story,
        part("example", lambda: session(entry)),
    )


def mathml(latex: str) -> Markup:
    if len(latex) > _LONGEST_FORMULA:
        raise LatexError(f"a formula may have {_LONGEST_FORMULA:,} characters.")
    # MathML does not wrap, so the definitions after a formula are typeset apart.
    parts = re.split(r"(?<=,)\s*\\(?:q?quad\b|;)", latex)
    if any(part.count(a) != part.count(b) for part in parts for a, b in _PAIRS):
        parts = [latex]
    return Markup(
        "".join(_CONVERTER.convert_with_local_state(part, displaystyle=True) for part in parts)
    )
