"""From a fault and the layer trace to the layer at fault, the cause and the remedy."""
