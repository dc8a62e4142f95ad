"""A formula as a tree, and its value and exact derivatives by the chain rule."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from curvefit.formula.language.functions import PERIODIC, PROFILES, RULES, WithSlopes

if TYPE_CHECKING:
    from curvefit.formula.language.system import System

Values = Mapping[str, Any]
"""Numbers or arrays by name. They broadcast together."""
Sloped = tuple[Any, dict[str, Any]]
"""A value, and its derivatives by name."""
# A name's derivative by itself, known by its identity so that no array is multiplied by it.
UNIT = np.float64(1)


@dataclass(frozen=True)
class Node:
    """The model of a fit. `op` is a key of RULES, "number", "name", "family" or "state".

    A sum or a product has any number of `args`: `a - b` is held as `a + -1*b`, and `a/b` as
    `a * (1/b)`. A family is written out before it is evaluated. A state is solved from its
    `system`, and its `args` are x and the system's parameters.
    """

    op: str
    args: tuple["Node", ...] = ()
    name: str = ""
    number: float = 0.0
    system: "System | None" = None

    @cached_property
    def names(self) -> tuple[str, ...]:
        """In order of first use."""
        if self.op == "name":
            return (self.name,)
        return tuple(dict.fromkeys(name for arg in self.args for name in arg.names))

    def uses(self, names: Collection[str]) -> bool:
        return any(name in names for name in self.names)

    def walk(self) -> Iterator["Node"]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    def parts(self, op: str) -> tuple["Node", ...]:
        """The terms of a sum or the factors of a product. Anything else is its own only part."""
        return self.args if self.op == op else (self,)

    @cached_property
    def angles(self) -> tuple["Node", ...]:
        """The distinct arguments of periodic functions."""
        return tuple(dict.fromkeys(node.args[0] for node in self.walk() if node.op in PERIODIC))

    @cached_property
    def kinked(self) -> bool:
        """Whether it has a corner or a jump, where a minimum need not have zero slope."""
        inner = (*self.args, *(self.system.rates if self.system else ()))
        return (self.op in RULES and RULES[self.op].kinked) or any(one.kinked for one in inner)

    @cached_property
    def limits(self) -> dict[str, tuple[float, float]]:
        """The ranges that profiles set for the names that they take, such as a fraction's."""
        return {
            node.args[at].name: limits
            for node in self.walk()
            if node.op in PROFILES
            for at, limits in PROFILES[node.op].limits.items()
            if node.args[at].op == "name"
        }

    @cached_property
    def solved(self) -> "System | None":
        """The equations that are solved to evaluate it, if any."""
        return next((node.system for node in self.walk() if node.system), None)

    @property
    def accuracy(self) -> float:
        """The relative error of its values, beyond rounding."""
        return self.solved.accuracy if self.solved else 0.0


def named(name: str) -> Node:
    return Node("name", name=name)


def constant(number: float) -> Node:
    """As the parser gives it, with the sign as a factor."""
    size = Node("number", number=abs(float(number)))
    return negated(size) if number < 0 else size


def negated(node: Node) -> Node:
    return join("*", [MINUS_ONE, node])


MINUS_ONE, ONE = Node("number", number=-1.0), Node("number", number=1.0)


def join(op: str, nodes: Sequence[Node]) -> Node:
    """The flat sum or product of `nodes`."""
    parts = tuple(part for node in nodes for part in node.parts(op))
    return parts[0] if len(parts) == 1 else Node(op, parts)


def with_args(node: Node, args: Sequence[Node]) -> Node:
    return join(node.op, args) if node.op in ("+", "*") else replace(node, args=tuple(args))


def substitute(node: Node, trees: Mapping[str, Node]) -> Node:
    """`node` with a tree in place of each of these names."""
    if node.op == "name":
        return trees.get(node.name, node)
    return with_args(node, [substitute(arg, trees) for arg in node.args])


def with_system(node: Node, system: "System") -> Node:
    """`node` with its states solved from `system`."""
    args = tuple(with_system(arg, system) for arg in node.args)
    return replace(node, args=args, system=node.system and system)


def evaluate(node: Node, values: Values) -> Any:
    return differentiate(node, values, ())[0]


def differentiate(node: Node, values: Values, by: Collection[str]) -> Sloped:
    """The value, which is NaN where undefined, and the derivatives by the names in `by`."""
    with np.errstate(all="ignore"):
        value, slopes = _forward(node, values, by)
    return value, {name: _finite(slope) for name, slope in slopes.items()}


def _forward(node: Node, values: Values, by: Collection[str]) -> Sloped:
    if node.op == "number":
        return np.float64(node.number), {}
    if node.op == "name":
        return values[node.name], {node.name: UNIT} if node.name in by else {}
    args = (_forward(arg, values, by) for arg in node.args)
    if node.system:
        return _chain(partial(node.system.solve, node.name), *args)
    if node.op == "+":
        return _summed(args)
    if node.op != "*":
        return _chain(RULES[node.op].with_slopes, *args)
    if any(arg.op == "heaviside" for arg in node.args):
        return _switched(node, list(args))
    return reduce(partial(_chain, RULES["*"].with_slopes), args)


def _summed(terms: Iterator[Sloped]) -> Sloped:
    total, slopes = next(terms)
    for value, own in terms:
        total = total + value
        for name, slope in own.items():
            _add(slopes, name, slope)
    return total, slopes


def _switched(product: Node, factors: list[Sloped]) -> Sloped:
    """A step turns its product off, even where another factor is undefined, as a root may be."""
    value, slopes = reduce(partial(_chain, RULES["*"].with_slopes), factors)
    for node, (factor, _) in zip(product.args, factors, strict=True):
        if node.op == "heaviside":
            value = np.where(factor == 0, 0.0, value)
    return value, slopes


def _chain(function: WithSlopes, *args: Sloped) -> Sloped:
    result, outers = function([value for value, _ in args], [bool(inner) for _, inner in args])
    slopes: dict[str, Any] = {}
    for outer, (_, inner) in zip(outers, args, strict=True):
        for name, slope in inner.items():
            _add(slopes, name, outer if slope is UNIT else outer * slope)
    return result, slopes


def _add(slopes: dict[str, Any], name: str, part: Any) -> None:
    slopes[name] = _finite(slopes[name]) + _finite(part) if name in slopes else part


def _finite(slope: Any) -> Any:
    """Where a curve is flat, as 0^b or a saturated logistic is, the chain rule gives 0 × inf."""
    finite = np.isfinite(slope)
    return slope if finite.all() else np.where(finite, slope, 0.0)


def is_linear(node: Node, names: Collection[str]) -> bool:
    """Whether `node` is a constant plus a weighted sum of `names`."""
    using = [arg for arg in node.args if arg.uses(names)]
    if node.op == "+" or (node.op == "*" and len(using) == 1):
        return all(is_linear(arg, names) for arg in using)
    return not using
