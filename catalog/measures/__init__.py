"""The definitions of the measures, in a folder for each family."""
