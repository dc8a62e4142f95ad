"""A shape made ready to be fitted in about a millisecond.

A search fits tens of thousands of shapes, so this does less than the solver behind `fit`, which
finishes the one that is chosen: one start, the normal equations, and derivatives in reverse mode.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.linalg.lapack import dposv

from curvefit.data.arrays import Floats
from curvefit.formula.discovery.shapes import (
    BRACKET,
    COLUMN,
    Constant,
    Factor,
    Place,
    Shape,
    Term,
    with_constants,
)
from curvefit.formula.language.functions import FUNCTIONS

# A step that gains less than this share of the sum of squares changes no ranking.
CONVERGED = 3e-4


class _Factor:
    def __init__(self, factor: Factor, program: "Program", place: Place) -> None:
        self.power, self.slot = factor.power.value, program.register(factor.power, True)
        self.function = None if factor.kind == BRACKET else FUNCTIONS[factor.kind]
        self.is_exp = factor.kind == "exp"
        self.terms = program.compile(factor.inner, place)

    def forward(self, theta: list[float]) -> Any:
        self.inner = sum(
            [term.forward(theta) for term in self.terms[1:]], self.terms[0].forward(theta)
        )
        self.base = self.function.value(self.inner) if self.function else self.inner
        if self.slot >= 0:
            self.power = theta[self.slot]
        return self.base if self.power == 1 else self.base**self.power

    def backward(self, effect: Floats, jacobian: Floats) -> None:
        """`effect` is the residuals' derivative by the log of this factor."""
        if self.slot >= 0:
            jacobian[self.slot] = effect * np.log(np.abs(self.base))
        slope = effect if self.power == 1 else effect * self.power
        if not self.is_exp:
            slope = slope / self.base
            if self.function:
                slope = slope * self.function.slopes[0](self.base, self.inner)
        for term in self.terms:
            term.backward(slope, jacobian)


class _Term:
    """After a pass, `slope` is the residuals' derivative by this term, and `rest` its factors."""

    def __init__(self, term: Term, program: "Program", place: Place, at: int) -> None:
        self.coefficient = term.coefficient.value
        self.slot = program.register(term.coefficient, False)
        self.fixed: Any = program.ones
        self.logs: list[tuple[int, Floats]] = []
        self.factors: list[_Factor] = []
        for position, factor in enumerate(term.factors):
            if factor.kind != COLUMN:
                self.factors.append(_Factor(factor, program, (*place, (at, position))))
            elif factor.power.free:
                self.logs.append(
                    (program.register(factor.power, True), program.logs[factor.column])
                )
            else:
                self.fixed = self.fixed * program.columns[factor.column] ** factor.power.value
        self.end = len(program.theta)

    def forward(self, theta: list[float]) -> Any:
        rest = self.fixed
        if self.logs:
            rest = rest * np.exp(sum([theta[slot] * logs for slot, logs in self.logs]))
        for factor in self.factors:
            rest = rest * factor.forward(theta)
        self.rest = rest
        self.value = rest * (theta[self.slot] if self.slot >= 0 else self.coefficient)
        return self.value

    def backward(self, slope: Floats, jacobian: Floats) -> None:
        self.slope = slope
        if self.slot >= 0:
            jacobian[self.slot] = slope * self.rest
        if self.logs or self.factors:
            effect = slope * self.value
            for slot, logs in self.logs:
                jacobian[slot] = effect * logs
            for factor in self.factors:
                factor.backward(effect, jacobian)


class Program:
    """`columns` and `logs` are `(predictors, rows)`. Call it with numpy's warnings off."""

    def __init__(self, shape: Shape, columns: Floats, logs: Floats, y: Floats, weights: Floats):
        self.columns, self.logs, self.y, self.weights = columns, logs, y, weights
        self.ones = np.ones(len(y))
        self.theta: Any = []
        self.is_power: list[bool] = []
        self.terms: dict[Place, list[_Term]] = {}
        self._shape, self._damping = shape, 1e-4
        self._root = self.compile(shape, ())
        self.theta = np.array(self.theta)
        self._inside = np.zeros((len(self.theta), len(self.theta)))
        for term in self.all_terms():
            if term.slot >= 0:
                self._inside[term.slot, term.slot + 1 : term.end] = 1
        self.residuals = self._residuals(self.theta)
        self.rss = float(self.residuals @ self.residuals)
        self.done = not (self.rss < np.inf and len(self.theta))

    def register(self, constant: Constant, is_power: bool) -> int:
        if not constant.free:
            return -1
        self.theta.append(constant.value)
        self.is_power.append(is_power)
        return len(self.theta) - 1

    def compile(self, shape: Shape, place: Place) -> list[_Term]:
        self.terms[place] = [_Term(term, self, place, at) for at, term in enumerate(shape)]
        return self.terms[place]

    def all_terms(self) -> Iterator[_Term]:
        return (term for terms in self.terms.values() for term in terms)

    def shape(self) -> Shape:
        return with_constants(self._shape, (Constant(one, True) for one in self.theta.tolist()))

    def _residuals(self, theta: Floats) -> Floats:
        # The terms are added first: y would be lost between two huge ones that cancel.
        self._at, numbers = theta, theta.tolist()
        first, *others = [term.forward(numbers) for term in self._root]
        return (self.y - sum(others, first)) * self.weights

    def jacobian(self) -> Floats:
        """`(parameters, rows)`, of the weighted curve."""
        if self._at is not self.theta:
            self._residuals(self.theta)
        jacobian = np.empty((len(self.theta), len(self.y)))
        for term in self._root:
            term.backward(self.weights, jacobian)
        if not np.isfinite(jacobian.sum()):
            jacobian[~np.isfinite(jacobian)] = 0
        return jacobian

    def moved(self, step: Floats, normal: Floats) -> Floats:
        """The parameters after `step`, with each term left the size that the step foresaw.

        In `c*exp(k*x)`, a small change of k rescales the term many times over, and only a far
        smaller step would stay in the valley. So c is moved along that valley's curve.
        """
        theta = self.theta
        growth = (normal * self._inside) @ step / (normal.diagonal() * theta)
        growth[~(np.abs(growth) < 200)] = 0
        return (theta * (1 + growth) + step) * np.exp(-growth)

    def compensated(self, step: Floats, normal: Floats) -> Floats:
        """A step of the powers alone, with the coefficients' steps that keep each term's size."""
        step = step.copy()
        for slot in np.flatnonzero(self._inside.any(axis=1))[::-1]:
            step[slot] = -(normal[slot] * self._inside[slot]) @ step / (normal[slot, slot] + 1e-300)
        return step

    def descend(self, steps: int) -> "Program":
        """Levenberg-Marquardt, for at most `steps` trials."""
        while steps > 0 and not self.done:
            jacobian = self.jacobian()
            normal, gradient = jacobian @ jacobian.T, jacobian @ self.residuals
            scale = np.diag(normal.diagonal() + 1e-300)
            while steps > 0:
                steps -= 1
                step = dposv(normal + self._damping * scale, gradient)[1]
                theta = self.moved(step, normal)
                residuals = self._residuals(theta)
                if (rss := float(residuals @ residuals)) < self.rss:
                    self.done = rss > self.rss * (1 - CONVERGED) and self._damping < 1e-4
                    self.theta, self.residuals, self.rss = theta, residuals, rss
                    self._damping = max(self._damping / 12, 1e-13)
                    break
                self._damping = max(self._damping * 12, 1e-7)
                if self._damping > 1e4 or not abs(step @ gradient) > 1e-6 * self.rss:
                    self.done = True
                    break
        return self
