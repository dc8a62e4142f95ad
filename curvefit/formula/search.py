"""Find start values: draw many points, improve the best, then redraw the winner part by part."""

from collections.abc import Iterator
from itertools import combinations, pairwise

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.formula.clues import Clues
from curvefit.formula.descent import descend, project
from curvefit.formula.draws import draw
from curvefit.formula.patterns import has_pattern
from curvefit.formula.problem import Problem

SEED = 0
DRAWS = 1000
# Rows on which draws are screened, and on which a round's finalists are compared.
SCREENING_ROWS, JUDGING_ROWS = 400, 10_000
# (points kept, steps that each then takes): most of the work goes to the most promising.
HEATS = ((48, 5), (12, 12), (3, 40))
MAX_PARTS = 8
# Rounds without a gain before giving up, while the residuals look like noise and while they do not.
PATIENCE, PATIENCE_WITH_PATTERN = 1, 4
MAX_ROUNDS = 16
REAL_GAIN = 1e-4


def search(problem: Problem, rounds: int = MAX_ROUNDS) -> Floats | None:
    """The best point found, or None if the formula was undefined at every point tried."""
    if problem.linear.all():
        points, costs = project(problem, np.zeros((1, len(problem.free))))
        return points[0] if np.isfinite(costs[0]) else None
    rng = np.random.default_rng(SEED)
    from_data = clues = Clues(problem, problem.weights * (problem.y - np.median(problem.y)), rng)
    judge = from_data.sample(JUDGING_ROWS)
    best, lowest, idle = None, np.inf, 0
    for _ in range(rounds):
        if best is None:
            groups = [draw(from_data, DRAWS, {})]
        else:
            groups = [draw(from_data, DRAWS // 3, {}), *_variations(from_data, clues, best)]
        finalists = _race(rng.choice([from_data, clues]).sample(SCREENING_ROWS), groups)
        points, costs = descend(judge, finalists, HEATS[-1][1])
        idle = 0 if costs[0] < lowest * (1 - REAL_GAIN) else idle + 1
        if costs[0] < lowest:
            best, lowest = points[0], costs[0]
        if best is None:
            continue
        residuals = np.nan_to_num(problem.residuals(best), posinf=0, neginf=0)
        clues = Clues(problem, residuals, rng)
        if idle >= (PATIENCE_WITH_PATTERN if has_pattern(problem, residuals) else PATIENCE):
            break
    return best


def _variations(from_data: Clues, from_residuals: Clues, best: Floats) -> Iterator[Floats]:
    """Groups of points that keep most of `best`."""
    problem, rng = from_data.problem, from_data.rng
    parts = _parts(problem)
    for index in rng.permutation(len(parts))[:MAX_PARTS]:
        kept = {
            name: value
            for name, value, linear in zip(problem.free, best, problem.linear, strict=True)
            if not linear and name not in parts[index]
        }
        count = DRAWS // (3 * min(len(parts), MAX_PARTS))
        yield np.vstack([draw(clues, count, kept) for clues in (from_data, from_residuals)])


def _parts(problem: Problem) -> list[frozenset[str]]:
    """Sets of parameters to redraw: those of each term, or of a lone term's factors, or pairs."""
    searched = frozenset(np.array(problem.free)[~problem.linear].tolist())
    pieces = [searched.intersection(node.names) for node in problem.tree.walk()]
    parts = list(dict.fromkeys(piece for piece in pieces if piece and piece != searched))
    largest = [part for part in parts if not any(part < other for other in parts)]
    pairs = [one | other for one, other in combinations(largest, 2)]
    return largest + [pair for pair in pairs if pair != searched][: len(largest)] or [searched]


def _race(problem: Problem, groups: list[Floats]) -> Floats:
    """The finalists. Each group enters its own best, since a redrawn part starts far ahead."""
    places = -(-HEATS[0][0] // len(groups))
    entrants = []
    for group in groups:
        points, costs = project(problem, group)
        order = np.argsort(costs)
        # The very best draws tend to share a valley, so reach further down the ranking too.
        ranks = np.geomspace(1, max(1, len(order) // 4 - places), places).astype(int) - 1
        entrants.append(points[order[(ranks + np.arange(places)).clip(max=len(order) - 1)]])
    points = np.vstack(entrants)
    for (_, steps), (kept, _) in pairwise(HEATS):
        points, costs = descend(problem, points, steps)
        distinct = np.append(True, ~np.isclose(costs[1:], costs[:-1], rtol=1e-6, atol=0))
        points = points[distinct][:kept]
    return points
