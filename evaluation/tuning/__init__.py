"""Choosing hyperparameters, and learning curves."""
