"""Measures of how far two clusterings of the same rows agree."""
