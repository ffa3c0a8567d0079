"""Confidence intervals, and comparisons of two predictions."""
