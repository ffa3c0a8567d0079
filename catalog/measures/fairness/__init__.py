"""Measures of how differently a classifier treats groups of people."""
