"""How a diagnosis and a summary are told and drawn."""
