"""A tree as nested Python functions, for an integrator that calls it a million times.

Each call of a function costs more than its arithmetic, so the terms that rates mostly have, such
as `k*A*B`, are one function each.
"""

from collections.abc import Callable
from functools import reduce
from operator import itemgetter
from typing import Any

from curvefit.formula.language.expression import Node, Values, evaluate, join
from curvefit.formula.language.functions import RULES

Compiled = Callable[[list[Any]], Any]


def closure(node: Node, names: list[str], constants: Values) -> Compiled:
    """`node` as a function of the values of `names`, with all the rest worked out beforehand."""
    if not node.uses(names):
        value = _worked_out(node, constants)
        return lambda values: value
    if node.op == "name":
        return itemgetter(names.index(node.name))
    if node.op == "*" or _is_small_power(node):
        return _product(node, names, constants)
    args = [closure(arg, names, constants) for arg in node.args]
    if node.op == "+":
        return reduce(lambda u, v: lambda values: u(values) + v(values), args)
    if node.op == "1/":
        return lambda values: 1 / args[0](values)
    function = RULES[node.op].value
    return lambda values: function(*[arg(values) for arg in args])


def _product(node: Node, names: list[str], constants: Values) -> Compiled:
    factors: list[Node] = []
    for one in node.parts("*"):
        factors += [one.args[0]] * int(one.args[1].number) if _is_small_power(one) else [one]
    steady = [one for one in factors if not one.uses(names)]
    varying = [one for one in factors if one.uses(names)]
    known = _worked_out(join("*", steady), constants) if steady else 1.0
    if len(varying) <= 2 and all(one.op == "name" for one in varying):
        first, last = (names.index(varying[at].name) for at in (0, -1))
        if len(varying) == 1:
            return lambda values: known * values[first]
        return lambda values: known * values[first] * values[last]
    parts = (closure(one, names, constants) for one in varying)
    rest = reduce(lambda u, v: lambda values: u(values) * v(values), parts)
    return lambda values: known * rest(values)


def _is_small_power(node: Node) -> bool:
    return node.op == "^" and node.args[0].op == "name" and node.args[1].number in (2, 3)


def _worked_out(node: Node, constants: Values) -> Any:
    value = evaluate(node, constants)
    return value.item() if value.size == 1 else value
