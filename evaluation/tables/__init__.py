"""What results with a table share: printing, dataframes and JSON."""
