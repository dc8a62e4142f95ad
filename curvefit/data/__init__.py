"""Generators, tables, series, windows and vector files."""
