"""Fitting a model on each fold, and scoring its predictions."""
