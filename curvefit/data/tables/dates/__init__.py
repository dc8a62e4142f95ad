"""Dates and times: written out, spread over columns, or passing for numbers."""
