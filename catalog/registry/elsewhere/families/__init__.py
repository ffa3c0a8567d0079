"""The names that a family of measures has in any library, as one TOML file a family."""
