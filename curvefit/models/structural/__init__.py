"""The model `structural`: a level, a slope, seasons, a cycle and noise, as Gaussian processes."""
