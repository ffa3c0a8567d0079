"""Columns of any library as arrays, labels, classes, weights and probabilities."""
