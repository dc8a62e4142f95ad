"""Bringing a run up to date with new rows."""
