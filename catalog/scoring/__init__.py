"""From a call's columns to its values: the plan, the rows, and their tallies."""
