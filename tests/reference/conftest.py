"""One `lossary serve` for all tests of the site, with a package of a user's measures installed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from playwright.sync_api import expect, sync_playwright

MARKUP = '<script>window.ran=1</script><img src=x onerror="window.ran=1"> {{ 7*7 }} [a](b.md) *c*'
PLUGIN = f"""
import lossary as lo

text = {MARKUP!r}
about = dict(
    meaning=text, use=text, avoid=text, pitfalls=(text,), related=(text, "rms"),
    aliases=(text, "__proto__"), tags=(text,), chinese=text, source=text, example=text,
)

def cubed(y, pred):
    return abs(pred - y) ** 3

def picky(y, pred):
    raise RuntimeError("not these rows")

class QuarticLoss(lo.DistanceLoss):
    "The fourth power of the error."
    def at(self, r):
        return r**4

class NeedyLoss(lo.DistanceLoss):
    "It cannot be made without an argument."
    def __init__(self, k):
        self.k = k

for function, name, formula in [
    (cubed, "marked_up", r"\\text{{<b id=bold>x</b>}}"),
    (picky, "index", r"\\frac{{" + text),
    (cubed, "deep", "{{" * 20000 + "}}" * 20000),
]:
    lo.register(lo.measure(function, name=name, about=lo.About(formula=formula, **about)))
lo.register(QuarticLoss)
lo.register(NeedyLoss)
"""


class Site(NamedTuple):
    url: str
    folder: Path
    warnings: list[str]
    markup: str = MARKUP
    plugins: frozenset[str] = frozenset({"marked_up", "index", "deep", "QuarticLoss", "NeedyLoss"})


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    home, scratch = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("scratch")
    (home / "my_measures.py").write_text(PLUGIN, encoding="utf-8")
    package = home / "my_measures-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: my_measures\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[lossary.measures]\nmine = my_measures\n")
    log = home / "stderr"
    with (
        log.open("w") as stderr,
        subprocess.Popen(
            [sys.executable, "-m", "lossary", "serve", "--port", "0"],
            cwd=home,
            env={**os.environ, "TMPDIR": str(scratch)},
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
        ) as server,
    ):
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())
            assert address, log.read_text()
            yield Site(address[0], next(scratch.iterdir()), log.read_text().splitlines()[1:])
        finally:
            server.terminate()
    assert (server.returncode, [*scratch.iterdir()]) == (0, [])


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        give_up = pytest.fail if os.environ.get("LOSSARY_REQUIRE_BROWSER") == "1" else pytest.skip
        give_up("The browser tests need `chromium` on PATH.")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )


@pytest.fixture
def visit(browser, site):
    """Open a page. The test then fails on any console error, failed request or off-host request."""
    faults, contexts = [], []

    def refuse(route):
        faults.append(f"left the host: {route.request.url}")
        route.abort()

    def open_page(path="", **options):
        contexts.append(browser.new_context(base_url=site.url, **options))
        contexts[-1].route(re.compile(f"^(?!{re.escape(site.url)})"), refuse)
        page = contexts[-1].new_page()
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("response", lambda reply: reply.status >= 400 and faults.append(reply.url))
        page.goto(site.url + path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
