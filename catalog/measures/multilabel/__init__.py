"""Measures of several labels a row, and any measure of two classes as one of those."""
