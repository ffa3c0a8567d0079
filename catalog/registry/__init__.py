"""From names, specs, losses and users' functions to measures."""
