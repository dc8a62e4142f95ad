"""Keras networks as models. Only model.py imports TensorFlow."""
