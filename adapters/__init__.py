"""Conversions at the edge: columns, weights, classes, probabilities, files and models."""

from lossary.adapters.margins import to_margins, to_signs

__all__ = ["to_margins", "to_signs"]
