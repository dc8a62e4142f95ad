"""Random values for the parameters of rate equations.

States take the sizes of their start values or of y. Each term of a rate is then sized so that it
would change its state within a time that the data can show.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.formula.language.expression import Node, evaluate, join
from curvefit.formula.language.system import System
from curvefit.formula.starts.proposals import Proposal

# Equations are written for positive parameters, so only this share of the draws has others.
SIGNED = 0.1


def draw_rates(
    proposal: Proposal, system: System, count: int, known: Mapping[str, Floats]
) -> dict[str, Floats]:
    """`(count,)` values for each parameter of `system` that is not `known` or a column."""
    problem, rng = proposal.problem, proposal.rng
    rows = rng.integers(len(problem.y), size=count)
    given = {name: column[rows] for name, column in problem.columns.items()}
    sizer = _Sizer(rng, count, given | {name: one[:, 0] for name, one in known.items()})
    unknown = [name for name in system.parameters if name not in sizer.values]

    level = abs(problem.y).max() * sizer.about_one(0.5)
    for tree in system.initial:
        sizer.fill(tree, np.where(sizer.coin(), problem.y[0], level * sizer.about_one(0.7)))
    starts = [sizer.size(tree) for tree in system.initial]
    largest = np.max(starts, axis=0)
    for state, start in zip(system.states, starts, strict=True):
        # A state may stay near its start, or grow to the size of another or of y.
        grown = np.where(sizer.coin() & (largest > 0), largest, level)
        sizer.values[state] = np.where(sizer.coin() & (start > 0), start, grown)
    sizer.values[system.variable] = problem.x[rows]

    elapsed = abs(problem.x - system.origin)
    longest = elapsed.max() or 1.0
    shortest = min(elapsed[elapsed > 0].min(initial=longest), longest / 30)
    # Half of the draws have one time scale, as growth and oscillation need, and half have many.
    shared, tied = rng.random(count), sizer.coin()
    for state, rate in zip(system.states, system.rates, strict=True):
        for term in rate.parts("+"):
            place = np.where(tied, shared + rng.normal(0, 0.1, count), rng.random(count))
            duration = 3 * longest * (shortest / (9 * longest)) ** place
            sizer.fill(term, sizer.values[state] / duration)
    signed = rng.random(count) < SIGNED
    return {name: sizer.values[name] * np.where(signed & sizer.coin(), -1, 1) for name in unknown}


class _Sizer:
    def __init__(self, rng: np.random.Generator, count: int, known: dict[str, Floats]) -> None:
        self.rng, self.count, self.values = rng, count, known

    def fill(self, node: Node, size: Any) -> None:
        """Give values to the parameters of `node` that have none, so that it has about `size`."""
        if not self.is_open(node):
            return
        if node.op == "name":
            usable = np.isfinite(size) & (size != 0)
            self.values[node.name] = np.where(usable, size, self.about_one(1))
        elif node.op == "*":
            *others, last = sorted(node.args, key=lambda one: (self.is_open(one), _is_bare(one)))
            for factor in others:
                self.fill(factor, self.about_one(1))
            self.fill(last, size / self.size(join("*", others)))
        elif node.op == "1/":
            self.fill(node.args[0], 1 / size)
        elif node.op == "^":
            self.fill(node.args[1], 1.5 * self.about_one(0.4))
            self.fill(node.args[0], abs(size) ** (1 / evaluate(node.args[1], self.values)))
        else:  # The terms of a sum rival each other, as do the arguments of min and max.
            settled = [arg for arg in node.args if not self.is_open(arg)]
            scale = self.size(settled[0]) if settled else size if node.op == "+" else 1.0
            for arg in node.args:
                self.fill(arg, scale * self.about_one(1))

    def is_open(self, node: Node) -> bool:
        return any(name not in self.values for name in node.names)

    def size(self, node: Node) -> Floats:
        return np.broadcast_to(abs(evaluate(node, self.values)), self.count)

    def coin(self) -> Any:
        return self.rng.random(self.count) < 0.5

    def about_one(self, decades: float) -> Floats:
        return 10 ** self.rng.uniform(-decades, decades, self.count)


def _is_bare(node: Node) -> bool:
    """Whether it is a name or its reciprocal, which can take any size."""
    return (node.args[0] if node.op == "1/" else node).op == "name"
