"""Public Keras layers."""
