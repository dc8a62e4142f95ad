"""A fitted curve put to use: y at new x with its bands, and x from readings of y."""
