"""Tables and progress for terminals and notebooks, in which users' text stays text."""

import html
import math
import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.util import find_spec
from numbers import Integral, Real
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")

# Control characters, line separators, marks that reorder text, and lone surrogates.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_QUIET_SECONDS = 1.0
_ONE_BAR = threading.Lock()


def plain(text: object) -> str:
    r"""`text` on one line, with control characters and escape codes made visible.

    >>> print(plain("a\x1b[31m\n"))
    a\x1b[31m\n
    """
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def cell_text(cell: object) -> str:
    """A cell as tables show it: four significant digits, more where fewer would mislead.

    >>> [cell_text(cell) for cell in (2 / 3, 1e-9, 0.999996, 123456.7, [0.5, 1 / 3], None)]
    ['0.6667', '1e-09', '0.999996', '123457', '[0.5, 0.3333]', '']
    """
    if hasattr(cell, "tolist"):  # NumPy's arrays and scalars
        cell = cell.tolist()
    if isinstance(cell, list | tuple):
        return f"[{', '.join(map(cell_text, cell))}]"
    if isinstance(cell, Integral) or not isinstance(cell, Real):
        return "" if cell is None else plain(cell)
    number = float(cell) + 0.0  # the sum has no negative zero
    if math.isnan(number):
        return "NaN"
    if 1000 <= abs(number) < 1e12:
        return f"{number:.0f}"
    digits = 4
    while number < 1 and digits < 12 and f"{number:.{digits}g}" == "1":  # nearly perfect is not 1
        digits += 1
    return f"{number:.{digits}g}"


def text_table(
    header: Sequence[object],
    rows: Iterable[Sequence[object]],
    *,
    title: str = "",
    notes: Iterable[str] = (),
) -> str:
    """An aligned table. Columns of numbers are set to the right, and no cell is cut short.

    >>> print(text_table(["measure", "value"], [["rms", 0.42459], ["l1_sum", 12]]))
    measure   value
    -------  ------
    rms      0.4246
    l1_sum       12
    """
    lines, numeric = _cells(header, rows)
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])

    def padded(text: str, width: int, right: bool) -> str:
        gap = " " * (width - _width(text))
        return gap + text if right else text + gap

    body = ["  ".join(map(padded, line, widths, numeric)).rstrip() for line in lines]
    return "\n".join(filter(None, [plain(title), *body, *map(plain, notes)]))


def html_table(
    header: Sequence[object],
    rows: Iterable[Sequence[object]],
    *,
    title: str = "",
    notes: Iterable[str] = (),
) -> str:
    """The same table as `text_table`, for a notebook."""
    (head, *body), numeric = _cells(header, rows)

    def row(tag: str, line: list[str]) -> str:
        cells = (
            f'<{tag} style="text-align: {"right" if right else "left"}">{html.escape(text)}</{tag}>'
            for text, right in zip(line, numeric, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    caption = f"<caption>{html.escape(plain(title))}</caption>" if title else ""
    # The classes keep MathJax from reading a label such as "$5 to $10" as a formula.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><table>{caption}'
        f"<thead>{row('th', head)}</thead>"
        f"<tbody>{''.join(row('td', line) for line in body)}</tbody></table>"
        f"{''.join(f'<p>{html.escape(plain(note))}</p>' for note in notes)}</div>"
    )


def progress(
    iterable: Iterable[T],
    *,
    total: float | None,
    description: str,
    size: Callable[[T], float] | None = None,
) -> Iterator[T]:
    """Yield the items, with a bar on a terminal or in a notebook once a second has passed.

    Each item counts `size(item)`, or 1, towards `total`. Of nested loops the outermost has the bar.
    """
    if not _watched() or not _ONE_BAR.acquire(blocking=False):
        yield from iterable
        return
    done = 0.0
    bars: list[Progress] = []

    def show() -> None:
        bar = _bar()
        bar.add_task(plain(description), total=total, completed=int(done))
        bars.append(bar)
        bar.start()

    timer = threading.Timer(_QUIET_SECONDS, show)
    timer.daemon = True
    timer.start()
    try:
        for item in iterable:
            yield item
            done += size(item) if size else 1
            for bar in bars:
                bar.update(bar.task_ids[0], completed=done)
    finally:
        _ONE_BAR.release()
        timer.cancel()
        timer.join()
        for bar in bars:
            bar.stop()


def _watched() -> bool:
    if "ipykernel" in sys.modules:  # rich draws in a notebook through ipywidgets
        return find_spec("ipywidgets") is not None
    return sys.stderr is not None and sys.stderr.isatty()


def _bar() -> "Progress":
    from rich import progress as parts
    from rich.console import Console

    return parts.Progress(
        parts.TextColumn("{task.description}", markup=False),
        parts.BarColumn(),
        parts.TaskProgressColumn(),
        parts.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )


def _cells(
    header: Sequence[object], rows: Iterable[Sequence[object]]
) -> tuple[list[list[str]], list[bool]]:
    """The text of every line, the header first, and which columns hold numbers."""
    body = [list(row) for row in rows]
    numeric = [
        any(isinstance(row[i], Real) and not isinstance(row[i], bool) for row in body)
        for i in range(len(header))
    ]
    return [list(map(plain, header)), *(list(map(cell_text, row)) for row in body)], numeric


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
