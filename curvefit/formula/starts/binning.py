"""Means of neighbouring rows: few to search, and for a smooth curve as telling as all the rows."""

from dataclasses import replace

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.formula.solve.patterns import is_patterned
from curvefit.formula.solve.problem import Problem

# Normal noise goes this many standard deviations out once in 10 billion rows.
SPIKE = 6.5
# Residuals with less than this part of y's variation may be the binning's own error.
NEGLIGIBLE = 1e-7


def can_bin(problem: Problem) -> bool:
    return all(np.array_equal(column, problem.x) for column in problem.columns.values())


def binned(problem: Problem, bins: int) -> Problem:
    """About `bins` weighted means. The first and last rows stay, to keep the formula's domain."""
    rows, largest = len(problem.y), problem.weights.max()
    firsts = np.unique(np.append(0, np.linspace(1, rows - 1, bins).astype(int)))
    squares = (problem.weights / largest) ** 2
    total = np.add.reduceat(squares, firsts)
    x, y = (np.add.reduceat(squares * one, firsts) / total for one in (problem.x, problem.y))
    columns = dict.fromkeys(problem.columns, np.maximum.accumulate(x))
    return replace(problem, columns=columns, y=y, weights=largest * np.sqrt(total))


def hides_detail(problem: Problem, point: Floats, bins: int) -> bool:
    """Whether, within the bins, the residuals hold a fast wave or a narrow peak."""
    residuals = problem.residuals(point)
    width = len(residuals) // bins
    inside = residuals[: len(residuals) // width * width].reshape(-1, width)
    inside = inside - inside.mean(axis=1, keepdims=True)
    variances = np.einsum("br,br->b", inside, inside) / (width - 1)
    if not np.isfinite(variances.sum()):
        return True
    if variances.mean() <= NEGLIGIBLE * np.var((problem.weights * problem.y)[::width]):
        return False
    # Against the bins on either side, since the noise may be of uneven size.
    around = np.pad(variances, 3, mode="reflect")
    usual = np.mean([np.roll(around, shift)[3:-3] for shift in (-3, -2, -1, 1, 2, 3)], axis=0)
    spikes = np.maximum(inside.max(axis=1), -inside.min(axis=1)) > SPIKE * np.sqrt(usual)
    return bool(spikes.any()) or is_patterned(inside.ravel(), len(inside))
