"""A fitted curve at any x, with its bands."""

from collections.abc import Mapping

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.formula.language.expression import differentiate
from curvefit.formula.language.functions import FUNCTIONS
from curvefit.formula.language.parser import parse
from curvefit.formula.results import Bands, Curve
from curvefit.formula.solve.statistics import multiplier

# Rows at a time, which bounds the memory that derivatives take.
CHUNK = 50_000


def predictors(curve: Curve) -> list[str]:
    """The columns that the curve is a function of."""
    names = () if curve.knots else parse(curve.formula).tree.names
    return [name for name in names if name not in curve.values] or ["x"]


@np.errstate(all="ignore")
def bands(curve: Curve, columns: Mapping[str, Floats], level: float) -> Bands:
    """By the delta method, in y's own units. `columns` holds "x" and the curve's predictors."""
    x = columns["x"]
    centre, error = np.empty(len(x)), np.full(len(x), np.nan)
    for rows in (slice(first, first + CHUNK) for first in range(0, len(x), CHUNK)):
        centre[rows], slopes = _linearised(curve, {n: one[rows] for n, one in columns.items()})
        if curve.root is not None:
            error[rows] = np.linalg.norm(slopes @ np.array(curve.root), axis=1) if curve.free else 0
    scatter = np.hypot(error, np.interp(x, curve.noise_at, curve.noise))
    sides = np.array([[-1], [1]]) * multiplier(level, curve.dof)
    lines = (centre, centre + sides * error, centre + sides * scatter)
    return Bands(*(_as_y(curve, line) for line in lines))


def _linearised(curve: Curve, columns: Mapping[str, Floats]) -> tuple[Floats, Floats]:
    """The values `(rows,)`, and their derivatives `(rows, free)`."""
    if curve.knots:
        from curvefit.formula.spline import spline_basis

        basis = spline_basis(np.array(curve.knots), columns["x"])
        return basis @ list(curve.values.values()), basis
    values = {**columns, **{name: np.float64(value) for name, value in curve.values.items()}}
    centre, slopes = differentiate(parse(curve.formula).tree, values, curve.free)
    jacobian = np.empty((len(columns["x"]), len(curve.free)))
    for index, name in enumerate(curve.free):
        jacobian[:, index] = slopes[name]
    return centre, jacobian


def _as_y(curve: Curve, left_side: Floats) -> Floats:
    transform = parse(curve.formula).transform
    if transform is None or (undo := FUNCTIONS[transform].inverse) is None:
        return left_side
    return undo(left_side.clip(0) if transform == "sqrt" else left_side)
