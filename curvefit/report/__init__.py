"""A result becomes one document, which each medium renders."""
