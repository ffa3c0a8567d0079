"""Reference entries, search, and the translation of other libraries' names."""
