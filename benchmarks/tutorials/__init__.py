"""Keras models as tutorials and beginners' questions write them, sound and with planted faults."""
