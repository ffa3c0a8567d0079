"""What the commands are given: flags, files, columns, models and requirements."""
