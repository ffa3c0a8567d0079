"""The lookup site and its JSON, generated from the registry."""

from lossary.reference.build import build_site

__all__ = ["build_site"]
