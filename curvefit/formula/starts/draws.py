"""Random parameter values of the right size, whatever the units of the data.

A target passes down the tree: "be about this at one row, and that at another". The whole formula's
target is y. A function's argument is to go from 0 to about 1, or through the angle that the
spectrum suggests. The terms of a sum are to rival or to cancel each other. Each parameter takes the
value that meets the target that reaches it: in `exp(-((x - m)/s)^2)`, m lands on the first row, and
s is about the distance to the second.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from curvefit.data.arrays import Bools, Floats, Ints
from curvefit.formula.language.expression import Node, evaluate, join, named
from curvefit.formula.language.functions import FRACTION, PERIODIC, RULES
from curvefit.formula.starts.proposals import Proposal
from curvefit.formula.starts.rates import draw_rates

# These have no scale of their own: a factor on the argument is a factor on the result.
SCALE_FREE = ("1/", "sqrt", "cbrt", "abs")


@dataclass(frozen=True)
class Target:
    """A node's values at `rows`, which is `(draws, 2)`. NaN means any value will do.

    With `rise`, the difference between the two values matters more than either.
    """

    rows: Ints
    first: Any = np.nan
    second: Any = np.nan
    rise: bool = False

    def through(self, undo: Callable[[Any], Any]) -> "Target":
        return replace(self, first=undo(self.first), second=undo(self.second))


def draw(proposal: Proposal, count: int, kept: Mapping[str, float]) -> Floats:
    """`(count, free)` points that share the values in `kept`."""
    problem = proposal.problem
    drawer = _Drawer(proposal, count, {**problem.fixed, **kept})
    if system := problem.tree.solved:
        for name, values in draw_rates(proposal, system, count, drawer.values).items():
            drawer.parameter(name, values)
    rows = proposal.row_pairs(count)
    drawer.fill(problem.tree, Target(rows, *problem.y[rows].T))
    return np.hstack([drawer.values[name] for name in problem.free])


class _Drawer:
    def __init__(self, proposal: Proposal, count: int, known: Mapping[str, float]) -> None:
        self.proposal, self.count = proposal, count
        self.problem, self.rng = proposal.problem, proposal.rng
        self.values = {name: np.full((count, 1), float(value)) for name, value in known.items()}
        # People write formulas so that rates and widths come out positive.
        self.positive = self.coin()

    def fill(self, node: Node, target: Target) -> None:
        """Give a value to each parameter of `node` that has none yet."""
        if not self.is_open(node):
            return
        if node.op == "name":
            self.parameter(node.name, _either(target.second, self.about_one()))
        elif node.op == "+":
            self.sum(node, target)
        elif node.op == "*":
            self.product(node, target)
        elif node.op == "^":
            self.power(node, target)
        elif len(node.args) > 1:
            self.rivals(node, target)
        else:
            self.function(node, target)

    def parameter(self, name: str, value: Floats) -> None:
        lower, upper = self.problem.bounds.get(name, (-np.inf, np.inf))
        if np.isfinite(upper - lower):
            inside: Floats = self.rng.uniform(lower, upper, self.count)
        else:
            inside = lower + abs(value) if np.isfinite(lower) else upper - abs(value)
        self.values[name] = np.where((lower <= value) & (value <= upper), value, inside)[:, None]

    def sum(self, node: Node, target: Target) -> None:
        terms = sorted(node.args, key=self.turn)
        shifted = self.is_open(terms[-1]) and not self.varies(terms[-1])
        self.fill(terms[0], replace(target, rise=target.rise or shifted))
        for index, term in enumerate(terms[1:], 1):
            if not self.is_open(term):
                continue
            before = join("+", terms[:index])
            if self.varies(before) and not self.varies(term):
                self.fill(term, Target(target.rows, second=self.shift(before, target)))
                continue
            rows = self.proposal.row_pairs(self.count) if self.varies(before) else target.rows
            first, second = self.at(before, rows)
            rival = second * self.about_one(decades=1.5)
            if self.varies(before):
                self.fill(term, Target(rows, second=rival))
            else:
                met = (target.rise | self.coin()) & np.isfinite(target.second)
                first = np.where(met, target.first - first, np.nan)
                second = np.where(met, target.second - second, rival)
                self.fill(term, Target(rows, first, second, target.rise or shifted))

    def shift(self, node: Node, target: Target) -> Floats:
        """What to add to `node`: so that it crosses zero at a row, or outside them, or a rival."""
        first, second = self.at(node, target.rows)
        start, end = self.at(node, np.array([[0, -1]]))
        jitter = (second - first) * self.rng.normal(0, 0.1, self.count)
        inside = np.nan_to_num(target.first) - first + jitter
        beyond = (end - start) * abs(self.about_one(decades=2)) / 3
        outside = np.where(self.coin(), beyond - start, -beyond - end)
        rival = second * self.about_one()
        return np.where(self.coin(0.6), inside, np.where(self.coin(0.4), outside, rival))

    def product(self, node: Node, target: Target) -> None:
        *others, last = sorted(node.args, key=self.turn)
        for factor in others:
            loose = self.is_open(factor) and not self.varies(node)
            self.fill(
                factor, Target(target.rows, second=self.any_unit(target.rows) if loose else np.nan)
            )
        rest = join("*", others)
        first, second = self.at(rest, target.rows)
        if self.varies(last):
            self.fill(
                last, replace(target, first=target.first / first, second=target.second / second)
            )
            return
        scale = _either(target.second, self.about_one()) / second
        slope = _either((target.second - target.first) / (second - first), scale)
        scale = np.where(target.rise | self.coin(), slope, scale)
        if self.varies(rest):
            scale = np.where(self.positive, abs(scale), scale)
        self.fill(last, Target(target.rows, second=scale))

    def power(self, node: Node, target: Target) -> None:
        base, exponent = node.args
        if self.varies(exponent):
            self.fill(Node("exp", (join("*", [exponent, Node("log", (base,))]),)), target)
            return
        for name in exponent.names:
            self.fill(named(name), Target(target.rows))
        root = 1 / self.at(exponent, target.rows)[0]
        self.fill(base, target.through(lambda value: abs(value) ** root))

    def rivals(self, node: Node, target: Target) -> None:
        leader, *others = sorted(node.args, key=lambda arg: not self.varies(arg))
        self.fill(leader, target)
        for name in (name for name, limits in node.limits.items() if limits == FRACTION):
            self.fill(named(name), Target(target.rows, second=self.rng.random(self.count)))
        for arg in others:
            size = self.at(leader, target.rows)[1] * abs(self.about_one(decades=0.5))
            self.fill(arg, Target(target.rows, second=size))

    def function(self, node: Node, target: Target) -> None:
        argument, inverse = node.args[0], RULES[node.op].inverse
        undone = target.through(inverse) if inverse else Target(target.rows)
        if node.op in SCALE_FREE or not self.varies(argument):
            self.fill(argument, undone)
            return
        rows = self.proposal.row_pairs(self.count)
        if node.op in PERIODIC:
            angle = np.diff(self.problem.x[rows])[:, 0] * self.proposal.frequencies(self.count)
            self.fill(argument, Target(rows, 0.0, angle, rise=True))
            return
        met = self.coin() & np.isfinite(undone.second)
        rows = np.where(met[:, None], target.rows, rows)
        first = np.where(met, undone.first, 0.0)
        second = np.where(met, undone.second, self.about_one() * self.signs())
        self.fill(argument, Target(rows, first, second))

    def turn(self, node: Node) -> tuple[bool, bool, bool]:
        """The order of filling. What can take any size comes last, to make up the difference."""
        return self.is_open(node), self.can_scale(node), not self.varies(node)

    def can_scale(self, node: Node) -> bool:
        if node.op == "name":
            return self.is_open(node)
        if node.op == "+":
            return all(map(self.can_scale, node.args))
        if node.op == "*":
            return any(map(self.can_scale, node.args))
        return node.op in ("^", *SCALE_FREE) and self.can_scale(node.args[0])

    def is_open(self, node: Node) -> bool:
        return any(n not in self.values and n not in self.problem.columns for n in node.names)

    def varies(self, node: Node) -> bool:
        return node.uses(self.problem.columns)

    def at(self, node: Node, rows: Ints) -> Floats:
        """`(2, draws)`: the values of a filled node at each pair of rows."""
        columns = {name: column[rows] for name, column in self.problem.columns.items()}
        return np.broadcast_to(evaluate(node, self.values | columns), (self.count, 2)).T

    def any_unit(self, rows: Ints) -> Floats:
        """A size for what may be a pure number, a distance along x or a rate."""
        distance = abs(np.diff(self.problem.x[rows])[:, 0])
        return self.about_one() * distance ** self.rng.choice([0.0, 1.0, -1.0], self.count)

    def coin(self, odds: float = 0.5) -> Bools:
        return self.rng.random(self.count) < odds

    def signs(self) -> Floats:
        return np.where(self.coin(), 1.0, -1.0)

    def about_one(self, decades: float = 0.8) -> Floats:
        size = 10 ** self.rng.uniform(-decades, decades, self.count)
        return np.where(self.positive, size, size * self.signs())


def _either(wanted: Any, otherwise: Floats) -> Floats:
    return np.where(np.isfinite(wanted) & (wanted != 0), wanted, otherwise)
