"""Keras architectures and the compiled training loop."""
