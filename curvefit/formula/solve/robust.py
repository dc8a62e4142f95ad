"""Fitting through outliers, with Cauchy's loss: `log(1 + (residual / scale)²)`."""

from dataclasses import replace

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.formula.solve.patterns import robust_spread
from curvefit.formula.solve.problem import Problem
from curvefit.formula.solve.solver import Solution, has_run_away, tangent, trust_region

# The scale, in standard deviations, that costs 5% of efficiency on normal noise.
TUNING = 2.385
# Running medians: a short one follows sharp features, and a long one outlasts runs of outliers.
WINDOWS = (7, 31)
ROUNDS = 3
SCALE_UPDATES = 20
# A row with less weight than this is reported as an outlier.
IGNORED = 0.15


def without_spikes(problem: Problem, width: int) -> Problem:
    """Little weight on rows far from their neighbours' median, so that a search ignores them."""
    padded = np.pad(problem.y, width // 2, mode="reflect")
    median = np.median(np.lib.stride_tricks.sliding_window_view(padded, width), axis=1)
    # An outlier spoils two differences, so their median would give way to half as many outliers.
    usual = 2 * TUNING * np.quantile(abs(np.diff(problem.y, append=0)), 0.25) or np.inf
    return replace(problem, weights=problem.weights / (1 + ((problem.y - median) / usual) ** 2))


def reweighted(problem: Problem, point: Floats) -> Problem:
    """The least-squares problem that the loss resembles near `point`."""
    return replace(problem, weights=problem.weights * np.sqrt(_weights(problem, point)))


def solve_robustly(problem: Problem, point: Floats) -> Solution:
    """Minimise the loss, and estimate its scale again, until the scale settles."""
    scale = loss_scale(problem, point)
    for _ in range(SCALE_UPDATES):
        point, stopped = trust_region(problem, point, outliers_beyond=scale)
        scale, before = loss_scale(problem, point), scale
        if abs(scale / before - 1) < 0.01 or not stopped:
            break
    runaway = has_run_away(problem, point, tangent(problem, point))
    return Solution(point, problem.rss(point), stopped and not runaway)


def loss(problem: Problem, point: Floats, scale: float) -> float:
    return float(np.log1p((problem.residuals(point) / scale) ** 2).sum())


def loss_scale(problem: Problem, point: Floats) -> float:
    # A fit can make as many residuals zero as it has parameters, so those do not count.
    sizes = np.sort(abs(problem.residuals(point)))[min(len(point), len(problem.y) - 1) :]
    return max(TUNING * robust_spread(sizes), float(np.sqrt(problem.floor)))


def effective_residuals(problem: Problem, point: Floats) -> Floats:
    """ψ(r) / mean ψ′(r): residuals with which the least-squares formulas hold (Huber)."""
    weights = _weights(problem, point)
    return problem.residuals(point) * weights / np.mean(weights * (2 * weights - 1))


def count_outliers(problem: Problem, point: Floats) -> int:
    return int(np.sum(_weights(problem, point) < IGNORED))


def _weights(problem: Problem, point: Floats) -> Floats:
    return 1 / (1 + (problem.residuals(point) / loss_scale(problem, point)) ** 2)
