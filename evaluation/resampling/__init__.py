"""Splitting rows into training and test folds."""
