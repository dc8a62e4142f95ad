"""How a fit is told and drawn."""
