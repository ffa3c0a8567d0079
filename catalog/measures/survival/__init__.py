"""Measures of predictions of a time to an event, which may be censored."""
