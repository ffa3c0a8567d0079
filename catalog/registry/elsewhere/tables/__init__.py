"""The names of each library, as TOML files that `table` reads."""
