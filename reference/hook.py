"""The MkDocs hook, which hands the generated files to the build."""

import re
from typing import Any

from markupsafe import escape
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page
from mkdocs.structure.toc import get_toc

from lossary.reference.api_page import api_markdown
from lossary.reference.manual import menu, with_code_to_copy
from lossary.reference.pages import Generated, generate

_SECTION = re.compile(r'<h2 id="([^"]+)">([^<]+)</h2>')
_LINK_OUT_OF_MANUAL = re.compile(r"\[([^\]\n]+)\]\(\.\./[^)\s]*\)")
_pages: dict[str, Generated] = {}


def on_files(files: Files, config: Any) -> Files:
    _pages.clear()
    manual = {file.src_uri: file.content_string for file in files.documentation_pages()}
    for path, made in generate(manual).items():
        if isinstance(made, Generated):
            _pages[path] = made
        files.append(File.generated(config, path, content=made if isinstance(made, str) else ""))
    for file in [*files]:
        if file.src_uri.endswith(".map") or "/lunr/" in file.src_uri:  # 2 MB that no page loads
            files.remove(file)
    config.nav[-1]["Manual"] = menu(config.nav[-1]["Manual"], manual)
    return files


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    if made := _pages.get(page.file.src_uri):
        page.meta = {
            "title": escape(made.title),
            "description": escape(made.description),
            "hide": ["navigation", *([] if made.contents else ["toc"])],
            "search": {"exclude": True},
        }
    if page.file.src_uri == "api.md":
        markdown += api_markdown()
    # A git host can follow a link to a script or a test. The site has only the manual.
    return _LINK_OUT_OF_MANUAL.sub(r"\1", markdown)


def on_page_content(html: str, page: Page, **_: Any) -> str:
    """Generated pages skip Markdown, so nothing in an entry's text is read as markup."""
    if not (made := _pages.get(page.file.src_uri)):
        return with_code_to_copy(html)
    sections: list[Any] = [
        {"level": 2, "id": at, "name": to, "children": []} for at, to in _SECTION.findall(made.html)
    ]
    # The theme's link that skips to the content leads to the top heading.
    page.toc = get_toc([{"level": 1, "id": "start", "name": "", "children": sections}])
    return with_code_to_copy(made.html)
