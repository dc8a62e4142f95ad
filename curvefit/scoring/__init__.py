"""Metrics, intervals and significance: arrays in, numbers out."""
