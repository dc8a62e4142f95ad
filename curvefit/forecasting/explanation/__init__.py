"""Why a forecast is what it is: the chain's stages, and a trend and seasons under them."""
