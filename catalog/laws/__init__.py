"""The laws that `check_measure` holds a measure to."""
