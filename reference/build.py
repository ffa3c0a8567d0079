"""Building the site into a folder that may hold other files."""

import json
import os
import shutil
import tempfile
from importlib import import_module
from pathlib import Path

from lossary.adapters.extras import require
from lossary.losses.errors import InputError

_MANIFEST = ".lossary-site.json"


def build_site(folder: str | os.PathLike[str]) -> None:
    """Write the site, with every measure registered so far, to a folder. Needs the extra `site`.

    Files of an earlier build are replaced. Any other file stays, and one in the way is an error.
    """
    target = Path(folder)
    if target.exists() and not target.is_dir():
        raise InputError(f"{target} is a file. Give the name of a folder for the site.")
    with tempfile.TemporaryDirectory(prefix="lossary-") as draft:
        render(Path(draft))
        publish(Path(draft), target)


def render(empty: Path) -> None:
    """Run MkDocs, which deletes whatever is in its output folder."""
    os.environ.setdefault("NO_MKDOCS_2_WARNING", "1")
    for module in ("mkdocs", "material", "math_core"):
        require(module, "site")
    from mkdocs.commands.build import build
    from mkdocs.config import load_config

    manual = import_module("lossary.reference._manual").__path__[0]
    settings = Path(__file__).with_name("site.yml")
    build(load_config(str(settings), docs_dir=manual, site_dir=str(empty)))


def publish(draft: Path, target: Path) -> None:
    """Copy a built site. A list of its files stays with it, so that the next build knows them."""
    new = {path.relative_to(draft).as_posix() for path in draft.rglob("*") if path.is_file()}
    old = _listed(target)
    if blocking := sorted(filter(None, {_in_the_way(target, name, old) for name in new})):
        raise InputError(
            f"The site would overwrite {target / blocking[0]}, which lossary did not write. "
            "Move it, or give another folder."
        )
    target.mkdir(parents=True, exist_ok=True)
    _list(target, old | new)  # first, so that an interrupted build can be run again
    for name in new:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(draft / name, target / name)
    for name in old - new:
        (target / name).unlink(missing_ok=True)
        for parent in (target / each for each in Path(name).parents[:-1]):
            if parent.is_dir() and not any(parent.iterdir()):
                parent.rmdir()
    _list(target, new)


def _in_the_way(target: Path, name: str, ours: set[str]) -> str:
    if name not in ours and os.path.lexists(target / name):
        return name
    return next((str(each) for each in Path(name).parents if (target / each).is_file()), "")


def _listed(target: Path) -> set[str]:
    manifest, root = target / _MANIFEST, target.resolve()
    if not manifest.exists():
        return set()
    try:
        names = json.loads(manifest.read_bytes())["files"]
        return {name for name in names if (root / name).resolve().is_relative_to(root)}
    except (ValueError, TypeError, KeyError):
        raise InputError(f"{manifest} is damaged. Give another folder, or empty this.") from None


def _list(target: Path, names: set[str]) -> None:
    (target / _MANIFEST).write_text(json.dumps({"files": sorted(names)}), encoding="utf-8")
