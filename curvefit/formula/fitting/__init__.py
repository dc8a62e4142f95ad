"""From points and a plan to fitted curves: one formula, a ranking of families, or a spline."""
