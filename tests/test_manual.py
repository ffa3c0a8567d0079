"""Every Python block of the README and the manual runs, and so does every example script."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = sorted((ROOT / "examples").glob("*.py"))


def run_page(page):
    """A page's blocks share their names. A block with prompts must print what it shows."""
    namespace = {"__name__": "__main__"}
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for block in re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        if block.startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(block, namespace, page.name, None, 0)
            assert not runner.run(test, clear_globs=False).failed
            namespace = test.globs
        else:
            exec(compile(block, page.name, "exec"), namespace)


def run(arguments, folder):
    """In a process of its own, since pages register measures and start workers."""
    environment = {**os.environ, "MPLBACKEND": "Agg"}
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def hosts_in(path):
    return re.findall(r"^(?:>>> )?import (torch|jax)$", path.read_text("utf-8"), re.M)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_blocks_of_a_page_run(page, tmp_path, import_host):
    for name in hosts_in(page):
        import_host(name)
    run([__file__, page], tmp_path)


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda script: script.name)
def test_an_example_runs(script, tmp_path, import_host):
    for name in hosts_in(script):
        import_host(name)
    run([script], tmp_path)


if __name__ == "__main__":
    run_page(Path(sys.argv[1]))
