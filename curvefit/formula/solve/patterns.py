"""Whether residuals look like noise."""

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.formula.solve.problem import Problem

# Each test is passed by all but about 1 in 1,000 sets of pure noise.
NEIGHBOUR_SCORE = 3.1
WAVE_SCORE = np.log(1000)


def has_pattern(problem: Problem, residuals: Floats) -> bool:
    """Whether, along any column, neighbours are alike or one wave stands out."""
    if residuals @ residuals <= problem.floor:
        return False
    orders = (np.argsort(column, kind="stable") for column in problem.columns.values())
    return any(_is_patterned(residuals[order], len(problem.free)) for order in orders)


def _is_patterned(residuals: Floats, parameters: int) -> bool:
    rows = len(residuals)
    unit = residuals / np.linalg.norm(residuals)
    # Each fitted parameter makes neighbours a little less alike than chance would.
    alike = unit[1:] @ unit[:-1] + min(parameters, rows / 4) / rows
    strongest = np.abs(np.fft.rfft(unit)).max() ** 2
    return bool(alike * np.sqrt(rows) > NEIGHBOUR_SCORE or strongest > np.log(rows) + WAVE_SCORE)


def robust_spread(residuals: Floats) -> float:
    """The standard deviation of normal noise with this median size. Outliers barely move it."""
    return 1.4826 * float(np.median(np.abs(residuals)))
