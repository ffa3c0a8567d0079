"""An evaluation as the JSON and the tables of a saved file, and back."""
