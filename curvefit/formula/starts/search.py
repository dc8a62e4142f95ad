"""Find start values: draw many points, improve the best, then redraw the winner part by part."""

from collections.abc import Iterator
from itertools import combinations, pairwise

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.formula.solve.patterns import has_pattern
from curvefit.formula.solve.problem import Problem
from curvefit.formula.starts.descent import descend, project
from curvefit.formula.starts.draws import draw
from curvefit.formula.starts.guesses import Clues, sample

SEED = 0
DRAWS, NUDGES = 1000, 150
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
    from_data = from_residuals = Clues.of_data(problem, rng)
    best, lowest, idle, patience = None, np.inf, 0, PATIENCE_WITH_PATTERN
    for _ in range(rounds):
        groups = [draw(from_data, DRAWS if best is None else DRAWS // 3, {})]
        if best is not None:
            groups += _variations(from_data, from_residuals, best)
        finalists = _race(sample(SCREENING_ROWS, from_data, from_residuals), groups)
        if idle and problem.tree.angles:
            finalists = np.vstack([finalists, _grown(problem, rng)])
        point, cost = _winner(problem, sample(JUDGING_ROWS, from_data, from_residuals), finalists)
        idle = 0 if cost < lowest * (1 - min(REAL_GAIN, 1 / len(problem.y))) else idle + 1
        if cost < lowest:
            best, lowest = point, cost
        if not idle:
            residuals = problem.residuals(point)
            from_residuals = Clues(problem, residuals, rng)
            patience = PATIENCE_WITH_PATTERN if has_pattern(problem, residuals) else PATIENCE
        if best is not None and idle >= patience:
            break
    return best


def _winner(problem: Problem, judge: Problem, finalists: Floats) -> tuple[Floats, float]:
    """The best finalist on the rows of `judge`, and its cost on all rows."""
    points, costs = descend(judge, finalists, HEATS[-1][1])
    if judge is not problem:
        points, costs = descend(problem, points[:1], steps=2)
    return points[0], costs[0]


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
    # Nudges of every size step over what has no slope to follow: a jump, or a fine comb of minima.
    nudges = rng.normal(size=(NUDGES, len(best))) * 10 ** rng.uniform(-7, 0, (NUDGES, 1))
    located = np.array([name in problem.locations for name in problem.free])
    yield best + nudges * np.where(located, np.ptp(problem.x), best)


def _grown(problem: Problem, rng: np.random.Generator) -> Floats:
    """Fit a short stretch, where a wave has few cycles to miscount, and extend it by degrees."""
    rows, points = len(problem.y), None
    half = max(rows // rng.choice([8, 16, 32]), 4 * len(problem.free))
    middle = rng.integers(rows)
    while points is None or half < 2 * rows:
        stretch = problem.rows(np.arange(max(0, middle - half), min(rows, middle + half)))
        clues = Clues.of_data(stretch, rng)
        screen = sample(SCREENING_ROWS, clues)
        if points is None:
            points = _race(screen, [draw(clues, DRAWS, {})])
        points, half = descend(screen, points, HEATS[1][1])[0], half * 2
    return points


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
