"""The laws that `discovery.py` looks for, and the peer that looks beside it."""
