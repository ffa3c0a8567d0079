"""A whole page in one text. It has no script, and its policy lets it load nothing."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from lossary.adapters.files.file import FilePath
from lossary.adapters.files.writing import replacing
from lossary.evaluation.pages.markup import Markup, element

_HEAD = """<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">"""

_STYLE = """
:root { color-scheme: light dark; --soft: #5c6470; --rule: #d9dde3; --tint: #f1f5fa; }
@media (prefers-color-scheme: dark) { :root { --soft: #a3abb8; --rule: #3a404a; --tint: #1d2430; } }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 66rem; margin: 2rem auto;
  padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.6rem; line-height: 1.25; margin-bottom: .4rem; }
h2 { font-size: 1.2rem; margin: 2.2rem 0 .7rem; padding-bottom: .2rem;
  border-bottom: 1px solid var(--rule); }
nav { display: flex; flex-wrap: wrap; gap: .2rem 1.1rem; }
nav a { color: var(--soft); }
.verdict { background: var(--tint); border-left: 4px solid #0072b2; padding: .6rem .9rem; }
.table { overflow-x: auto; margin: .8rem 0; }
.table p, .note, footer { color: var(--soft); font-size: .9rem; margin: .25rem 0; }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums;
  margin-bottom: .5rem; }
caption { text-align: left; font-weight: 600; white-space: nowrap; }
th, td { padding: .25rem .55rem; border-bottom: 1px solid var(--rule); white-space: nowrap; }
th { color: var(--soft); font-weight: 600; }
tbody tr:hover { background: var(--tint); }
.charts { display: grid; gap: 1rem 2rem;
  grid-template-columns: repeat(auto-fill, minmax(min(24rem, 100%), 1fr)); }
dt { font-weight: 600; margin-top: .8rem; }
dd { margin: .1rem 0 0; }
footer { margin-top: 2.5rem; }
@media print { nav { display: none; } svg, tr { break-inside: avoid; } h2 { break-after: avoid; } }
"""


def document(title: str, lead: Sequence[Markup], sections: Mapping[str, Sequence[Markup]]) -> str:
    """The page, with `lead` under its title. A section without content is left out."""
    from importlib.metadata import version

    places = {name: name.lower().replace(" ", "-") for name, parts in sections.items() if parts}
    menu = element("nav", *(element("a", name, href=f"#{at}") for name, at in places.items()))
    main = (element("section", element("h2", n), *sections[n], id=at) for n, at in places.items())
    head = element("head", Markup(_HEAD), element("title", title), element("style", Markup(_STYLE)))
    body = element(
        "body",
        element("header", element("h1", title), *lead, menu),
        element("main", *main),
        element("footer", f"Made by lossary {version('lossary')}."),
    )
    return f"<!doctype html>\n{element('html', head, body, lang='en')}\n"


def text_or_file(page: str, path: FilePath | None) -> str | None:
    """The page itself where there is no `path`; else nothing, once it is written there."""
    if path is None:
        return page
    with replacing(Path(path)) as draft:
        draft.write_text(page, encoding="utf-8")
    return None
