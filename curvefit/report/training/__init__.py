"""How a training is told and drawn."""
