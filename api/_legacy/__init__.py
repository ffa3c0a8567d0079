"""Reading the pickles of release 30e8286, which name private modules that no longer exist."""

import sys
from importlib.machinery import ModuleSpec


class _Finder:
    """Python asks it last, and so only about modules that are nowhere else."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not (name.startswith("lossary.") and "._" in name):
            return None
        from lossary._legacy.modules import spec_of

        return spec_of(name)


def install() -> None:
    sys.meta_path.append(_Finder)
