"""From the registry to the site's generated files. Nothing here knows MkDocs."""

import json
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonConsoleLexer

from lossary.catalog.lookup import relevance
from lossary.catalog.lookup.entry import Entry
from lossary.catalog.lookup.search import measures
from lossary.catalog.registry.elsewhere.foreign import ForeignName, alike
from lossary.catalog.registry.elsewhere.libraries import LIBRARIES
from lossary.catalog.registry.elsewhere.table import foreign_names
from lossary.catalog.registry.names import find, name_of
from lossary.losses.arguments import shortest
from lossary.reference import words
from lossary.reference.charts import number
from lossary.reference.loss_pictures import LOG_MEAN, MARGIN, RESIDUAL, family_of, overlaid
from lossary.reference.service import aliases, service_files
from lossary.reference.sheet import Sheet, sheet_of

_HERE = Path(__file__).parent


class Generated(NamedTuple):
    """A page, as the HTML that goes inside the theme."""

    title: str
    description: str
    html: str
    contents: bool = True
    """Whether a table of contents stands beside it."""


def generate() -> dict[str, Generated | str]:
    """Each generated page or data file, by its path in the site's source."""
    entries = sorted(
        measures(), key=lambda entry: (-relevance.popularity(entry), entry.name.lower())
    )
    sheets = {entry.name: sheet_of(entry) for entry in entries}
    families = _families(sheets.values())
    templates = _templates(sheets)

    def html(template: str, root: str, **values: Any) -> str:
        return templates.get_template(f"{template}.html").render(root=root, **values)

    guide = yaml.safe_load((_HERE / "choose.yml").read_text(encoding="utf-8"))
    compared = {name: each["family"] for each in families for name in each["sliders"]}
    return {
        "index.md": Generated(
            "Lookup", "Find any loss or metric, by any name.", html("lookup", ""), contents=False
        ),
        "compare.md": Generated(
            "Compare",
            "Losses drawn over each other, with their traits.",
            html("compare", "../", families=families),
            contents=False,
        ),
        "choose.md": Generated(
            "Choose", "From a problem to a measure.", html("choose", "../", guide=guide)
        ),
        "names.md": Generated(
            "Names",
            "Other libraries' names for losses and metrics, from A to Z.",
            html("names", "../", letters=_by_letter(foreign_names())),
            contents=False,
        ),
        **{
            f"measures/{name}/index.md": Generated(
                name,
                sheet.entry.meaning,
                html("measure", "../../", sheet=sheet, compared=compared),
            )
            for name, sheet in sheets.items()
        },
        "assets/lossary/words.json": _search_data(entries),
        **service_files(entries),
    }


def _templates(sheets: dict[str, Sheet]) -> Environment:
    def sheet_named(name: str) -> Sheet | None:
        definition = find(name)
        return sheets.get(name_of(definition)) if definition else None

    templates = Environment(
        loader=FileSystemLoader(_HERE / "theme" / "pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(number=number, shortest=shortest, console=_console, alike=alike)
    templates.globals.update(
        words=words, sheets=sheets, sheet_named=sheet_named, libraries=[*LIBRARIES.values()]
    )
    return templates


def _families(sheets: Iterable[Sheet]) -> list[dict[str, Any]]:
    ordered = sorted(sheets, key=lambda sheet: sheet.entry.name.lower())
    families = []
    for family in (RESIDUAL, MARGIN, LOG_MEAN):
        sliders, lines = {}, []
        for sheet in ordered:
            if sheet.slider and sheet.shared and family_of(sheet.slider.losses[0]) is family:
                sliders[sheet.entry.name] = sheet.slider
                lines.append(sheet.shared)
        styles = {name: f"c{place}" for place, name in enumerate(family.first)}
        charts = overlaid(family, lines, styles)
        families.append({"family": family, "sliders": sliders, "styles": styles, "charts": charts})
    return families


def _by_letter(rows: Iterable[ForeignName]) -> list[tuple[str, list[ForeignName]]]:
    ordered = sorted(rows, key=lambda row: row.foreign.lower())
    return [(key, [*same]) for key, same in groupby(ordered, lambda row: row.foreign[0].upper())]


def _console(session: str) -> Markup:
    """Highlighted, with the code alone for the theme's copy button."""
    code = "\n".join(line[4:] for line in session.split("\n") if line.startswith(">>> "))
    shown = highlight(session, PythonConsoleLexer(), HtmlFormatter(wrapcode=True))
    return Markup('<div data-copy="{}">{}</div>').format(code, Markup(shown))


def _search_data(entries: Sequence[Entry]) -> str:
    """The library's own word weights and rules, so that the page ranks as `measures` does."""
    foreign: dict[str, list[list[str]]] = {}
    for row in foreign_names():
        line = [row.name, f"{row.library} {row.kind}", row.call, row.relation]
        foreign.setdefault(row.foreign.lower(), []).append(line)
    data = {
        "aliases": aliases(entries),
        "foreign": foreign,
        "entries": {
            entry.name: {
                "words": relevance._index(entry),
                "chinese": entry.chinese,
                "facts": {**vars(entry.traits), "proper": entry.proper},
                "popularity": relevance.popularity(entry),
                "phrases": [tag for tag in entry.tags if " " in tag],
            }
            for entry in entries
        },
        "han": relevance._HAN,
        "ending": relevance._ENDING.pattern,
        "denial": relevance._DENIAL.pattern,
        "filler": relevance._FILLER.pattern,
        "synonyms": relevance._SYNONYMS,
    }
    return json.dumps(data, separators=(",", ":"))
