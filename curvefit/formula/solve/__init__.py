"""Objectives, the solver and its statistics."""
