"""Times to an event, some of them censored, and what predicts them."""
