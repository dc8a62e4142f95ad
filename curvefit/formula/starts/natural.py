"""Among parameter values that give the same curve, choose those that a person would write.

Symmetries are found by trial: change some signs, turn a phase or swap two like terms, solve the
linear parameters again, and see whether the curve has moved.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from curvefit.data.arrays import Bools, Floats
from curvefit.formula.language.expression import Node, differentiate
from curvefit.formula.solve.problem import Problem
from curvefit.formula.starts.descent import project

ROWS = 200
# The curves count as the same if they differ by this part of their size.
SAME = 1e-6
Swap = tuple[tuple[int, int], ...]


def natural_form(problem: Problem, point: Floats, start: Mapping[str, float]) -> Floats:
    """Positive widths and amplitudes, phases within a turn, terms in order; or as in `start`."""
    if problem.linear.all():
        return point
    forms = _Forms(problem, point, start)
    for _ in range(3 * len(point)):
        better = forms.with_better_signs(point)
        if better is None and (better := forms.in_better_order(point)) is None:
            break
        point = better
    return point


def natural_signs(problem: Problem, point: Floats) -> Floats:
    """As `natural_form`, but like terms keep their order."""
    forms = _Forms(problem, point, {})
    for _ in point:
        if (better := forms.with_better_signs(point)) is None:
            break
        point = better
    return point


def phase_turns(problem: Problem, point: Floats) -> Floats:
    """For each parameter that only shifts an angle, the change that makes one turn; else NaN."""
    turns = np.full(len(point), np.nan)
    for angle in problem.tree.angles:
        for name, slope in differentiate(angle, problem.values(point), problem.free)[1].items():
            if np.ptp(slope) == 0 and np.any(slope):
                turns[problem.free.index(name)] = 2 * np.pi / np.abs(slope).max()
    return turns


class _Forms:
    def __init__(self, problem: Problem, point: Floats, start: Mapping[str, float]) -> None:
        rows = np.linspace(0, len(problem.y) - 1, ROWS).astype(int)
        heights = abs(problem.y - np.median(problem.y[rows]))
        peaks = np.argpartition(-heights, min(ROWS // 4, len(heights) - 1))[: ROWS // 4]
        problem = problem.rows(np.union1d(rows, peaks))
        # Aim at the fitted curve itself, so that a true symmetry leaves no residual at all.
        curve = problem.y - problem.residuals(point) / problem.weights
        self.problem = replace(problem, y=curve)
        self.tolerance = np.sum((SAME * problem.weights * (curve - curve.mean())) ** 2)
        self.start = np.array([start.get(name, np.nan) for name in problem.free])
        self.located = np.array([name in problem.locations for name in problem.free])
        nearest = np.clip(0.0, problem.x[0], problem.x[-1])
        self.home = np.where(np.isnan(self.start), self.located * nearest, self.start)
        self.swaps = swaps(problem)

    def same_curve(self, points: Floats) -> Floats:
        """Those of `points` that give the fitted curve once their linear parameters are solved."""
        points, costs = project(self.problem, points)
        return points[costs <= self.tolerance + 4 * self.problem.floor]

    def with_better_signs(self, point: Floats) -> Floats | None:
        turns = phase_turns(self.problem, point)
        forms = self.same_curve(np.array(list(self.reflections(point, turns))))
        best = min(forms, key=lambda form: self.oddness(form, turns), default=point)
        return best if self.oddness(best, turns) < self.oddness(point, turns) else None

    def reflections(self, point: Floats, turns: Floats) -> Iterator[Floats]:
        phases = np.isfinite(turns)
        plain = np.flatnonzero(~self.problem.linear & ~phases)
        wrong = self.has_wrong_sign(point)
        flips = [(), *combinations(plain, 1), *combinations(plain, 2), tuple(plain)]
        for flip in (list(flip) for flip in flips if not flip or wrong[list(flip)].any()):
            flipped = point.copy()
            flipped[flip] *= -1
            yield flipped
            for index, sign, half in product(np.flatnonzero(phases), (1, -1), (0, 0.5)):
                turned, turn, home = flipped.copy(), turns[index], self.home[index]
                away = sign * point[index] + half * turn - home
                turned[index] = home + away - turn * np.round(away / turn)
                yield turned

    def has_wrong_sign(self, point: Floats) -> Bools:
        return np.where(self.start < 0, point > 0, point < 0)

    def oddness(self, point: Floats, turns: Floats) -> tuple[int, int, float]:
        wrong = self.has_wrong_sign(point) & np.isnan(turns)
        away = round(float(np.nansum(abs(point - self.home) / turns)), 6)
        return (wrong & ~self.problem.linear).sum(), (wrong & self.problem.linear).sum(), away

    def in_better_order(self, point: Floats) -> Floats | None:
        for swap in self.swaps:
            one, other = np.array(swap).T
            started = np.isfinite(self.start[one]) | np.isfinite(self.start[other])
            key = np.argmax(2 * started + self.located[one])
            first, second = one[key], other[key]
            exchanged = swapped(point, swap)
            if started.any():
                now, then = (
                    np.nansum((p - self.start)[[first, second]] ** 2) for p in (point, exchanged)
                )
                wanted = then < now
            else:
                wanted = point[first] > point[second]
            if wanted and len(forms := self.same_curve(exchanged[None])):
                return forms[0]
        return None


def swapped(point: Floats, swap: Swap) -> Floats:
    one, other = np.array(swap).T
    result = point.copy()
    result[one], result[other] = point[other], point[one]
    return result


def swaps(problem: Problem) -> list[Swap]:
    """For each two parts of the same shape, the pairs of searched parameters that correspond."""
    alike = defaultdict(list)
    for node in problem.tree.walk():
        if node.uses(problem.columns) and node.uses(problem.free):
            alike[_shape(node, problem)].append(
                [problem.free.index(name) for name in node.names if name in problem.free]
            )
    found = (
        tuple((a, b) for a, b in zip(one, other, strict=False) if a != b and not problem.linear[a])
        for lists in alike.values()
        for one, other in combinations(lists, 2)
    )
    return list(dict.fromkeys(filter(None, found)))


def _shape(node: Node, problem: Problem) -> tuple[object, ...]:
    return tuple(
        (part.op, len(part.args), part.number, part.name in problem.columns) for part in node.walk()
    )
