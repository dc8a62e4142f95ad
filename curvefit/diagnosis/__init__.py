"""Probes and verdicts on plain arrays. keras/ adapts a model to them, and foreign/ its data."""
