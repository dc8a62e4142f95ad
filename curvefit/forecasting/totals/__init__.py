"""Forecasts that add up: over the series of a hierarchy, and over time."""
