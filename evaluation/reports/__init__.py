"""Measures for each group of rows."""
