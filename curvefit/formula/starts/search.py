"""Find start values: draw many points, improve the best, then redraw the winner part by part."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.formula.language.expression import join, with_system
from curvefit.formula.solve.patterns import has_pattern
from curvefit.formula.solve.problem import Problem
from curvefit.formula.starts.binning import binned, can_bin, hides_detail
from curvefit.formula.starts.descent import descend, project
from curvefit.formula.starts.draws import draw
from curvefit.formula.starts.peaks import Peak, PeakFit, grown, peak_terms
from curvefit.formula.starts.proposals import Proposal, sample

SEED = 0
# Rows on which draws are screened, and on which a round's finalists are compared.
SCREENING_ROWS, JUDGING_ROWS = 400, 10_000
# With more rows than this, the means of so many bins are searched first.
MANY_ROWS, BINS = 50_000, 1000
MAX_PARTS = 8
MAX_ROUNDS = 16
REAL_GAIN = 1e-4
# Peaks are placed one at a time from the first number, and from the second nothing else is tried.
SEVERAL_PEAKS, MANY_PEAKS = 3, 5
# The tolerance and the work with which equations are solved while searching.
ROUGH_TOLERANCE, ROUGH_EVALUATIONS = 1e-6, 2000
# A point whose cost is within this factor of the best may yet settle into as good a minimum.
RIVAL = 1.5


@dataclass(frozen=True)
class Effort:
    """`stages` of successive halving: the points kept, and the steps that each then takes.

    The search ends after a round with no gain or, while the residuals show a pattern, `patience`.
    """

    draws: int
    nudges: int
    stages: tuple[tuple[int, int], ...]
    patience: int
    rounds: int


CLOSED_FORM = Effort(1000, 150, ((48, 5), (12, 12), (3, 40)), 4, MAX_ROUNDS)
EQUATIONS = Effort(400, 20, ((18, 4), (5, 10), (2, 25)), 2, 5)


@dataclass(frozen=True)
class SearchResult:
    """The best `point`, and `(count, free)` others that were met with a cost near to its own."""

    point: Floats
    rivals: Floats


def search(problem: Problem, rounds: int = MAX_ROUNDS) -> SearchResult | None:
    """None if the formula was undefined at every point tried."""
    if problem.linear.all():
        points, costs = project(problem, np.zeros((1, len(problem.free))))
        return SearchResult(points[0], points[:0]) if np.isfinite(costs[0]) else None
    if len(problem.y) > MANY_ROWS and can_bin(problem):
        found = search(binned(problem, BINS), rounds)
        if found and not hides_detail(problem, found.point, BINS):
            return found
    if system := problem.tree.solved:
        rough = replace(system, tolerance=ROUGH_TOLERANCE, max_evaluations=ROUGH_EVALUATIONS)
        roughly = replace(problem, tree=with_system(problem.tree, rough))
        return _Search(roughly, EQUATIONS).run(rounds) or _Search(problem, EQUATIONS).run(1)
    if len(peaks := peak_terms(problem)) < SEVERAL_PEAKS:
        return _Search(problem, CLOSED_FORM).run(rounds)
    point = _from_peaks(problem, peaks)
    return _Search(problem, CLOSED_FORM).run(rounds * (len(peaks) < MANY_PEAKS), point)


def with_baseline(fit: PeakFit) -> PeakFit:
    """With the baseline searched for anew, under the peaks as they stand."""
    if not fit.baseline:
        return fit
    left = fit.problem.y - fit.curve([peak.tree for peak in fit.peaks])
    under = replace(fit.problem, tree=join("+", fit.baseline), y=left)
    point = found.point if (found := search(under, rounds=2)) else np.ones(len(under.free))
    return replace(fit, values=fit.values | dict(zip(under.free, point.tolist(), strict=True)))


def _from_peaks(problem: Problem, peaks: list[Peak]) -> Floats:
    trees = [peak.tree for peak in peaks]
    baseline = tuple(term for term in problem.tree.parts("+") if term not in trees)
    fit = grown(with_baseline(PeakFit(problem, baseline)), peaks)
    fit = min(fit, with_baseline(fit).refitted(), key=lambda one: one.rss)
    return np.array([fit.values[name] for name in problem.free])


class _Search:
    def __init__(self, problem: Problem, effort: Effort) -> None:
        self.problem, self.effort, self.rng = problem, effort, np.random.default_rng(SEED)
        self.from_data = self.from_residuals = Proposal.of_data(problem, self.rng)
        self.best: Floats | None = None
        self.lowest, self.idle, self.patterned = np.inf, 0, True
        self.met: list[Floats] = []

    def run(self, rounds: int, first: Floats | None = None) -> SearchResult | None:
        if first is not None:
            self.judge(first[None])
        for _ in range(min(rounds, self.effort.rounds)):
            self.judge(self.finalists())
            if self.best is not None and self.idle >= (
                self.effort.patience if self.patterned else 1
            ):
                break
        if self.best is None:
            return None
        screen = self.sample(SCREENING_ROWS)
        points, costs = project(screen, np.vstack([self.best, *self.met]))
        order = 1 + np.argsort(costs[1:])
        return SearchResult(
            self.best, points[order[costs[order] < RIVAL * costs[0] + screen.floor]]
        )

    def sample(self, size: int) -> Problem:
        return sample(size, self.from_data, self.from_residuals)

    def finalists(self) -> Floats:
        if self.best is None:
            groups = [draw(self.from_data, self.effort.draws, {})]
        else:
            groups = [draw(self.from_data, self.effort.draws // 3, {}), *self.variations(self.best)]
        points = self.successive_halving(self.sample(SCREENING_ROWS), groups)
        # A wave may have locked on to a wrong count of cycles, and equations may describe one.
        waves = self.idle and self.problem.tree.angles
        misfit = self.best is not None and self.patterned and self.problem.tree.solved
        return np.vstack([points, self.extended()]) if waves or misfit else points

    def judge(self, finalists: Floats) -> None:
        """Keep the best of them, if it is the best so far on all rows."""
        problem, rows = self.problem, self.sample(JUDGING_ROWS)
        points, costs = descend(rows, finalists, self.effort.stages[-1][1])
        self.met.append(points)
        if rows is not problem:
            points, costs = descend(problem, points[:1], steps=2)
        real = max(min(REAL_GAIN, 1 / len(problem.y)), 100 * problem.tree.accuracy)
        self.idle = 0 if costs[0] < self.lowest * (1 - real) else self.idle + 1
        if costs[0] < self.lowest:
            self.best, self.lowest = points[0], costs[0]
        if not self.idle:
            residuals = problem.residuals(points[0])
            self.from_residuals = Proposal(problem, residuals, self.rng)
            self.patterned = has_pattern(problem, residuals)

    def variations(self, best: Floats) -> Iterator[Floats]:
        """Groups of points that keep most of `best`."""
        problem, rng, parts = self.problem, self.rng, _parts(self.problem)
        for index in rng.permutation(len(parts))[:MAX_PARTS]:
            kept = {
                name: value
                for name, value, linear in zip(problem.free, best, problem.linear, strict=True)
                if not linear and name not in parts[index]
            }
            count = self.effort.draws // (3 * min(len(parts), MAX_PARTS))
            yield np.vstack(
                [draw(one, count, kept) for one in (self.from_data, self.from_residuals)]
            )
        # Nudges of every size step over what has no slope to follow: a jump, or a comb of minima.
        count = self.effort.nudges
        nudges = rng.normal(size=(count, len(best))) * 10 ** rng.uniform(-7, 0, (count, 1))
        located = np.array([name in problem.locations for name in problem.free])
        yield best + nudges * np.where(located, np.ptp(problem.x), best)

    def extended(self) -> Floats:
        """Fit a short stretch, where a wave has few cycles to miscount, and extend it in steps."""
        problem, rng = self.problem, self.rng
        rows, points = len(problem.y), None
        half = max(rows // rng.choice([8, 16, 32]), 4 * len(problem.free))
        # Equations are solved from their start, so an error there would spoil any later stretch.
        middle = 0 if problem.tree.solved else rng.integers(rows)
        while points is None or half < 2 * rows:
            stretch = problem.rows(np.arange(max(0, middle - half), min(rows, middle + half)))
            proposal = Proposal.of_data(stretch, rng)
            screen = sample(SCREENING_ROWS, proposal)
            if points is None:
                points = self.successive_halving(screen, [draw(proposal, self.effort.draws, {})])
            points, half = descend(screen, points, self.effort.stages[1][1])[0], half * 2
        return points

    def successive_halving(self, problem: Problem, groups: list[Floats]) -> Floats:
        """The finalists. Each group enters its own best, since a redrawn part starts far ahead."""
        places = -(-self.effort.stages[0][0] // len(groups))
        entrants = []
        for group in groups:
            points, costs = project(problem, group)
            order = np.argsort(costs)
            # The very best draws tend to share a valley, so reach further down the ranking too.
            ranks = np.geomspace(1, max(1, len(order) // 4 - places), places).astype(int) - 1
            entrants.append(points[order[(ranks + np.arange(places)).clip(max=len(order) - 1)]])
        points = np.vstack(entrants)
        for (_, steps), (kept, _) in pairwise(self.effort.stages):
            points, costs = descend(problem, points, steps)
            # Equal costs are mostly one minimum, but may be its twin.
            self.met.append(points[costs < RIVAL * costs[0]])
            distinct = np.append(True, ~np.isclose(costs[1:], costs[:-1], rtol=1e-6, atol=0))
            points = points[distinct][:kept]
        return points


def _parts(problem: Problem) -> list[frozenset[str]]:
    """Sets of parameters to redraw: those of each term, or of a lone term's factors, or pairs."""
    searched = frozenset(np.array(problem.free)[~problem.linear].tolist())
    pieces = [searched.intersection(node.names) for node in problem.tree.walk()]
    parts = list(dict.fromkeys(piece for piece in pieces if piece and piece != searched))
    largest = [part for part in parts if not any(part < other for other in parts)]
    pairs = [one | other for one, other in combinations(largest, 2)]
    return largest + [pair for pair in pairs if pair != searched][: len(largest)] or [searched]
