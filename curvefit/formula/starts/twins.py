"""A second minimum that fits as well as the first, and is not the first under other names."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np
from scipy import special

from curvefit.data.arrays import Bools, Floats
from curvefit.formula.language.expression import Node
from curvefit.formula.solve.joint import Joint, descend_jointly
from curvefit.formula.solve.problem import Problem
from curvefit.formula.solve.solver import Solution, solve_at_scale, tangent
from curvefit.formula.starts.binning import binned, can_bin
from curvefit.formula.starts.descent import descend, project
from curvefit.formula.starts.natural import Swap, natural_signs, swapped, swaps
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
        if not _is_sound(twin) or not len(_distinct(problem, _felt(twin)[None], _felt(solution))):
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


def about_joint_twin(joint: Joint, point: Floats) -> Iterator[str]:
    """The warning for curves that share parameters, if like parts can trade places in all."""
    points, rss, first = point[joint.places], joint.rss(point), joint.parts[0]
    for swap in _exchanges(first):
        start = joint.gathered(np.array([swapped(one, swap) for one in points]))
        other, cost = descend_jointly(joint, start)
        twin = other[joint.places[0]]
        if abs(cost - rss) <= TIED * rss + 4 * first.floor and len(
            _distinct(first, twin[None], points[0])
        ):
            pair = (
                Solution(one, cost, True, first, tangent(first, one)) for one in (points[0], twin)
            )
            yield _warning("The same curves come from other values: for the first,", *pair)
            return


def _is_sound(solution: Solution) -> bool:
    return solution.converged and not solution.tangent.undetermined.any()


def _felt(solution: Solution) -> Floats:
    """With 0 for each value that is only rounding error, as an offset is in exact data."""
    problem, point = solution.problem, solution.point
    effects = abs(point) * np.linalg.norm(problem.scoring(point)[1], axis=1)
    return np.where(effects < TIED * problem.size, 0.0, point)


def _climb(solution: Solution, point: Floats) -> float:
    """How much higher the cost would be at `point`, if the model were linear about `solution`."""
    return float(
        np.sum(((point - solution.point) @ solution.problem.scoring(solution.point)[1]) ** 2)
    )


def _warning(opening: str, solution: Solution, twin: Solution) -> str:
    moved = np.flatnonzero(~_close(_felt(twin), _felt(solution)))
    values = listed([f"{solution.problem.free[at]} = {twin.point[at]:.4g}" for at in moved])
    return f"{opening} {values}. The data cannot choose: use --bound to do so."


def _candidates(problem: Problem, point: Floats, rivals: Floats, slack: float) -> Iterator[Floats]:
    """Where `rivals`, and `point` with like parts exchanged, settle within `slack` of its cost."""
    exchanged = [swapped(point, swap) for swap in _exchanges(problem)]
    if not exchanged and not len(_distinct(problem, rivals, point)):
        return
    if len(problem.y) > MANY_ROWS and can_bin(problem):
        slack *= len(problem.y) / BINS
        problem = binned(problem, BINS)
    points, costs = project(problem, np.vstack([point, rivals, *exchanged]))
    limit = costs[0] * (1 + slack) + 4 * problem.floor
    if len(others := _distinct(problem, points[costs <= RIVAL * limit], point)):
        others, costs = descend(problem, others[:MOST_DESCENDED], STEPS)
        for other in _distinct(problem, others[costs <= limit], point)[:MOST_SOLVED]:
            yield from _distinct(problem, natural_signs(problem, other)[None], point)


def _exchanges(problem: Problem) -> list[Swap]:
    """Equations show no like parts, and any two of their parameters may have traded places."""
    if not problem.tree.solved:
        return swaps(problem)
    return [(pair,) for pair in combinations(np.flatnonzero(~problem.linear).tolist(), 2)]


def _distinct(problem: Problem, points: Floats, point: Floats) -> Floats:
    """Less those that repeat `point` or each other."""
    seen = [point]
    for one in points:
        alike = _close(np.sort(abs(np.array(seen))), np.sort(abs(one))).all(axis=1)
        if not any(_is_relabelled(problem, one, seen[at]) for at in np.flatnonzero(alike)):
            seen.append(one)
    return np.array(seen)[1:]


def _is_relabelled(problem: Problem, one: Floats, other: Floats) -> bool:
    """Whether values of the same sizes differ only in signs, or in the order of like terms.

    Two peaks may trade their names, but two steps of a reaction may not trade their rates.
    """

    def form(node: Node, point: Floats) -> str:
        if node.op == "name" and node.name in problem.free:
            return f"#{_close(other, point[problem.free.index(node.name)]).argmax()}"
        args = [form(arg, point) for arg in node.args]
        args = sorted(args) if node.op in ("+", "*") else args
        return f"{node.op} {node.name} {node.number}({','.join(args)})"

    if _close(one, other).all() or not _close(np.sort(one), np.sort(other)).all():
        return True
    return form(problem.tree, one) == form(problem.tree, other)


def _close(one: Floats, other: Floats) -> Bools:
    return abs(one - other) <= DIFFERENT * abs(other)


def _is_more_natural(problem: Problem, one: Floats, other: Floats) -> bool:
    """Positive values, then like terms in rising order, then a first step that is the faster."""
    if fewer := np.count_nonzero(other < 0) - np.count_nonzero(one < 0):
        return bool(fewer > 0)
    for first, second in (swap[0] for swap in swaps(problem)):
        if np.allclose(one[[first, second]], other[[second, first]], rtol=DIFFERENT, atol=0):
            return bool(one[first] < one[second])
    first = int(np.argmin(_close(one, other)))
    return bool(one[first] > other[first])
