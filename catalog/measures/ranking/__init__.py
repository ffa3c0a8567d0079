"""Measures of ranked lists: each is a weighted mean of one value for each query."""
