"""Intervals without resampling, from each row's influence on a measure."""
