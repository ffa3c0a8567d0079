"""From a problem to a measure: the rows of the Choose page, as TOML files that `advice` reads."""
