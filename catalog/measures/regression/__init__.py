"""Measures of predictions of a number."""
