"""Curves that share parameters."""
