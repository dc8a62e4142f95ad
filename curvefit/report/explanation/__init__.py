"""An explanation in words and as a figure."""
