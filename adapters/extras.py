"""Optional dependencies."""

from importlib import import_module
from types import ModuleType


class MissingExtraError(ImportError):
    """An optional dependency is not installed. The message gives the command that installs it."""


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, which the extra named `extra` installs."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs {error.name or module}, which is not installed. "
            f'Install it with: pip install "lossary[{extra}]"',
            name=error.name,
        ) from error
