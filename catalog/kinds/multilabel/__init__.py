"""Several labels a row: their tables, which are always sparse, and what predicts them."""
