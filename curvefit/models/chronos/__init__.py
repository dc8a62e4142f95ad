"""The pretrained model `chronos`: Chronos-2, by Ansari et al. at Amazon (2025), in NumPy.

Its weights are published as amazon/chronos-2 under the Apache License 2.0.
"""
