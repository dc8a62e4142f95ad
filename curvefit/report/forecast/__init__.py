"""A forecast in words and in a figure."""
