"""From a start to the minimum: Gauss-Newton steps while they shrink, else a trust region first."""

from dataclasses import dataclass, replace

import numpy as np

from curvefit.data.arrays import Bools, Floats
from curvefit.formula.solve.problem import Problem, is_extreme
from curvefit.formula.starts.descent import descend

# Terms this many times larger than y, and cancelling, are on their way to infinity. The lower
# limit holds where they can no longer be told apart.
RUNAWAY, RUNAWAY_UNDETERMINED = 1e11, 1e6
OVERFLOWING = 1e280
# Converged: the step that remains is this small a part of a standard error (Bates and Watts).
OFFSET = 0.01
# Evaluations allowed: many for a small problem, and a bounded amount of work for a large one.
MAX_EVALUATIONS, MIN_EVALUATIONS, MAX_WORK = 400, 25, 10_000_000
# From this many on, the work of a step grows with the square of their number.
MANY_PARAMETERS = 10
SCALE_UPDATES = 60
# From this many rows on, a pass over them costs more than the last digits of a value are worth.
MANY_ROWS = 20_000
# Rows that are evaluated in one go, so that their arrays stay in cache.
BLOCK = 2**14

Reduced = tuple[Floats, Floats, float]
"""R from the QR of `[jacobian / scales, residuals]`, those scales, and the sum of squares."""


@dataclass(frozen=True)
class Solution:
    point: Floats
    rss: float
    converged: bool
    problem: Problem
    """With the objective's scale as it settled."""
    tangent: "Tangent"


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
    linear_terms: float
    """The size of the linear parameters' terms, before they cancel."""
    rss: float


def tangent(problem: Problem, point: Floats, hold_bounds: bool = True) -> Tangent:
    hold = hold_bounds and bool(problem.bounds)
    triangle, scales, rss = _by_normal_equations(problem, point, hold) or _by_qr(
        problem, point, hold
    )
    rss = rss if problem is problem.plain else problem.rss(point)
    terms = abs(point) * np.linalg.norm(triangle[:, :-1], axis=0) * np.nan_to_num(scales, posinf=0)
    left, singular, right = np.linalg.svd(triangle[:, :-1], full_matrices=False)
    strong = singular > problem.singular * singular.max(initial=0)
    return Tangent(
        root=right[strong].T / singular[strong] / scales[:, None],
        pull=(triangle[:, -1] @ left)[strong],
        undetermined=np.linalg.norm(right[~strong], axis=0) > 1e-4,
        noise=float(np.sqrt(problem.floor) + 1e-15 * terms.sum()),
        linear_terms=float(terms[problem.linear].sum()),
        rss=rss if np.isfinite(rss) else np.inf,
    )


def _by_qr(problem: Problem, point: Floats, hold: bool) -> Reduced:
    residuals, jacobian = problem.scoring(point)
    if hold:
        jacobian[problem.blocked(point, residuals, jacobian)] = 0.0
    scales = _scales(jacobian)
    matrix = np.nan_to_num(np.vstack([jacobian / scales[:, None], residuals]), copy=False)
    return np.asarray(np.linalg.qr(matrix.T, "r")), scales, float(residuals @ residuals)


def _by_normal_equations(problem: Problem, point: Floats, hold: bool) -> Reduced | None:
    """Several times quicker on many rows, and as good when well conditioned."""
    rows = len(problem.y)
    if rows <= MANY_ROWS or not len(point) or (hold and (point == problem.limits).any()):
        return None
    parts = [problem]
    if problem is problem.plain and not problem.tree.solved:
        parts = [problem.rows(slice(at, at + BLOCK)) for at in range(0, rows, BLOCK)]
    gram, push, rss = np.zeros((len(point), len(point))), np.zeros(len(point)), 0.0
    for residuals, jacobian in (part.scoring(point) for part in parts):
        gram += jacobian @ jacobian.T
        push += jacobian @ residuals
        rss += float(residuals @ residuals)
    scales = np.sqrt(np.diag(gram))
    gram = gram / scales / scales[:, None]
    if not (np.isfinite(gram).all() and np.linalg.cond(gram) < 1e6):
        return None
    lower = np.linalg.cholesky(gram)
    return np.column_stack([lower.T, np.linalg.solve(lower, push / scales)]), scales, rss


def _scales(jacobian: Floats) -> Floats:
    largest = np.abs(jacobian).max(axis=1)
    return np.where(largest > np.finfo(float).tiny, largest, np.inf)


def solve(problem: Problem, start: Floats) -> Solution:
    """The minimum nearest to `start`, at which the formula must be defined."""
    problem = rescaled(problem, start)
    for _ in range(SCALE_UPDATES):
        solution = solve_at_scale(problem, start)
        start, problem = solution.point, rescaled(problem, solution.point)
        if problem is solution.problem or not solution.converged:
            break
    return solution


def rescaled(problem: Problem, point: Floats) -> Problem:
    objective = problem.objective.rescaled(problem, point)
    return problem if objective is problem.objective else replace(problem, objective=objective)


def solve_at_scale(problem: Problem, start: Floats) -> Solution:
    """As `solve`, but the objective keeps the scale that it has."""
    solution = _polished(problem, start, stopped=False)
    if not solution.converged:
        solution = _polished(problem, *_trust_region(problem, solution.point))
    if solution.converged:
        return solution
    # Projecting out the linear parameters straightens the valleys in which a trust region crawls.
    near = problem.near(solution.point)
    point = descend(near, solution.point[None], _evaluations(problem) // 4)[0][0]
    if problem.rss(point) + problem.floor < solution.rss:
        return _polished(problem, *_trust_region(problem, point))
    return solution


def _evaluations(problem: Problem) -> int:
    work = len(problem.y) * max(1, len(problem.free) / MANY_PARAMETERS) ** 2
    return int(np.clip(MAX_WORK // work, MIN_EVALUATIONS, MAX_EVALUATIONS))


def _polished(problem: Problem, start: Floats, stopped: bool) -> Solution:
    """`stopped` says that a trust region came to rest here, which at a kink is all there is."""
    point, local = _polish(problem, start)
    spread = np.sqrt(local.rss / max(len(problem.y) - len(point), 1))
    level = np.linalg.norm(local.pull) <= OFFSET * spread + local.noise
    settled = level or (stopped and problem.tree.kinked)
    converged = bool(settled) and not _has_run_away(problem, point, local)
    return Solution(point, local.rss, converged, problem, local)


def _has_run_away(problem: Problem, point: Floats, local: Tangent) -> bool:
    limit = RUNAWAY_UNDETERMINED if local.undetermined.any() else RUNAWAY
    vast = local.linear_terms > limit * problem.size
    overflowing = abs(point).max(initial=0) > OVERFLOWING and not is_extreme(problem.y)
    return bool(vast or overflowing or np.isinf(local.rss))


def _trust_region(problem: Problem, start: Floats) -> tuple[Floats, bool]:
    """Where scipy ends, and whether it stopped of itself."""
    # Most fits never get here, and scipy.optimize takes longer to import than they take.
    from scipy.optimize import least_squares

    if not len(start):
        return start, True
    residuals, jacobian = problem.linearise(start)
    # scipy's tolerances suit numbers near 1, so it is handed scaled moves from the start.
    size = float(np.linalg.norm(residuals)) or 1.0
    unit = size / _scales(jacobian)
    unit = np.where((unit > 0) & np.isfinite(unit), unit, 1.0)
    try:
        result = least_squares(
            lambda move: problem.residuals(start + unit * move) / size,
            np.zeros(len(start)),
            lambda move: problem.linearise(start + unit * move)[1].T * (-unit / size),
            bounds=tuple((problem.limits - start) / unit),
            x_scale="jac",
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
    size = np.sqrt(local.rss)
    enough = size * max(problem.objective.precision, 1e-8 * (len(problem.y) > MANY_ROWS))
    for _ in range(_evaluations(problem) // 4):
        if np.linalg.norm(local.pull) <= enough:
            break
        trial = problem.clip(point + local.root @ local.pull)
        there = tangent(problem, trial)
        shrinks = np.linalg.norm(there.pull) < np.linalg.norm(local.pull)
        if not shrinks or there.rss > (size + local.noise) ** 2:
            break
        point, local = trial, there
    return point, local
