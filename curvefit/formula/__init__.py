"""Parse a formula, find start values, solve."""
