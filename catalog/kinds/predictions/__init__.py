"""One module for each kind of prediction. Its name is the kind's, and it defines `KIND`."""
