"""A shape as a formula that a person would write, with the user's names for its columns."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.formula.discovery.shapes import (
    BRACKET,
    COLUMN,
    ONE,
    Constant,
    Factor,
    Shape,
    Term,
    all_factors,
    bracket,
    column,
    constants,
    free,
    parameters,
    with_constants,
)
from curvefit.formula.discovery.tidying import tidy, times
from curvefit.formula.language.expression import Node, constant, evaluate, join, named, negated
from curvefit.formula.language.printer import ALL_DIGITS, written
from curvefit.formula.language.recognition import without_families

# No e, which reads as Euler's number, and none that usually stands for a column.
COEFFICIENT_NAMES, POWER_NAMES = "abcdfghjk", "npq"
DIGITS = range(3, 11)
MINUS = Constant(-1.0)
HALVES = (Constant(0.5), Constant(-0.5))


@dataclass(frozen=True)
class Written:
    tree: Node
    values: dict[str, float]
    shape: Shape

    def shape_at(self, values: Mapping[str, float]) -> Shape:
        """With other values for the parameters."""
        new = {size: values[name] for name, size in self.values.items()}
        old = (value for value, is_free in constants(self.shape) if is_free)
        return with_constants(self.shape, (free(np.sign(one) * new[abs(one)]) for one in old))

    def with_numbers(self, columns: Mapping[str, Floats], tolerance: float) -> str:
        """With the fewest digits that keep the curve within `tolerance` at `columns`."""

        def curve(digits: int) -> Floats:
            numbers = {name: np.float64(f"{v:.{digits}g}") for name, v in self.values.items()}
            return evaluate(self.tree, {**columns, **numbers})

        exact = curve(ALL_DIGITS)
        close = (n for n in DIGITS if np.allclose(curve(n), exact, rtol=0, atol=tolerance))
        return written(self.tree, self.values, next(close, DIGITS[-1]))


def readable(shape: Shape) -> Shape:
    """The same curve as textbooks have it. There is always a parameter, so that it has an error."""
    if not parameters(shape):
        *others, last = shape
        shape = (*others, Term(free(last.coefficient.value), last.factors))
    if len(shape) > 1:
        shape = tuple(one for term in shape for one in _multiplied_out(term))
    return tuple(map(_readable_term, shape))


def _multiplied_out(term: Term) -> Shape:
    """`a*x*(1 - b*x) + c` is a polynomial, and reads as one."""
    brackets = [one for one in term.factors if one.kind != COLUMN]
    if [(one.kind, one.power) for one in brackets] != [(BRACKET, ONE)]:
        return (term,)
    rest = tuple(one for one in term.factors if one.kind == COLUMN)
    opened = tidy(
        tuple(Term(times(term.coefficient, c), (*rest, *own)) for c, own in brackets[0].inner)
    )
    one_column = len({one.column for one in all_factors((term,))} - {brackets[0].column}) == 1
    plain = all(one.kind == COLUMN for one in all_factors(opened))
    return opened if one_column and plain and parameters(opened) == parameters((term,)) else (term,)


def _readable_term(term: Term) -> Term:
    coefficient, factors = term.coefficient, list[Factor]()
    for factor in sorted(term.factors, key=lambda one: one.kind != COLUMN):
        factor = factor._replace(inner=tuple(map(_readable_term, factor.inner)))
        if coefficient.value < 0 and _is_difference(factor):
            # -a*(u - v) is a*(v - u).
            coefficient = times(coefficient, MINUS)
            factor = factor._replace(inner=tuple(Term(times(c, MINUS), f) for c, f in factor.inner))
        if (factor.kind, factor.power) == (BRACKET, MINUS) and (index := _divisor(factor)):
            # 1/(1 + b/x) is x/(x + b).
            top = column(*index)
            factors = [*_times_column(factors, top), _inside_times(factor, top)]
        elif coefficient.free and _is_scaled_shift(factor):
            # a*(1 + b*x)^2 is a*(x + b)^2, and a/(b*x - 1) is a/(x - b).
            (one, _), (slope, x) = factor.inner
            coefficient = free(coefficient.value * slope.value**factor.power.value)
            shift = Term(free(one.value / slope.value))
            factors.append(factor._replace(inner=(Term(ONE, x), shift)))
        else:
            factors.append(factor)
    return Term(coefficient, tuple(_under_one_root(_without_inner_fraction(factors))))


def _without_inner_fraction(factors: list[Factor]) -> list[Factor]:
    """`u*(1 - v/u)` is `u - v`."""
    for at, factor in enumerate(factors):
        index = _divisor(factor) if (factor.kind, factor.power) == (BRACKET, ONE) else None
        if index and (top := column(*index)) in factors:
            cleared = [*factors[:at], _inside_times(factor, top), *factors[at + 1 :]]
            return [one for one in cleared if one != top]
    return factors


def _under_one_root(factors: list[Factor]) -> list[Factor]:
    roots = [one for one in factors if one.power in HALVES]
    if len(roots) < 2:
        return factors
    under = Term(ONE, tuple(one._replace(power=Constant(2 * one.power.value)) for one in roots))
    return [*(one for one in factors if one not in roots), bracket(under, power=0.5)]


def _inside_times(factor: Factor, top: Factor) -> Factor:
    return factor._replace(inner=tidy(tuple(Term(c, (*rest, top)) for c, rest in factor.inner)))


def _divisor(factor: Factor) -> tuple[int, float] | None:
    """The column and power of the one divisor in a bracket such as `1 + b/x`."""
    if factor.inner[0].factors:
        return None
    below = {one for term in factor.inner for one in term.factors if one.power.value < 0}
    if len(below) == 1 and (one := below.pop()).kind == COLUMN and not one.power.free:
        return one.column, -one.power.value
    return None


def _times_column(factors: list[Factor], new: Factor) -> list[Factor]:
    same = [one for one in factors if one.column == new.column and not one.power.free]
    power = new.power.value + sum(one.power.value for one in same)
    return [one for one in factors if one not in same] + [column(new.column, power)] * bool(power)


def _is_difference(factor: Factor) -> bool:
    odd = not factor.power.free and factor.power.value % 2 == 1
    return factor.kind == BRACKET and odd and any(c.value < 0 for c, _ in factor.inner)


def _is_scaled_shift(factor: Factor) -> bool:
    if factor.kind != BRACKET or len(factor.inner) != 2 or factor.power.free:
        return False
    first, (slope, factors) = factor.inner
    is_column = [(one.kind, one.power) for one in factors] == [(COLUMN, ONE)]
    is_shift = factor.power.value % 2 == 0 or first.coefficient.value < 0 < slope.value
    return is_shift and not first.factors and slope.free and is_column


def as_formula(shape: Shape, columns: Sequence[str], taken: Collection[str] = ()) -> Written:
    """Parameters are positive, with their signs in the text. None has a name that is `taken`."""
    writer = _Writer(columns, {*columns, *taken})
    return Written(without_families(writer.sum(shape)), writer.values, shape)


class _Writer:
    def __init__(self, columns: Sequence[str], taken: set[str]) -> None:
        self._columns, self._taken = columns, taken
        self.values: dict[str, float] = {}

    def sum(self, shape: Shape) -> Node:
        """A constant to fit comes last, unless the sum would then begin with a minus."""
        terms = sorted(shape, key=lambda one: one.coefficient.free and not one.factors)
        first = next((at for at, one in enumerate(terms) if one.coefficient.value > 0), 0)
        terms.insert(0, terms.pop(first))
        return join("+", [self._term(term) for term in terms])

    def _term(self, term: Term) -> Node:
        value, is_free = term.coefficient
        above = [self._number(term.coefficient, COEFFICIENT_NAMES)] if is_free else []
        below = []
        if not is_free and abs(value) == 0.5 and term.factors:
            below = [constant(2)]
        elif not is_free and (abs(value) != 1 or not term.factors):
            above = [self._number(term.coefficient, COEFFICIENT_NAMES)]
        factors = sorted(term.factors, key=lambda one: (one.kind != COLUMN, one.column))
        above += [self._factor(one) for one in factors if one.power.value >= 0]
        below += [self._factor(one) for one in factors if one.power.value < 0]
        divisor = [Node("1/", (join("*", below),))] if below else []
        product = join("*", [*above, *divisor])
        return negated(product) if value < 0 else product

    def _factor(self, factor: Factor) -> Node:
        """Without its power's sign."""
        if factor.kind == COLUMN:
            base = named(self._columns[factor.column])
        else:
            inner = self.sum(factor.inner)
            base = inner if factor.kind == BRACKET else Node(factor.kind, (inner,))
        power, is_free = factor.power
        if not is_free and abs(power) in (0.5, 1):
            return base if abs(power) == 1 else Node("sqrt", (base,))
        return Node("^", (base, self._number(factor.power, POWER_NAMES)))

    def _number(self, number: Constant, letters: str) -> Node:
        """Without its sign."""
        size = abs(number.value)
        if number.free:
            name = next(n for n in _names(letters) if n not in {*self._taken, *self.values})
            self.values[name] = size
            return named(name)
        if size % 1 and math.isclose(3 * size, round(3 * size)):
            return join("*", [constant(round(3 * size)), Node("1/", (constant(3),))])
        if size == 2 * math.pi:
            return join("*", [constant(2), constant(math.pi)])
        return constant(size)


def _names(letters: str) -> Iterator[str]:
    yield from letters
    yield from (f"{letters[0]}{number}" for number in count(1))
