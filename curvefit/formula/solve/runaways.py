"""Parameters on their way to infinity, which a solver takes for settled: nothing moves them."""

from collections.abc import Collection

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.formula.solve.problem import Problem
from curvefit.formula.starts.descent import project

# A value has run away if it may be this many times larger or smaller, and the fit stay the same.
FACTOR = 1e3
# The part by which two sums of squares may differ and still be the same.
SAME = 1e-4
# Smaller values are tried at so many places, down to this part of 1 or of the value.
PLACES, SMALLEST = 12, 1e-9


def runaways(problem: Problem, point: Floats, suspects: Collection[str]) -> list[str]:
    """Those `suspects` that fit only if vast, with the linear parameters that grow beside them.

    In `V*x/(K + x)`, a far smaller K fits worse whatever V is. In `a*x/b` no b does, so those two
    merely cannot be told apart.
    """
    found = np.zeros(len(point), dtype=bool)
    for at, name in enumerate(problem.free):
        if name not in suspects or problem.linear[at] or not point[at]:
            continue
        plain = problem.near(point)
        (larger, *_), costs = _scaled(plain, point, at, np.array([FACTOR, 1, 1 / FACTOR]))
        rss = costs[1]
        same = SAME * rss + 2 * plain.floor
        if larger[at] != FACTOR * point[at] or not (abs(costs - rss) <= same).all():
            continue
        least = SMALLEST / max(abs(point[at]), 1)
        costs = _scaled(plain, point, at, np.geomspace(FACTOR**-2, least, PLACES))[1]
        if (costs[np.isfinite(costs)] > rss + same).any():
            found |= abs(larger) > np.sqrt(FACTOR) * np.where(point, abs(point), np.inf)
    return [name for name, gone in zip(problem.free, found, strict=True) if gone]


def _scaled(problem: Problem, point: Floats, at: int, factors: Floats) -> tuple[Floats, Floats]:
    """The points with one value scaled and the linear ones solved again, and their costs."""
    points = np.tile(point, (len(factors), 1))
    points[:, at] *= factors
    points = project(problem, problem.clip(points))[0]
    return points, np.array([problem.rss(one) for one in points])
