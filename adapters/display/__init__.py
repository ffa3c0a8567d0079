"""Tables, plots and JSON, in which users' text stays text."""
