"""Fitting through outliers, with Cauchy's loss: `log(1 + (residual / scale)²)`."""

from dataclasses import replace

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.formula.patterns import robust_spread
from curvefit.formula.problem import Problem
from curvefit.formula.solver import Solution, trust_region

# The scale, in standard deviations, that costs 5% of efficiency on normal noise.
TUNING = 2.385
MEDIAN_WINDOW = 9
SCALE_UPDATES = 20


def without_spikes(problem: Problem) -> Problem:
    """Little weight on rows far from their neighbours' median, so that a search ignores them."""
    padded = np.pad(problem.y, MEDIAN_WINDOW // 2, mode="reflect")
    median = np.median(np.lib.stride_tricks.sliding_window_view(padded, MEDIAN_WINDOW), axis=1)
    usual = TUNING * robust_spread(np.diff(problem.y, append=problem.y[-1])) or np.inf
    return replace(problem, weights=problem.weights / (1 + ((problem.y - median) / usual) ** 2))


def solve_robustly(problem: Problem, point: Floats) -> Solution:
    """Minimise the loss, and estimate its scale again, until the scale settles."""
    scale = loss_scale(problem, point)
    for _ in range(SCALE_UPDATES):
        point, stopped = trust_region(problem, point, outliers_beyond=scale)
        scale, before = loss_scale(problem, point), scale
        if abs(scale / before - 1) < 0.01:
            break
    return Solution(point, problem.rss(point), stopped)


def loss_scale(problem: Problem, point: Floats) -> float:
    # A fit can make as many residuals zero as it has parameters, so those do not count.
    sizes = np.sort(abs(problem.residuals(point)))[min(len(point), len(problem.y) - 1) :]
    return max(TUNING * robust_spread(sizes), float(np.sqrt(problem.floor)))


def effective_residuals(problem: Problem, point: Floats) -> Floats:
    """ψ(r) / mean ψ′(r): residuals with which the least-squares formulas hold (Huber)."""
    residuals = problem.residuals(point)
    weight = 1 / (1 + (residuals / loss_scale(problem, point)) ** 2)
    return residuals * weight / np.mean(weight * (2 * weight - 1))
