"""Parse, expand and print formulas."""
