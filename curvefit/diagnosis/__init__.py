"""Probes, the layer trace and verdicts."""
