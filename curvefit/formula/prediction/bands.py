"""A fitted curve at any x, with its bands."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy import special

from curvefit.data.arrays import Floats
from curvefit.formula.fitting.posing import left_side
from curvefit.formula.language.expression import differentiate
from curvefit.formula.language.functions import FUNCTIONS
from curvefit.formula.language.parser import parse
from curvefit.formula.results import Bands, Curve, Points
from curvefit.formula.solve.likelihoods import LIKELIHOODS
from curvefit.formula.solve.statistics import multiplier

# Rows at a time, which bounds the memory that derivatives take.
CHUNK = 50_000
HALVINGS = 40

parsed = lru_cache(64)(parse)


def predictors(curve: Curve) -> list[str]:
    """The columns that the curve is a function of."""
    names = () if curve.knots else parsed(curve.formula).tree.names
    return [name for name in names if name not in curve.values] or ["x"]


@np.errstate(all="ignore")
def values_at(curve: Curve, columns: Mapping[str, Floats]) -> Floats:
    """The curve alone, in y's own units."""
    centre = _linearised(replace(curve, free=()), columns)[0]
    return as_y(curve, np.broadcast_to(centre, len(columns["x"])))


@np.errstate(all="ignore")
def bands(
    curve: Curve, columns: Mapping[str, Floats], level: float, own: Points | None = None
) -> Bands:
    """By the delta method, in y's own units. `columns` holds "x" and the curve's predictors.

    `own` has the sigma or the trials of these very rows, where they are known.
    """
    x = columns["x"]
    centre, error = np.empty(len(x)), np.full(len(x), np.nan)
    for rows in (slice(first, first + CHUNK) for first in range(0, len(x), CHUNK)):
        centre[rows], slopes = _linearised(curve, {n: one[rows] for n, one in columns.items()})
        if curve.root is not None:
            along = slopes @ np.reshape(curve.root, (len(curve.free), -1)) if curve.free else slopes
            error[rows] = np.hypot.reduce(along, axis=1, initial=0)
    factor, sides = multiplier(level, curve.dof), np.array([[-1], [1]])
    noise = _noise(curve, columns, centre, level, own)
    reach, limits = factor * noise, (-np.inf, np.inf)
    if likelihood := LIKELIHOODS.get(curve.distribution):
        tails = special.ndtr(sides * factor)
        reach, limits = abs(likelihood.quantile(tails, centre, noise) - centre), likelihood.limits
    lines = (centre + sides * factor * error, centre + sides * np.hypot(factor * error, reach))
    return Bands(as_y(curve, centre), *(as_y(curve, line.clip(*limits)) for line in lines))


def _noise(
    curve: Curve, columns: Mapping[str, Floats], centre: Floats, level: float, own: Points | None
) -> Floats:
    if own and own.trials is not None:
        return curve.spread / np.sqrt(own.trials)
    if own is None or own.sigma is None:
        usual = _as_one_normal(np.array(curve.noise_mix), level) if curve.noise_mix else curve.noise
        return np.interp(columns["x"], curve.noise_at, usual)
    return curve.spread * row_noise(curve, replace(own, columns=dict(columns)), centre)


def row_noise(curve: Curve, own: Points, centre: Floats) -> Floats:
    """What the rows' sigmas of y and x add up to, on the scale of the formula's left side."""
    columns, noise = own.columns, left_side(_transform(curve), as_y(curve, centre), own.sigma)[1]
    if own.x_sigma is not None:
        moving = [name for name, one in columns.items() if np.array_equal(one, columns["x"])]
        ends = (dict.fromkeys(moving, columns["x"] + side * own.x_sigma) for side in (-1, 1))
        low, high = (_linearised(curve, {**columns, **end})[0] for end in ends)
        noise = np.hypot(noise, np.nan_to_num(high - low) / 2)
    return noise


def _as_one_normal(mixes: Floats, level: float) -> Floats:
    """For each row of deviations, that of the normal whose interval is as wide as their mix's."""
    factor, low, high = multiplier(level, None), mixes.min(axis=1), mixes.max(axis=1)
    for _ in range(HALVINGS):
        middle = np.sqrt(low) * np.sqrt(high)
        enough = special.ndtr(factor * middle[:, None] / mixes).mean(axis=1) > 0.5 + level / 200
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    return high


def _linearised(curve: Curve, columns: Mapping[str, Floats]) -> tuple[Floats, Floats]:
    """The values `(rows,)`, and their derivatives `(rows, free)`."""
    if curve.knots:
        from curvefit.formula.fitting.spline import spline_basis

        basis = spline_basis(np.array(curve.knots), columns["x"])
        return basis @ list(curve.values.values()), basis
    values = {**columns, **{name: np.float64(value) for name, value in curve.values.items()}}
    centre, slopes = differentiate(parsed(curve.formula).tree, values, curve.free)
    jacobian = np.empty((len(columns["x"]), len(curve.free)))
    for index, name in enumerate(curve.free):
        jacobian[:, index] = slopes.get(name, 0.0)
    return centre, jacobian


def _transform(curve: Curve) -> str | None:
    return parsed(curve.formula).transform


def as_y(curve: Curve, left: Floats) -> Floats:
    """From values of the formula's left side, such as log(y)."""
    transform = _transform(curve)
    if transform is None or (undo := FUNCTIONS[transform].inverse) is None:
        return left
    return undo(left.clip(0) if transform == "sqrt" else left)
