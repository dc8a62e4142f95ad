"""How a comparison is told and drawn."""
