"""Several models on the same rows: their order, and which of them differ by more than chance."""
