"""Whether residuals look like noise."""

import numpy as np
from scipy import fft

from curvefit.data.arrays import Floats
from curvefit.formula.solve.problem import Problem

# Each test is passed by all but about 1 in 1,000 sets of pure noise.
NEIGHBOUR_SCORE = 3.1
WAVE_SCORE = np.log(1000)
GROWTH_SCORE = 3.1


def has_pattern(problem: Problem, residuals: Floats) -> bool:
    """Whether, along any column, neighbours are alike or one wave stands out."""
    if residuals @ residuals <= problem.floor:
        return False
    orders = (np.argsort(column, kind="stable") for column in problem.columns.values())
    return any(is_patterned(residuals[order], len(problem.free)) for order in orders)


def is_patterned(residuals: Floats, parameters: int) -> bool:
    rows = len(residuals)
    unit = residuals / np.linalg.norm(residuals)
    # Each fitted parameter makes neighbours a little less alike than chance would.
    alike = unit[1:] @ unit[:-1] + min(parameters, rows / 4) / rows
    strongest = np.abs(fft.rfft(unit.astype(np.float32))).max() ** 2
    return bool(alike * np.sqrt(rows) > NEIGHBOUR_SCORE or strongest > np.log(rows) + WAVE_SCORE)


def robust_spread(residuals: Floats) -> float:
    """The standard deviation of normal noise with this median size. Outliers barely move it."""
    return 1.4826 * float(np.median(np.abs(residuals)))


def growth(curve: Floats, residuals: Floats) -> float | None:
    """The power of the curve's height by which the residuals grow, if they plainly do."""
    height, sizes = abs(curve), abs(residuals)
    if len(height) < 15 or not np.ptp(height) or not np.ptp(sizes):
        return None
    # Ranks show a steady growth, and values a narrow peak. Capping keeps one outlier from it.
    ranks = [np.argsort(np.argsort(one, kind="stable")) for one in (height, sizes)]
    capped = sizes.clip(max=np.partition(sizes, -3)[-3])
    link = np.fmax(np.corrcoef(ranks[0], ranks[1])[0, 1], np.corrcoef(height, capped)[0, 1] / 1.2)
    if not np.arctanh(link) * np.sqrt(len(height) - 3) > GROWTH_SCORE:
        return None
    high = height > height.mean()
    rises = (np.log(one[high].mean() / one[~high].mean()) for one in (sizes, height))
    return float(np.divide(*rises))
