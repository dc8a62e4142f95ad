"""A second minimum that fits as well as the first, and is not the first under other names."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy import special

from curvefit.data.arrays import Floats
from curvefit.formula.solve.problem import Problem
from curvefit.formula.solve.solver import Solution, solve_at_scale
from curvefit.formula.starts.binning import binned, can_bin
from curvefit.formula.starts.descent import descend, project
from curvefit.formula.starts.natural import natural_signs, swapped, swaps
from curvefit.formula.starts.search import BINS, MANY_ROWS, RIVAL
from curvefit.text import listed, number

# Values count as different if they differ by this part of their size, and costs by this part.
DIFFERENT, TIED = 0.01, 1e-6
# A minimum fits as well if a test at this level would not reject it.
LEVEL = 0.95
# Two minima are apart if the curvature at each would put the other this many times too high.
APART = 4
MOST_DESCENDED, MOST_SOLVED, STEPS = 10, 3, 20


def with_twin(
    solution: Solution, rivals: Floats, start: Mapping[str, float]
) -> tuple[Solution, list[str]]:
    """The solution to report, and a warning if it has a twin among the search's `rivals`."""
    problem, point = solution.problem, solution.point
    if problem.linear.all() or not _is_sound(solution):
        return solution, []
    dof = max(len(problem.y) - len(point), 1)
    margin = solution.rss / dof * special.fdtri(1, dof, LEVEL)
    for other in _candidates(problem.near(point), point, rivals, 2 * margin / (solution.rss or 1)):
        twin = solve_at_scale(problem, other)
        if not _is_sound(twin) or not len(_distinct(twin.point[None], point)):
            continue
        if abs(twin.rss - solution.rss) <= TIED * solution.rss + 4 * problem.floor:
            if not start and _is_more_natural(problem, twin.point, point):
                solution, twin = twin, solution
            return solution, [_warning("The same curve comes from", solution, twin)]
        climb = min(_climb(solution, twin.point), _climb(twin, point))
        if twin.rss <= solution.rss + margin and climb > APART * margin:
            if not start and twin.rss < solution.rss:
                solution, twin = twin, solution
            against = f"RSS {number(twin.rss)} against {number(solution.rss)}"
            return solution, [_warning(f"As good a fit ({against}) comes from", solution, twin)]
    return solution, []


def _is_sound(solution: Solution) -> bool:
    return solution.converged and not solution.tangent.undetermined.any()


def _climb(solution: Solution, point: Floats) -> float:
    """How much higher the cost would be at `point`, if the model were linear about `solution`."""
    return float(
        np.sum(((point - solution.point) @ solution.problem.scoring(solution.point)[1]) ** 2)
    )


def _warning(opening: str, solution: Solution, twin: Solution) -> str:
    moved = np.flatnonzero(abs(twin.point - solution.point) > DIFFERENT * abs(solution.point))
    values = listed([f"{solution.problem.free[at]} = {twin.point[at]:.4g}" for at in moved])
    return f"{opening} {values}. The data cannot choose: use --bound to do so."


def _candidates(problem: Problem, point: Floats, rivals: Floats, slack: float) -> Iterator[Floats]:
    """Where `rivals`, and `point` with like parts exchanged, settle within `slack` of its cost."""
    exchanged = [swapped(point, swap) for swap in swaps(problem)]
    if not exchanged and not len(_distinct(rivals, point)):
        return
    if len(problem.y) > MANY_ROWS and can_bin(problem):
        slack *= len(problem.y) / BINS
        problem = binned(problem, BINS)
    points, costs = project(problem, np.vstack([point, rivals, *exchanged]))
    limit = costs[0] * (1 + slack) + 4 * problem.floor
    if len(others := _distinct(points[costs <= RIVAL * limit], point)):
        others, costs = descend(problem, others[:MOST_DESCENDED], STEPS)
        for other in _distinct(others[costs <= limit], point)[:MOST_SOLVED]:
            yield from _distinct(natural_signs(problem, other)[None], point)


def _distinct(points: Floats, point: Floats) -> Floats:
    """Less those that repeat `point` or each other, but for the order and signs of the values."""
    kept, seen = [], [np.sort(abs(point))]
    for at, sizes in enumerate(np.sort(abs(points))):
        if not (abs(sizes - seen) <= DIFFERENT * sizes).all(axis=1).any():
            kept.append(at)
            seen.append(sizes)
    return points[kept]


def _is_more_natural(problem: Problem, one: Floats, other: Floats) -> bool:
    """Positive values, then like terms in rising order, then a first step that is the faster."""
    if fewer := np.sum(other < 0) - np.sum(one < 0):
        return bool(fewer > 0)
    for first, second in (swap[0] for swap in swaps(problem)):
        if np.allclose(one[[first, second]], other[[second, first]], rtol=DIFFERENT, atol=0):
            return bool(one[first] < one[second])
    first = np.argmax(abs(one - other) > DIFFERENT * abs(other))
    return bool(one[first] > other[first])
