"""Rewrites that keep a shape's curve, and leave no redundant part or constant."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from curvefit.formula.discovery.shapes import (
    BRACKET,
    COLUMN,
    ONE,
    Constant,
    Factor,
    Shape,
    Term,
    base_values,
    bracket,
    column,
    cost,
    edited,
    factor_cost,
    factor_key,
    free,
    parameters,
    sums,
    swapped,
)

ODD_FUNCTIONS = ("sin", "tanh", "atan", "asin", "erf", "sinh")
EVEN_FUNCTIONS = ("cos", "cosh", "abs")


def tidy(shape: Shape) -> Shape:
    terms: list[Term] = []
    for term in map(_tidy_term, shape):
        if term.coefficient.value == 0 and not term.coefficient.free:
            continue
        terms += _opened(term)
    merged: dict[object, Term] = {}
    for at, term in enumerate(terms):
        alone = parameters((Term(ONE, term.factors),))
        name = at if alone else tuple(map(factor_key, term.factors))
        if name in merged:
            term = Term(_plus(merged[name].coefficient, term.coefficient), term.factors)
        merged[name] = term
    return tuple(sorted(merged.values(), key=_simplest_first)) or (Term(free(0)),)


def _simplest_first(term: Term) -> tuple[float, list[str]]:
    return sum(map(factor_cost, term.factors)), list(map(factor_key, term.factors))


def _plus(one: Constant, other: Constant) -> Constant:
    return Constant(round_off(one.value + other.value), one.free or other.free)


def times(one: Constant, other: Constant) -> Constant:
    return Constant(one.value * other.value, one.free or other.free)


def round_off(value: float) -> float:
    """Thirds must add up to a whole."""
    return (
        float(round(value))
        if 0.5 < abs(value) < 99 and abs(value % 1 - 0.5) > 0.5 - 1e-13
        else value
    )


def _raised(base: Constant, power: Constant) -> Constant:
    value = float(np.float64(base.value) ** power.value)
    return Constant(value, base.free or (power.free and base.value != 1))


def _opened(term: Term) -> list[Term]:
    """A lone bracket is multiplied out, unless it is what lets its terms share a constant."""
    if [(one.kind, one.power) for one in term.factors] != [(BRACKET, ONE)]:
        return [term]
    inner = term.factors[0].inner
    if term.coefficient.free and sum(not one.coefficient.free for one in inner) > 1:
        return [term]
    return [Term(times(term.coefficient, one.coefficient), one.factors) for one in inner]


def _tidy_term(term: Term) -> Term:
    coefficient, waiting = term.coefficient, list(term.factors)
    kept: dict[object, Factor] = {}
    exponent: list[Term] = []
    while waiting:
        factor = waiting.pop()
        if factor.power == Constant(0.0):
            continue
        if factor.kind != COLUMN:
            factor = factor._replace(inner=tidy(factor.inner))
            scale, factors = _simplified(factor)
            coefficient = times(coefficient, scale)
            if len(factors) != 1 or factors[0].kind != factor.kind:
                waiting += factors
                continue
            [factor] = factors
        if factor.kind == "exp":
            exponent += [Term(times(c, factor.power), rest) for c, rest in factor.inner]
            continue
        name = len(kept) if parameters(factor.inner) else factor_key(factor._replace(power=ONE))
        if name in kept:
            factor = factor._replace(power=_plus(factor.power, kept[name].power))
        kept[name] = factor
    factors = [one for one in kept.values() if one.power != Constant(0.0)]
    if offsets := [one.coefficient for one in exponent if not one.factors]:
        coefficient = times(coefficient, free(np.exp(sum(one.value for one in offsets))))
    if exponent := [one for one in exponent if one.factors]:
        factors.append(Factor("exp", tidy(tuple(exponent))))
    return Term(coefficient, tuple(sorted(factors, key=factor_key)))


def _simplified(factor: Factor) -> tuple[Constant, list[Factor]]:
    """A factor around a tidy sum, as a number times other factors."""
    inner, power = factor.inner, factor.power
    if not any(term.factors for term in inner):
        return free(np.float64(base_values(factor, [np.float64(0)])) ** power.value), []
    whole = not power.free and power.value % 1 == 0
    if factor.kind == BRACKET and len(inner) == 1 and (whole or inner[0].coefficient.value > 0):
        [(coefficient, factors)] = inner
        raised = [one._replace(power=times(one.power, power)) for one in factors]
        return _raised(coefficient, power), raised
    if factor.kind == BRACKET and all(term.coefficient.free for term in inner):
        # Its scale is the outer coefficient's, so its first term needs no constant.
        unit = inner[0].coefficient.value if whole else abs(inner[0].coefficient.value)
        if unit:
            first = Term(Constant(inner[0].coefficient.value / unit), inner[0].factors)
            rest = (Term(free(c.value / unit), factors) for c, factors in inner[1:])
            return _raised(free(unit), power), [factor._replace(inner=(first, *rest))]
    symmetric = factor.kind in EVEN_FUNCTIONS or (factor.kind in ODD_FUNCTIONS and whole)
    if symmetric and all(term.coefficient.value < 0 for term in inner if term.factors):
        mirrored = tuple(Term(times(c, Constant(-1.0)), factors) for c, factors in inner)
        sign = (-1.0) ** power.value if factor.kind in ODD_FUNCTIONS else 1.0
        return Constant(sign), [factor._replace(inner=mirrored)]
    return ONE, [factor]


def regroupings(shape: Shape) -> Iterator[Shape]:
    """The same curve with something taken out of a sum, or into it: those that are shorter, or
    that put two coefficients side by side whose ratio looks like a plain number."""
    length = cost(shape)
    for place, terms in sums(shape):
        groups = dict.fromkeys([*combinations(range(len(terms)), 2), tuple(range(len(terms)))])
        for group in groups if len(terms) > 1 else ():
            chosen = tuple(terms[at] for at in group)
            others = tuple(term for at, term in enumerate(terms) if at not in group)
            ratio = abs(chosen[0].coefficient.value / (chosen[-1].coefficient.value or np.inf))
            plain = all(term.coefficient.free for term in chosen) and any(
                abs(ratio / one - 1) < 0.05 for one in (0.5, 1, 2)
            )
            regrouped = (*others, _factored(chosen))
            new = edited(shape, place, lambda _, regrouped=regrouped: regrouped)  # type: ignore[misc]
            if plain or cost(tidy(new)) < length - 0.01:
                yield new
        for opened in _taken_inside(terms):
            new = edited(shape, place, lambda _, opened=opened: opened)  # type: ignore[misc]
            if cost(tidy(new)) < length - 0.01:
                yield new


def _taken_inside(terms: Shape) -> Iterator[Shape]:
    """A plain bracket multiplied out, or a column put under a bracket's power."""
    for at, (coefficient, factors) in enumerate(terms):
        for position, factor in enumerate(factors):
            if factor.kind != BRACKET or factor.power.free:
                continue
            rest = swapped(factors, position)
            if factor.power == ONE:
                opened = (Term(times(coefficient, c), (*rest, *own)) for c, own in factor.inner)
                yield swapped(terms, at, *opened)
            for other, one in enumerate(rest):
                if one.kind == COLUMN and not one.power.free:
                    moved = column(one.column, one.power.value / factor.power.value)
                    inner = tuple(Term(c, (*own, moved)) for c, own in factor.inner)
                    new = swapped(rest, other, factor._replace(inner=inner))
                    yield swapped(terms, at, Term(coefficient, new))


def _factored(terms: Shape) -> Term:
    """Of each column, whichever power leaves the shortest text is put in front of a bracket."""
    outside: list[Factor] = []
    for factor in dict.fromkeys(one for term in terms for one in term.factors):
        shared = all(factor in term.factors for term in terms)
        if factor.power.free or not (shared or factor.kind == COLUMN):
            continue
        inverse = factor._replace(power=Constant(-factor.power.value))
        if factor.kind == COLUMN:
            rest = tuple(_tidy_term(Term(c, (*factors, inverse))) for c, factors in terms)
        else:
            rest = tuple(Term(c, tuple(f for f in factors if f != factor)) for c, factors in terms)
        if cost(rest) + factor_cost(column(0)) < cost(terms):
            terms, outside = rest, [*outside, factor]
    unit = terms[0].coefficient
    if not all(term.coefficient.free for term in terms) or unit.value == 0:
        return Term(ONE, (*outside, bracket(*terms)))
    rest = tuple(Term(free(c.value / unit.value), factors) for c, factors in terms[1:])
    return Term(unit, (*outside, bracket(Term(ONE, terms[0].factors), *rest)))
