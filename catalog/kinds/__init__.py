"""What a truth and a prediction can be, with one module for each kind of prediction."""
