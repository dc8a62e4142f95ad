"""The rows that shapes are fitted to, and the score by which fitted shapes are ranked.

The score is a description length in nats: that of the residuals, the shape, and each free constant
to the precision that the data supports. The lowest is the best.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.formula.discovery.program import Program
from curvefit.formula.discovery.shapes import (
    BRACKET,
    COLUMN,
    COLUMN_COST,
    TERM_COST,
    Shape,
    all_factors,
    cost,
    fastest_wave,
    has_pole,
    key,
    size,
)
from curvefit.formula.discovery.units import units_cost

# A free constant's usual description length, for comparing shapes whatever the noise.
CONSTANT_COST = 5.0
# The fewer the rows, the likelier that an odd shape fits them by luck. At this many rows, what a
# shape's description has beyond a straight line's counts double.
LUCKY_ROWS, LINE_COST = 5, COLUMN_COST + TERM_COST
# Noise is taken to be of one size, unless the residuals speak against that by this much.
RELATIVE_NOISE_COST = 2.0
# Errors below this share of y's spread are rounding.
EXACT = 1e-9
# A zero stands in as this share of its column's largest value, so that x^-n/(1 + x^-n) has a limit.
NEAR_ZERO = 1e-14


@dataclass(frozen=True)
class Candidate:
    """`noise` picks the weights. `misfit` is the description length of the residuals."""

    shape: Shape
    noise: int
    misfit: float
    score: float
    parameters: int
    exact: bool

    @cached_property
    def key(self) -> str:
        return key(self.shape)

    @cached_property
    def length(self) -> float:
        """Its complexity whatever the noise, by which shapes of one class are compared."""
        return cost(self.shape) + CONSTANT_COST * self.parameters


@dataclass(frozen=True)
class Sample:
    """`x` is `(predictors, rows)`. Each of `weights` is one model of the noise, as 1 / sigma."""

    x: Floats
    y: Floats
    weights: tuple[Floats, ...]
    functions: frozenset[str]
    max_size: int
    unit: float = 1.0
    """What an extreme y was divided by."""

    def rows(self, chosen: Ints) -> "Sample":
        weights = tuple(one[chosen] for one in self.weights)
        return Sample(self.x[:, chosen], self.y[chosen], weights, self.functions, self.max_size)

    @cached_property
    def columns(self) -> Floats:
        largest = np.abs(self.x).max(axis=1, keepdims=True)
        return np.ascontiguousarray(np.where(self.x == 0, NEAR_ZERO * largest, self.x))

    @cached_property
    def logs(self) -> Floats:
        return np.log(np.abs(self.columns))

    @cached_property
    def positive(self) -> list[int]:
        """The columns that may take any power."""
        return np.flatnonzero((self.x >= 0).all(axis=1)).tolist()

    @cached_property
    def _spreads(self) -> list[tuple[float, float]]:
        """For each model of the noise: the total sum of squares, and the log of its weights."""
        found = []
        for weights in self.weights:
            centred = (self.y - np.average(self.y, weights=weights**2)) * weights
            found.append((float(centred @ centred), float(np.log(weights).sum())))
        return found

    def program(self, shape: Shape, noise: int) -> Program:
        return Program(shape, self.columns, self.logs, self.y, self.weights[noise])

    def floored(self, rss: float, noise: int) -> float:
        return max(rss, EXACT**2 * self._spreads[noise][0]) if rss == rss else math.inf

    def misfit(self, rss: float, noise: int) -> float:
        return len(self.y) / 2 * math.log(self.floored(rss, noise)) - self._spreads[noise][1]

    def constant_cost(self, rss: float, noise: int) -> float:
        """Its digits: the log of how far it could range, over its standard error."""
        gain = self._spreads[noise][0] / self.floored(rss, noise)
        return math.log(len(self.y) * max(gain, 1)) / 2

    def fitted(self, shape: Shape, noise: int, steps: int = 30) -> Candidate:
        return self.scored(self.program(shape, noise).descend(steps), noise)

    def scored(self, program: Program, noise: int) -> Candidate:
        shape, rss, count = program.shape(), program.rss, len(program.theta)
        misfit = self.misfit(rss, noise)
        text = cost(shape)
        text += max(text - LINE_COST, 0) * LUCKY_ROWS / len(self.y) + units_cost(shape)
        score = misfit + text + count * self.constant_cost(rss, noise) + noise * RELATIVE_NOISE_COST
        return Candidate(shape, noise, misfit, score, count, self.floored(rss, noise) > rss)

    def with_best_noise(self, candidate: Candidate) -> Candidate:
        """The same shape under whichever weights its residuals bear out."""
        if len(self.weights) == 1:
            return candidate
        other = self.fitted(candidate.shape, 1 - candidate.noise, steps=6)
        return other if other.score < candidate.score else candidate

    def admits(self, candidate: Candidate) -> bool:
        shape = candidate.shape
        return (
            math.isfinite(candidate.score)
            and 2 * candidate.parameters <= len(self.y)
            and size(shape) <= self.max_size
            and self.allows(shape)
            and not has_pole(shape, self.columns)
            and 2 * fastest_wave(shape, self.columns) < len(self.y)
        )

    def allows(self, shape: Shape) -> bool:
        """Whether it keeps to the user's functions, of which roots and free powers are two."""
        for kind, _, (power, is_free), _ in all_factors(shape):
            needed = set() if kind in (COLUMN, BRACKET) else {kind}
            if is_free or power % 0.5:
                needed.add("pow")
            elif power % 1 and "pow" not in self.functions:
                needed.add("sqrt")
            if not needed <= self.functions:
                return False
        return True


def front(candidates: Iterable[Candidate]) -> list[Candidate]:
    """The best of each size, where it fits better than every shorter one."""
    by_size: dict[int, Candidate] = {}
    for one in sorted(candidates, key=lambda one: one.score):
        by_size.setdefault(size(one.shape), one)
    kept: list[Candidate] = []
    for _, one in sorted(by_size.items()):
        if not kept or one.misfit < kept[-1].misfit - 1:
            kept.append(one)
    return kept
