"""`evaluate`, and all that its result can be asked."""
