"""What a fit minimises: each objective turns a curve's values into residuals.

The sum of the squared residuals is the objective, so that one solver serves them all.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.formula.language.expression import Values, differentiate

if TYPE_CHECKING:
    from curvefit.formula.solve.problem import Problem


class Residuals(NamedTuple):
    """`values` fall by `weights` for each unit that the curve rises, and it rises by `slopes`."""

    values: Floats
    weights: Floats
    slopes: dict[str, Any]


@dataclass(frozen=True)
class Objective:
    """Weighted least squares, which the other objectives vary."""

    precision: ClassVar[float] = 1e-13
    """Steps go on until they are this part of the residuals."""

    def residuals(self, problem: "Problem", values: Values, by: Collection[str]) -> Residuals:
        curve, slopes = differentiate(problem.tree, values, by)
        return Residuals(problem.weights * (problem.y - curve), problem.weights, slopes)

    def scoring(self, problem: "Problem", values: Values, by: Collection[str]) -> Residuals:
        """Least squares with this objective's slope and its expected curvature (Fisher)."""
        return self.residuals(problem, values, by)

    def weights_near(self, problem: "Problem", point: Floats) -> Floats:
        """Of the least squares that this objective resembles near `point`."""
        return self.scoring(problem, problem.values(point), ()).weights

    def stand_ins(self, plain: "Problem") -> Iterator["Problem"]:
        """Least-squares problems whose minima lie near this objective's, for the start search."""
        yield plain

    def rescaled(self, problem: "Problem", point: Floats) -> "Objective":
        """With any scale of its own estimated at `point`. Itself, once that scale has settled."""
        return self


LEAST_SQUARES = Objective()


@dataclass(frozen=True, eq=False)
class SeparateNoise(Objective):
    """Least squares in which each of `groups` has its own unknown noise, as measured columns do.

    `scales` has one for each group, and a geometric mean of 1.
    """

    groups: Ints
    scales: Floats

    @classmethod
    def guessed(cls, groups: Ints, y: Floats) -> "SeparateNoise":
        return cls(groups, _normalised(_by_group(groups, y - _means(groups, y)[groups])))

    def residuals(self, problem: "Problem", values: Values, by: Collection[str]) -> Residuals:
        return LEAST_SQUARES.residuals(next(self.stand_ins(problem)), values, by)

    def stand_ins(self, plain: "Problem") -> Iterator["Problem"]:
        yield replace(plain, weights=plain.weights / self.scales[self.groups])

    def rescaled(self, problem: "Problem", point: Floats) -> Objective:
        # A column that is fitted exactly must not take all the weight.
        least = 1e-6 * _by_group(self.groups, problem.weights * problem.y)
        found = _normalised(_by_group(self.groups, problem.plain.residuals(point)) + least)
        settled = np.allclose(found, self.scales, rtol=0.01, atol=0)
        return self if settled else replace(self, scales=found)


def _means(groups: Ints, values: Floats) -> Floats:
    return np.bincount(groups, values) / np.bincount(groups).clip(1)


def _by_group(groups: Ints, values: Floats) -> Floats:
    """The root mean square of each group."""
    return np.sqrt(_means(groups, values**2))


def _normalised(scales: Floats) -> Floats:
    scales = np.where(scales > 0, scales, scales.max() or 1.0)
    return scales / np.exp(np.log(scales).mean())
