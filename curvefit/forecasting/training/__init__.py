"""The way of `train`: fit on the early rows, score on the last ones, and go on past the end."""
