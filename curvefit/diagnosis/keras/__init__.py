"""Adapting a Keras model to the probes, and tracing it."""
