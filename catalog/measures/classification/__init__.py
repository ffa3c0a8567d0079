"""Measures of predicted labels, probabilities and scores."""
