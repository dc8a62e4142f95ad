"""Values computed from the parameters, of one curve or between curves."""
