"""Measures of a whole predicted distribution: as members, as quantiles or in closed form."""
