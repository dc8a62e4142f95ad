"""Forecasters: baselines, networks and blends, behind one protocol."""
