"""From a start to the minimum: scipy's trust region, then Gauss-Newton steps while they shrink."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from curvefit.data.arrays import Bools, Floats
from curvefit.formula.language.functions import RULES
from curvefit.formula.solve.problem import SINGULAR, Problem
from curvefit.formula.starts.descent import descend

# Terms this many times larger than y, and cancelling, are on their way to infinity. The lower
# limit holds where they can no longer be told apart.
RUNAWAY, RUNAWAY_UNDETERMINED = 1e11, 1e6
OVERFLOWING = 1e280
# Converged: the step that remains is this small a part of a standard error (Bates and Watts).
OFFSET = 0.01
# Evaluations allowed: many for a small problem, and a bounded amount of work for a large one.
MAX_EVALUATIONS, MIN_EVALUATIONS, MAX_WORK = 400, 25, 10_000_000


@dataclass(frozen=True)
class Solution:
    point: Floats
    rss: float
    converged: bool


@dataclass(frozen=True)
class Tangent:
    """The problem made linear at a point.

    `root @ root.T` is `(JᵀJ)⁻¹` over the directions that the data determines. `pull` is the part of
    the residuals that lies along them, so `root @ pull` is the Gauss-Newton step.
    """

    root: Floats
    pull: Floats
    undetermined: Bools
    noise: float
    """The size of the rounding error in the residuals."""


def tangent(problem: Problem, point: Floats, hold_bounds: bool = True) -> Tangent:
    residuals, jacobian = problem.linearise(point)
    noise = np.sqrt(problem.floor) + 1e-15 * np.linalg.norm(abs(point) @ abs(jacobian))
    if hold_bounds:
        jacobian[problem.blocked(point, residuals, jacobian)] = 0.0
    scales = _scales(jacobian)
    triangle = np.asarray(np.linalg.qr(np.vstack([jacobian / scales[:, None], residuals]).T, "r"))
    left, singular, right = np.linalg.svd(triangle[:, :-1], full_matrices=False)
    strong = singular > SINGULAR * singular.max(initial=0)
    root = right[strong].T / singular[strong] / scales[:, None]
    undetermined = np.linalg.norm(right[~strong], axis=0) > 1e-4
    return Tangent(root, (triangle[:, -1] @ left)[strong], undetermined, float(noise))


def _scales(jacobian: Floats) -> Floats:
    largest = np.abs(jacobian).max(axis=1)
    return np.where(largest > 1e-300, largest, np.inf)


def solve(problem: Problem, start: Floats) -> Solution:
    """The minimum nearest to `start`, at which the formula must be defined."""
    solution = _solve(problem, start)
    if solution.converged:
        return solution
    # Projecting out the linear parameters straightens the valleys in which a trust region crawls.
    points, costs = descend(problem, solution.point[None], _evaluations(problem) // 4)
    return _solve(problem, points[0]) if costs[0] < solution.rss else solution


def _evaluations(problem: Problem) -> int:
    return int(np.clip(MAX_WORK // len(problem.y), MIN_EVALUATIONS, MAX_EVALUATIONS))


def _solve(problem: Problem, start: Floats) -> Solution:
    point, stopped = trust_region(problem, start)
    point, local = _polish(problem, point)
    rss = problem.rss(point)
    spread = np.sqrt(rss / max(len(problem.y) - len(point), 1))
    level = np.linalg.norm(local.pull) <= OFFSET * spread + local.noise
    kinked = any(RULES[node.op].kinked for node in problem.tree.walk() if node.args)
    settled = level or (kinked and stopped)
    return Solution(point, rss, bool(settled) and not has_run_away(problem, point, local))


def has_run_away(problem: Problem, point: Floats, local: Tangent) -> bool:
    if abs(point).max(initial=0) > OVERFLOWING:
        return True
    terms = abs(point[problem.linear]) @ abs(problem.linearise(point, problem.linear)[1])
    limit = RUNAWAY_UNDETERMINED if local.undetermined.any() else RUNAWAY
    return bool(np.linalg.norm(terms) > limit * np.linalg.norm(problem.weights * problem.y))


def trust_region(
    problem: Problem, start: Floats, outliers_beyond: float | None = None
) -> tuple[Floats, bool]:
    """Where scipy ends, and whether it stopped of itself. `outliers_beyond` sets Cauchy's loss."""
    if not len(start):
        return start, True
    residuals, jacobian = problem.linearise(start)
    # scipy's tolerances suit numbers near 1, so it is handed scaled moves from the start.
    size = outliers_beyond or float(np.linalg.norm(residuals)) or 1.0
    unit = size / _scales(jacobian)
    unit = np.where((unit > 0) & np.isfinite(unit), unit, 1.0)
    try:
        result = least_squares(
            lambda move: problem.residuals(start + unit * move) / size,
            np.zeros(len(start)),
            lambda move: problem.linearise(start + unit * move)[1].T * (-unit / size),
            bounds=tuple((problem.limits - start) / unit),
            x_scale="jac",
            loss="cauchy" if outliers_beyond else "linear",
            ftol=1e-12,
            xtol=1e-12,
            gtol=1e-10,
            max_nfev=_evaluations(problem),
        )
    except (ValueError, np.linalg.LinAlgError):  # An overflow on the way.
        return start, False
    point = problem.clip(start + unit * result.x)
    # The method stays strictly inside the bounds, however hard it presses on one.
    for limit in problem.limits:
        on_bound = np.where(abs(point - limit) < 1e-6 * unit, limit, point)
        if (on_bound != point).any() and problem.rss(on_bound) <= problem.rss(point) * (1 + 1e-6):
            point = on_bound
    return point, result.status > 0


def _polish(problem: Problem, point: Floats) -> tuple[Floats, Tangent]:
    """The sum of squares stops changing at about 8 digits, but the steps go on shrinking."""
    local = tangent(problem, point)
    size = np.sqrt(problem.rss(point))
    for _ in range(_evaluations(problem) // 4):
        trial = problem.clip(point + local.root @ local.pull)
        if (
            np.linalg.norm(local.pull) < 1e-13 * size
            or problem.rss(trial) > (size + local.noise) ** 2
        ):
            break
        there = tangent(problem, trial)
        if not np.linalg.norm(there.pull) < np.linalg.norm(local.pull):
            break
        point, local = trial, there
    return point, local
