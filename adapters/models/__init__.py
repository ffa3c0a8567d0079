"""Fitting and predicting with any model that has scikit-learn's methods."""
