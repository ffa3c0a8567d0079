"""All that the pages show of one entry, computed once."""

import re
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from markupsafe import Markup
from math_core import LatexError, LatexToMathML

from lossary.catalog.lookup.entry import Entry
from lossary.catalog.lookup.loss_forms import MARGIN, form_of
from lossary.catalog.lookup.search import info
from lossary.catalog.registry.specs import resolve
from lossary.losses.base import Loss
from lossary.losses.errors import LossaryWarning, warn
from lossary.reference.charts import Chart, Trace
from lossary.reference.examples import PageExample, plain_example, session
from lossary.reference.loss_pictures import Slider, loss_charts, shared_lines, slider_of
from lossary.reference.loss_uses import Adapter, adapter_of, training_code
from lossary.reference.measure_pictures import TableValue, drawn, of_shuffling
from lossary.reference.provided import provided

T = TypeVar("T")

_LONGEST_FORMULA = 1000  # The converter overflows its stack on far longer ones.
_PAIRS = (("{", "}"), (r"\left", r"\right"), (r"\begin", r"\end"))
_CONVERTER = LatexToMathML(fancy_error=False)


@dataclass(frozen=True)
class Frame:
    """What a page shows at one position of its slider."""

    entry: Entry
    charts: list[Chart]
    table: TableValue | None
    story: str
    example: str | None
    adapter: Adapter | None
    training: str | None


@dataclass(frozen=True)
class Sheet:
    entry: Entry
    formula: Markup | None
    slider: Slider | None
    frames: list[Frame]
    """One for each position of the slider, or one alone."""
    start: int
    """The frame that the page opens on."""
    shared: list[Trace] | None
    """A loss's lines for the Compare page."""

    @property
    def shown(self) -> Frame:
        return self.frames[self.start]


def sheet_of(entry: Entry) -> Sheet:
    formula = _first(
        entry, "typeset formula", [partial(mathml, entry.formula)] * bool(entry.formula)
    )
    loss = entry.loss if entry.kind == "loss" else None
    if loss is None or not form_of(loss).rows:
        return Sheet(entry, formula, None, [_frame(entry, None)], 0, None)
    slider = slider_of(loss)
    frames = [_frame(entry if each == loss else info(each), loss) for each in slider.losses]
    makers = [partial(shared_lines, entry.name, slider)] * bool(frames[slider.start].charts)
    start = slider.start
    if "asymmetric" in entry.tags and entry.traits.symmetric:  # as it is at tau = 0.5
        start = len(frames) - 2
    return Sheet(entry, formula, slider, frames, start, _first(entry, "place in Compare", makers))


def _frame(entry: Entry, default: Loss | None) -> Frame:
    """`default` is the loss at its default parameters, where the entry is drawn as a loss."""

    def run(example: PageExample | Callable[[Entry], PageExample]) -> tuple[str, str]:
        example = example(entry) if callable(example) else example
        return example.story, session(entry, example)

    pictures: list[Callable[[], tuple[list[Chart], TableValue | None]]]
    if (loss := entry.loss) and default:
        pictures = [lambda: (loss_charts(loss, default), None)]
    else:
        pictures = [
            partial(lambda draw: drawn(draw, entry, resolve(entry.spec)), draw)
            for draw in provided("PICTURES", entry, of_shuffling)
        ]
    examples = [partial(run, each) for each in provided("EXAMPLES", entry, plain_example)]
    margin = [partial(adapter_of, loss)] if loss and default and form_of(loss) is MARGIN else []
    charts, table = _first(entry, "picture", pictures) or ([], None)
    story, example = _first(entry, "example", examples) or ("", None)
    adapter = _first(entry, "steps from a probability", margin)
    return Frame(entry, charts, table, story, example, adapter, training_code(entry))


def _first(entry: Entry, what: str, makers: Iterable[Callable[[], T]]) -> T | None:
    """What the first maker that works makes. If none does, the page does without and warns."""
    errors = []
    for make in makers:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", LossaryWarning)
                return make()
        except Exception as error:  # A user's code may refuse our made-up rows in any way.
            errors.append(error)
    if errors:
        warn(f"The page of {entry.name} has no {what}: {errors[0]}")
    return None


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
