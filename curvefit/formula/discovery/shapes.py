"""The form in which formulas are searched: sums of products of powers.

`a*x/(1 + b*x)` is one term with the factors `x^1` and `(1 + b*x)^-1`. Holding every formula in
this one form keeps the search from meeting each of them in a dozen spellings.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, SupportsFloat

import numpy as np

from curvefit.formula.language.functions import FUNCTIONS

COLUMN, BRACKET = "column", "bracket"


class Constant(NamedTuple):
    """A free constant is a parameter. A fixed one is written as its number."""

    value: float
    free: bool = False


class Factor(NamedTuple):
    """`kind` is COLUMN, BRACKET or a function. A column has its `index`, and the rest `inner`."""

    kind: str
    inner: "Shape" = ()
    power: Constant = Constant(1.0)
    column: int = -1


class Term(NamedTuple):
    coefficient: Constant
    factors: tuple[Factor, ...] = ()


Shape = tuple[Term, ...]
Place = tuple[tuple[int, int], ...]
"""The way to an inner sum: a term's and a factor's position at each level."""

ONE = Constant(1.0)

# Description lengths, in nats: roughly the log of how many choices a writer had at that point.
TERM_COST, COLUMN_COST, BRACKET_COST, FUNCTION_COST = 1.5, 1.5, 0.5, 2.5
COMMON_FUNCTIONS = {"exp": 1.5, "log": 2.0, "sin": 2.0, "cos": 2.0}
POWER_COSTS = {1.0: 0.0, 2.0: 0.8, 0.5: 1.0, 3.0: 1.8, 4.0: 2.2, 1.5: 2.2}
POWER_COSTS |= dict.fromkeys((1 / 3, 2 / 3, 0.25, 0.75, 2.5, 5.0, 6.0), 3.2) | {12.0: 3.6}
DIVISION_COST, ODD_NUMBER_COST = 0.3, 4.0
# A steeper power is more likely an exponential in disguise.
STEEPEST_POWER = 8
# Rare in laws: a function of a function, a power of one, and brackets more than two deep.
NESTING_COST, RAISING_COST, DEPTH_COST = 2.5, 1.0, 2.0
COEFFICIENT_COSTS = {1.0: 0.0, 2.0: 2.0, 0.5: 2.0, np.pi: 2.5, 2 * np.pi: 2.5}


def free(value: SupportsFloat) -> Constant:
    return Constant(float(value), True)


def column(index: int, power: float = 1.0) -> Factor:
    return Factor(COLUMN, power=Constant(float(power)), column=index)


def bracket(*terms: Term, power: float = 1.0) -> Factor:
    return Factor(BRACKET, terms, Constant(float(power)))


def power_cost(power: float) -> float:
    return POWER_COSTS.get(abs(power), ODD_NUMBER_COST) + DIVISION_COST * (power < 0)


def factor_cost(factor: Factor) -> float:
    power, is_free = factor.power
    own = ODD_NUMBER_COST * (abs(power) > STEEPEST_POWER) if is_free else power_cost(power)
    if factor.kind == COLUMN:
        return own + COLUMN_COST
    kind = BRACKET_COST if factor.kind == BRACKET else COMMON_FUNCTIONS.get(factor.kind)
    return own + (kind or FUNCTION_COST) + cost(factor.inner) + _oddity(factor)


def _oddity(factor: Factor) -> float:
    """What laws seldom have, though it lets a wrong formula mimic one in few symbols."""
    inside = [one for _, own in factor.inner for one in own if one.inner]
    deep = any(one.inner for outer in inside for _, own in outer.inner for one in own)
    is_function, has_function = factor.kind != BRACKET, any(one.kind != BRACKET for one in inside)
    raised = (is_function or has_function) and abs(factor.power.value) != 1
    return DEPTH_COST * deep + NESTING_COST * (is_function and has_function) + RAISING_COST * raised


def cost(shape: Shape) -> float:
    """The description length of everything but the free constants."""
    total = TERM_COST * (len(shape) - 1)
    for (value, is_free), factors in shape:
        total += 0.0 if is_free else COEFFICIENT_COSTS.get(abs(value), ODD_NUMBER_COST)
        total += sum(map(factor_cost, factors))
    return total


def size(shape: Shape) -> int:
    """The columns, constants and functions that a reader sees."""
    return sum(
        (coefficient.free or abs(coefficient.value) != 1 or not factors)
        + sum(
            (one.kind != BRACKET) + (one.power.free or abs(one.power.value) != 1) + size(one.inner)
            for one in factors
        )
        for coefficient, factors in shape
    )


def constants(shape: Shape) -> Iterator[Constant]:
    """In the one order that `with_constants` and a Program follow too."""
    for coefficient, factors in shape:
        yield coefficient
        for factor in factors:
            yield factor.power
            yield from constants(factor.inner)


def parameters(shape: Shape) -> int:
    return sum(one.free for one in constants(shape))


def with_constants(shape: Shape, new: Iterator[Constant]) -> Shape:
    """`shape` with the next of `new` in place of each free constant."""

    def one(old: Constant) -> Constant:
        return next(new) if old.free else old

    def factor(old: Factor) -> Factor:
        power = one(old.power)
        return Factor(old.kind, old.inner and with_constants(old.inner, new), power, old.column)

    return tuple(Term(one(term.coefficient), tuple(map(factor, term.factors))) for term in shape)


def factor_key(factor: Factor) -> str:
    power = "p" if factor.power.free else f"{factor.power.value:.4g}"
    base = f"x{factor.column}" if factor.kind == COLUMN else f"{factor.kind}({key(factor.inner)})"
    return f"{base}^{power}"


def key(shape: Shape) -> str:
    """The same for shapes that differ only in their parameters' values, or in order."""
    terms = (
        "*".join(["c" if is_free else f"{value:.4g}", *sorted(map(factor_key, factors))])
        for (value, is_free), factors in shape
    )
    return "+".join(sorted(terms))


def sums(shape: Shape, place: Place = ()) -> Iterator[tuple[Place, Shape]]:
    """`shape` itself, and every sum inside it."""
    yield place, shape
    for at, term in enumerate(shape):
        for position, factor in enumerate(term.factors):
            if factor.inner:
                yield from sums(factor.inner, (*place, (at, position)))


def all_factors(shape: Shape) -> Iterator[Factor]:
    return (factor for _, one in sums(shape) for term in one for factor in term.factors)


def swapped(items: tuple[Any, ...], at: int, *new: Any) -> tuple[Any, ...]:
    return (*items[:at], *new, *items[at + 1 :])


def edited(shape: Shape, place: Place, change: Callable[[Shape], Shape]) -> Shape:
    if not place:
        return change(shape)
    at, position = place[0]
    term = shape[at]
    factor = term.factors[position]
    factor = factor._replace(inner=edited(factor.inner, place[1:], change))
    return swapped(shape, at, term._replace(factors=swapped(term.factors, position, factor)))


def base_values(factor: Factor, columns: Sequence[Any] | np.ndarray) -> Any:
    if factor.kind == COLUMN:
        return columns[factor.column]
    inner = values(factor.inner, columns)
    return inner if factor.kind == BRACKET else FUNCTIONS[factor.kind].value(inner)


def product(factors: Sequence[Factor], columns: Sequence[Any] | np.ndarray) -> Any:
    result = np.ones_like(columns[0])
    for factor in factors:
        result = result * base_values(factor, columns) ** factor.power.value
    return result


def values(shape: Shape, columns: Sequence[Any] | np.ndarray) -> Any:
    """`columns` is `(predictors, rows)`."""
    return sum(term.coefficient.value * product(term.factors, columns) for term in shape)


def has_pole(shape: Shape, columns: np.ndarray) -> bool:
    """Whether a divisor changes sign among these rows, and so is zero somewhere between them."""
    divisors = (base_values(one, columns) for one in all_factors(shape) if one.power.value < 0)
    return any(one.min() < 0 < one.max() for one in divisors)


def fastest_wave(shape: Shape, columns: np.ndarray) -> float:
    """The most cycles that a sine or cosine goes through among these rows."""
    angles = (values(f.inner, columns) for f in all_factors(shape) if f.kind in ("sin", "cos"))
    return max(map(np.ptp, angles), default=0.0) / (2 * np.pi)
