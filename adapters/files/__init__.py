"""Reading tables from files, with errors that name the line."""
