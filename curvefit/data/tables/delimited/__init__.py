"""Text whose cells a delimiter separates."""
