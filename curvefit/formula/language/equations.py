"""Rate equations: from their statements to a formula whose tree holds the solved states."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.errors import FormulaError
from curvefit.formula.language.expression import Node, constant, evaluate, join, named, substitute
from curvefit.formula.language.families import FAMILIES
from curvefit.formula.language.formula import OBSERVED, Formula, left_side_of
from curvefit.formula.language.printer import written
from curvefit.formula.language.system import System
from curvefit.formula.language.tokens import RATE
from curvefit.text import listed

MAX_STATES = 30
# Names that are defined by other such names can double the tree at each step.
MAX_NODES = 5000
# Start values this many spans of x from the data are a slip, as A(0) is where x is the year.
FAR_START = 10


@dataclass(frozen=True)
class Statement:
    left: Node
    right: Node
    text: str


def from_equations(text: str, statements: list[Statement]) -> Formula:
    """A statement is a rate, a start, a name for use in others, or what a column observes."""
    rates = [(match, one) for one in statements if (match := RATE.match(one.text))]
    starts = [one for one in statements if one.left.op == "state"]
    others = [one for one in statements if one.left.op != "state" and not RATE.match(one.text)]
    for one in others:
        if left_side_of(one.left) is None:
            raise FormulaError(
                f"'{one.text}' is not like dA/dx = ..., A(0) = ... or y = .... Write a higher "
                "derivative as two equations: dA/dx = v; dv/dx = ...."
            )
    states = [match[1] for match, _ in rates]
    used = {name for one in statements for name in one.right.names}
    defined = [one for one in others if one.left.name in used - set(states)]
    outputs = [one for one in others if one not in defined]
    _require_distinct([f"d{state}" for state in states], "equations for")
    _require_distinct([f"{one.left.name}(...)" for one in starts], "start values")
    _require_distinct([one.left.names[0] for one in others], "equations for")
    meanings = _meanings(defined)
    variable = _variable([match[2] for match, _ in rates])
    system = _system(
        variable,
        {match[1]: substitute(one.right, meanings) for match, one in rates},
        [replace(one, right=substitute(one.right, meanings)) for one in starts],
    )
    kept = "; ".join(one.text for one in statements if one not in outputs)
    observed = [replace(one, right=substitute(one.right, meanings)) for one in outputs]
    return _observing(text, replace(system, text=kept), observed)


def observed(formula: Formula, columns: Collection[str]) -> tuple[str, ...]:
    """The y columns that `formula` names. Equations that name none observe states by name."""
    system = formula.tree.solved
    if formula.observed and system and formula.text == system.text:
        if not (found := tuple(name for name in formula.observed if name in columns)):
            raise FormulaError(
                f"No column is named after a state ({listed(system.states)}). Say what the data "
                f"measures: end with '; y = {system.states[-1]}'."
            )
        return found
    if formula.observed:
        return tuple(formula.observed)
    return (formula.response,) if formula.response and formula.response in columns else ()


def observing(formula: Formula, *columns: str) -> Formula:
    """The same equations, with only these of their observed columns."""
    system = formula.tree.solved
    if system is None or not formula.observed:
        return formula
    lefts = [named(column) for column in columns]
    if formula.transform:
        lefts = [Node(formula.transform, (left,)) for left in lefts]
    outputs = [
        Statement(left, formula.observed[column], "")
        for left, column in zip(lefts, columns, strict=True)
    ]
    variable = {"x": named(system.variable)}
    lines = [f"{written(one.left)} = {written(substitute(one.right, variable))}" for one in outputs]
    return _joined("; ".join([system.text, *lines]), outputs)


def checked_against(formula: Formula, columns: Mapping[str, Floats]) -> Formula:
    """With a note on each column in the equations, which stands for a constant of the run."""
    system, x = formula.tree.solved, columns["x"]
    assert system is not None
    if abs(x - system.origin).min() > FAR_START * np.ptp(x) > 0:
        raise FormulaError(
            f"The start values are at {system.origin:g}, far from the data, which begins at "
            f"{x.min():.15g}. Give them there, as in {system.states[0]}({x.min():.15g}) = ...."
        )
    notes = []
    for name in (name for name in system.parameters if name in columns):
        levels = len(np.unique(columns[name]))
        if np.array_equal(columns[name], x) or levels > max(len(x) / 2, 1):
            raise FormulaError(
                f"The column {name} changes from row to row, so equations cannot use it. Write "
                "it as a formula in x, or give the parameter another name."
            )
        if levels > 1:
            notes.append(f"Each value of {name} is solved as a run of its own, with {name} steady.")
    return replace(formula, notes=tuple(notes))


def _require_distinct(names: list[str], what: str) -> None:
    for name in (name for name in names if names.count(name) > 1):
        raise FormulaError(f"There are two {what} {name}. Remove one.")


def _variable(variables: list[str]) -> str:
    if len(distinct := list(dict.fromkeys(variables))) != 1:
        found = listed([f"d{name}" for name in distinct]) or "none"
        raise FormulaError(f"The rates need one variable, as in dA/dx = ..., but have {found}.")
    return distinct[0]


def _meanings(defined: list[Statement]) -> dict[str, Node]:
    """Each defined name as a tree that uses no other."""
    meanings: dict[str, Node] = {}
    waiting = {one.left.name: one.right for one in defined}
    while waiting:
        if not (name := next((n for n, tree in waiting.items() if not tree.uses(waiting)), None)):
            raise FormulaError(
                f"{next(iter(waiting))} is defined by itself. For a rate, write "
                f"d{next(iter(waiting))}/dx = ...."
            )
        meanings[name] = substitute(waiting.pop(name), meanings)
        if sum(1 for _ in meanings[name].walk()) > MAX_NODES:
            raise FormulaError(f"{name} is too long once it is written out. Simplify it.")
    return meanings


def _system(variable: str, rates: dict[str, Node], starts: list[Statement]) -> System:
    if len(rates) > MAX_STATES or variable in rates:
        raise FormulaError(f"There may be {MAX_STATES} states, and none named {variable}.")
    initial = {one.left.name: one.right for one in starts}
    for state in (state for state in initial if state not in rates):
        raise FormulaError(f"{state} has a start value but no equation. Add d{state}/d{variable}.")
    for state in (state for state in rates if state not in initial):
        raise FormulaError(
            f"{state} has no start value. Add '{state}(0) = 1' to give one, or "
            f"'{state}(0) = {state}0' to fit it."
        )
    origin = _origin(starts)
    time = {name: constant(origin) for name in (variable, "x") if name not in rates}
    for one in (one for one in starts if one.right.uses(rates)):
        raise FormulaError(f"In '{one.text}', write numbers and parameters, but no state.")
    return System(
        variable,
        tuple(rates),
        tuple(substitute(rate, dict.fromkeys(time, named(variable))) for rate in rates.values()),
        tuple(substitute(initial[state], time) for state in rates),
        origin,
    )


def _origin(starts: list[Statement]) -> float:
    for one in starts:
        if len(one.left.args) != 1 or one.left.names or any(_families(one.left)):
            raise FormulaError(f"In '{one.text}', the brackets need a number, as in A(0) = 1.")
    origins = {float(evaluate(one.left.args[0], {})) for one in starts}
    if len(origins) > 1 or not np.isfinite(list(origins)).all():
        found = listed([f"{origin:g}" for origin in sorted(origins)])
        raise FormulaError(f"Give every start value at one finite x, and not at {found}.")
    return origins.pop()


def _observing(text: str, system: System, outputs: list[Statement]) -> Formula:
    for tree in (*system.rates, *system.initial, *(one.right for one in outputs)):
        for family in _families(tree):
            raise FormulaError(f"Equations cannot use the family {family}. Write it out in x.")
    for one in (one for one in outputs if not one.right.uses(system.states)):
        unknown = [name for name in one.right.names if name not in (system.variable, "x")]
        advice = f"Add d{unknown[0]}/d{system.variable}, or use" if unknown else "Use"
        states = " or ".join(system.states)
        raise FormulaError(f"'{one.text}' uses no state that has an equation. {advice} {states}.")
    args = (named("x"), *map(named, system.parameters))
    solved = {system.variable: named("x")} | {
        state: Node("state", args, state, system=system) for state in system.states
    }
    if not outputs:
        text, outputs = system.text, [Statement(named(s), named(s), "") for s in system.states]
    return _joined(text, [replace(one, right=substitute(one.right, solved)) for one in outputs])


def _joined(text: str, outputs: list[Statement]) -> Formula:
    sides = dict(side for one in outputs if (side := left_side_of(one.left)))
    if len(set(sides.values())) > 1:
        raise FormulaError("Put the same function, such as log, around every observed column.")
    response, transform = next(iter(sides.items()))
    if len(outputs) == 1:
        return Formula(text, outputs[0].right, response, transform)
    trees = dict(zip(sides, (one.right for one in outputs), strict=True))
    picked = [
        join("*", [Node("==", (named(OBSERVED), constant(index))), tree])
        for index, tree in enumerate(trees.values())
    ]
    return Formula(text, join("+", picked), None, transform, observed=trees)


def _families(tree: Node) -> Iterator[str]:
    for node in tree.walk():
        family = FAMILIES.get(node.name) if node.op == "name" else None
        if node.op == "family" or (family and family.word in ("reserved", "shared")):
            yield node.name
