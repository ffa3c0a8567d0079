"""The file formats: each gives its column names, and its cells in blocks with their lines."""
