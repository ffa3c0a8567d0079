"""The summaries of all the groups of `by=` at once, made and finished with no loop over them."""
