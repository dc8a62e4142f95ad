"""Improve many points at once, by variable projection.

The linear parameters are solved exactly at every trial, and the others take Levenberg-Marquardt
steps along Kaufman's projected derivatives.
"""

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.formula.language.expression import evaluate
from curvefit.formula.solve.problem import SINGULAR, Problem

# Keeps a triangle invertible where columns vanish, and is lost in rounding otherwise.
RIDGE = 1e-15
# Numbers handled in one go: enough to hide Python's overhead, and few enough to stay in cache.
BATCH = 2**16
# A wave too fast for the spacing of x must fit this much better than its slow twin to be preferred.
ALIAS_PENALTY = 2.0
# A step from each damping is tried. The first is a plain Gauss-Newton step.
DAMPINGS = np.array([1e-25, 0.1, 10.0])
SETTLED = 1e-9


def project(problem: Problem, points: Floats) -> tuple[Floats, Floats]:
    """`(count, free)` points with their best linear parameters, and their costs `(count,)`."""
    size = max(1, BATCH // (len(problem.y) * (1 + problem.linear.sum())))
    parts = [_project(problem, points[at : at + size]) for at in range(0, len(points), size)]
    points, costs = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    return points, (costs + problem.floor) * _alias_penalty(problem, points)


def _project(problem: Problem, points: Floats) -> tuple[Floats, Floats]:
    linear = problem.linear
    points = np.where(linear, 0.0, problem.clip(points))
    residuals, basis = problem.linearise(points, linear)
    rounding = 0.0
    if linear.any():
        triangle, scales = _triangulate(basis, residuals)
        sizes = np.linalg.solve(triangle[..., :-1], triangle[..., -1:])[..., 0]
        points[:, linear] = sizes / scales
        points = problem.clip(points)
        residuals = residuals - np.einsum("cp,cpr->cr", points[:, linear], basis)
        # Vast terms that cancel leave rounding errors, which must not win by a lucky fit.
        rounding = np.finfo(float).eps * abs(sizes).sum(axis=1) * np.sqrt(len(problem.y))
    costs = (np.sqrt(np.einsum("cr,cr->c", residuals, residuals)) + rounding) ** 2
    return points, np.where(np.isfinite(costs), costs, np.inf)


def _triangulate(columns: Floats, target: Floats) -> tuple[Floats, Floats]:
    """R from the QR of `[columns / scales, target]`, less its last row, and those scales."""
    count, width, rows = columns.shape
    scales = np.abs(columns).max(axis=-1)
    scales[scales < np.finfo(float).tiny] = np.inf
    matrix = np.zeros((count, width + 1, rows + width))
    np.divide(columns, scales[..., None], out=matrix[:, :-1, :rows])
    matrix[:, :-1, rows:] = RIDGE * np.eye(width)
    matrix[:, -1, :rows] = target
    matrix[~np.isfinite(matrix.sum(axis=(1, 2))), :, :rows] = 0.0
    triangle = np.asarray(np.linalg.qr(matrix.swapaxes(1, 2), mode="r"))[:, :width]
    # A column that repeats earlier ones would be given a vast weight, to fit its rounding error.
    lengths = np.linalg.norm(triangle[..., :-1], axis=1)
    repeats = abs(np.diagonal(triangle, axis1=1, axis2=2)) < SINGULAR * lengths
    if (again := repeats.any(axis=1)).any():
        distinct = np.where(repeats[again, :, None], 0.0, columns[again])
        triangle[again], scales[again] = _triangulate(distinct, target[again])
    return triangle, scales


def _alias_penalty(problem: Problem, points: Floats) -> Floats:
    penalty = np.ones(len(points))
    if problem.tree.angles:
        middle = {name: column[len(column) // 2] for name, column in problem.columns.items()}
        middle[next(iter(middle))] += np.array([0, problem.gap])
        values = problem.values(points) | middle
        for angle in problem.tree.angles:
            ends = np.broadcast_to(evaluate(angle, values), (len(points), 2))
            penalty[abs(ends[:, 1] - ends[:, 0]) > np.pi] *= ALIAS_PENALTY
    return penalty


def descend(
    problem: Problem, points: Floats, steps: int, settled: float = SETTLED
) -> tuple[Floats, Floats]:
    """The points after at most `steps` steps each, and their costs, best first.

    A point stops once a step changes its cost by less than `settled` of it.
    """
    settled = max(settled, 10 * problem.tree.accuracy)
    points, costs = project(problem, points)
    damping = np.full(len(points), 0.01)
    moving = np.flatnonzero(np.isfinite(costs) & ~problem.linear.all())
    for _ in range(steps):
        if not len(moving):
            break
        dampings = damping[moving, None] * DAMPINGS
        trials = _trials(problem, points[moving], dampings)
        trials, trial_costs = project(problem, trials.reshape(-1, len(problem.free)))
        choice = trial_costs.reshape(dampings.shape).argmin(axis=1)
        best = np.arange(len(moving)) * len(DAMPINGS) + choice
        improvement = 1 - trial_costs[best] / costs[moving]
        better = improvement > 0
        # A term may be finite at size 1, as it is projected, and yet overflow at its true size.
        if problem.linear.any() and not problem.tree.solved:
            better &= np.isfinite(problem.residuals(trials[best]).sum(axis=-1))
        points[moving[better]] = trials[best[better]]
        costs[moving[better]] = trial_costs[best[better]]
        damping[moving] *= np.where(better, DAMPINGS[choice.clip(1)], 1000)
        moving = moving[(abs(improvement) > settled) & (damping[moving] < 1e8)]
    order = np.argsort(costs)
    return points[order], costs[order]


def _trials(problem: Problem, points: Floats, dampings: Floats) -> Floats:
    """`(count, dampings, free)`: where a step with each damping leads."""
    residuals, jacobian = problem.linearise(points)
    if problem.bounds:
        jacobian[problem.blocked(points, residuals, jacobian)] = 0.0
    linear = problem.linear.sum()
    order = np.argsort(~problem.linear, kind="stable")
    triangle, scales = _triangulate(jacobian[:, order], residuals)
    projected, target = triangle[:, linear:, linear:-1], triangle[:, linear:, -1]
    lengths = np.linalg.norm(projected, axis=1).clip(1e-7)
    left, singular, right = np.linalg.svd(projected / lengths[:, None])
    along = singular * np.einsum("cij,ci->cj", left, target)
    moves = (along[:, None] / (singular[:, None] ** 2 + dampings[..., None])) @ right
    trials = np.repeat(points[:, None], len(DAMPINGS), axis=1)
    trials[..., ~problem.linear] += moves / (lengths * scales[:, linear:])[:, None]
    return trials
