"""A formula joined to its data: what the search and the solver minimise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from curvefit.data.arrays import Bools, Floats, Ints
from curvefit.formula.language.expression import Node, evaluate, is_linear
from curvefit.formula.solve.objectives import LEAST_SQUARES, Objective, Residuals

# Residuals this small beside y are rounding error, so two such fits are equally good.
ROUNDING = 1e-13
# Directions weaker than this, beside the strongest, are rounding error.
SINGULAR = 1e-13
# Beyond this size, or its inverse, a sum of squares leaves the range of float64.
EXTREME = 1e135


def is_extreme(values: Floats) -> bool:
    size = abs(values).max()
    return bool(size and not 1 / EXTREME <= size <= EXTREME)


@dataclass(frozen=True)
class Problem:
    """Minimise the squares of the objective's residuals, by default `weights * (y - tree)`.

    Rows are sorted by the first of `columns`. A *point* is a `(free,)` array of parameter values,
    and for least squares the methods take any number of leading axes: `(..., free)`.
    """

    tree: Node
    columns: Mapping[str, Floats]
    y: Floats
    weights: Floats
    fixed: Mapping[str, float] = field(default_factory=dict)
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    objective: Objective = LEAST_SQUARES

    @cached_property
    def free(self) -> tuple[str, ...]:
        return tuple(n for n in self.tree.names if n not in self.columns and n not in self.fixed)

    @cached_property
    def linear(self) -> Bools:
        """Which parameters can be solved exactly, together, once the others are set."""
        chosen: list[str] = []
        for name in self.free:
            if is_linear(self.tree, [*chosen, name]):
                chosen.append(name)
        return np.array([name in chosen for name in self.free], dtype=bool)

    @cached_property
    def limits(self) -> Floats:
        """`(2, free)`: the lower bounds, and the upper."""
        pairs = [self.bounds.get(name, (-np.inf, np.inf)) for name in self.free]
        return np.array(pairs, dtype=float).reshape(-1, 2).T

    @cached_property
    def locations(self) -> frozenset[str]:
        """Parameters that stand beside a column in a sum, as the centre in `x - centre` does."""
        sums = (node.args for node in self.tree.walk() if node.op == "+")
        return frozenset(
            name
            for terms in sums
            if any(len(term.names) == 1 and term.uses(self.columns) for term in terms)
            for term in terms
            if not term.uses(self.columns) and term not in self.tree.parts("+")
            for name in term.names
        )

    @property
    def x(self) -> Floats:
        return next(iter(self.columns.values()))

    @cached_property
    def gap(self) -> float:
        """The finest spacing that x commonly has."""
        gaps = np.diff(self.x)
        return float(np.quantile(gaps[gaps > 0], 0.05)) if gaps.any() else 1.0

    @cached_property
    def size(self) -> float:
        """The length of y, in the units of the residuals."""
        return float(np.linalg.norm(next(self.objective.stand_ins(self.plain)).weights * self.y))

    @cached_property
    def floor(self) -> float:
        """The sum of squares that rounding alone may leave."""
        return max((max(ROUNDING, self.tree.accuracy) * self.size) ** 2, 1e-300)

    @property
    def singular(self) -> float:
        return max(SINGULAR, 100 * self.tree.accuracy)

    @property
    def plain(self) -> "Problem":
        """As weighted least squares."""
        return self if self.objective is LEAST_SQUARES else replace(self, objective=LEAST_SQUARES)

    def near(self, point: Floats) -> "Problem":
        """The weighted least squares that the objective resembles near `point`."""
        if self.objective is LEAST_SQUARES:
            return self
        return replace(self.plain, weights=self.objective.weights_near(self, point))

    def rows(self, rows: Ints | slice) -> "Problem":
        columns = {name: column[rows] for name, column in self.columns.items()}
        return replace(self, columns=columns, y=self.y[rows], weights=self.weights[rows])

    def values(self, points: Floats) -> dict[str, Any]:
        """Every name's value, shaped to broadcast to `(..., rows)`."""
        free = {name: points[..., index, None] for index, name in enumerate(self.free)}
        return {name: np.float64(v) for name, v in self.fixed.items()} | free | dict(self.columns)

    def clip(self, points: Floats) -> Floats:
        return np.clip(points, *self.limits)

    def curve(self, point: Floats) -> Floats:
        return np.broadcast_to(evaluate(self.tree, self.values(point)), self.y.shape)

    def residuals(self, points: Floats) -> Floats:
        """`(..., rows)`, weighted."""
        return self.objective.residuals(self, self.values(points), ()).values

    def rss(self, point: Floats) -> float:
        """Infinite where the formula is undefined."""
        residuals = self.residuals(point)
        total = float(residuals @ residuals)
        return total if np.isfinite(total) else np.inf

    def linearise(self, points: Floats, which: Bools | None = None) -> tuple[Floats, Floats]:
        """The residuals, and how fast they fall with each parameter: `(..., parameters, rows)`."""
        names = [name for index, name in enumerate(self.free) if which is None or which[index]]
        found = self.objective.residuals(self, self.values(points), names)
        return self._with_jacobian(found, names, points.shape[:-1])

    def scoring(self, point: Floats) -> tuple[Floats, Floats]:
        """As `linearise`, with the curvature that standard errors are taken from."""
        found = self.objective.scoring(self, self.values(point), self.free)
        return self._with_jacobian(found, self.free, ())

    def _with_jacobian(
        self, found: Residuals, names: Sequence[str], leading: tuple[int, ...]
    ) -> tuple[Floats, Floats]:
        jacobian = np.empty((*leading, len(names), len(self.y)))
        for index, name in enumerate(names):
            np.multiply(found.weights, found.slopes[name], out=jacobian[..., index, :])
        return np.broadcast_to(found.values, (*leading, len(self.y))), jacobian

    def blocked(self, points: Floats, residuals: Floats, jacobian: Floats) -> Bools:
        """Which parameters sit on a bound that the fit pushes against."""
        push = np.einsum("...pr,...r->...p", jacobian, residuals)
        lower, upper = self.limits
        return ((points <= lower) & (push <= 0)) | ((points >= upper) & (push >= 0))
