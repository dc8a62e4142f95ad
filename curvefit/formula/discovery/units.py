"""Dimensional analysis: what a shape assumes about the units of the columns.

A free coefficient takes whatever unit its term needs, so `a*exp(-b*x)` holds in any units.
`exp(-x)`, `x + sqrt(x)` and `y = 1/(1 + a*x)` hold only in the right ones. Some laws are so, but
more often such a formula has saved a constant by coincidence.
"""

from curvefit.formula.discovery.shapes import BRACKET, COLUMN, Factor, Shape, Term

# Description lengths, in nats. Columns often share a system of units, as in `u + v*t`. That one
# column, or y, comes in the very unit that makes a constant 1 is far less likely.
SHARED_UNITS_COST, LUCKY_UNIT_COST = 1.0, 3.0

Dimension = dict[int, float]
"""The power of each column's unit. A pure number has none."""


def units_cost(shape: Shape) -> float:
    assumed: list[Dimension] = []
    if (of_y := _of_sum(shape, assumed)) is not None:
        assumed.append(of_y)
    return sum(LUCKY_UNIT_COST if len(one) < 2 else SHARED_UNITS_COST for one in assumed)


def _of_sum(terms: Shape, assumed: list[Dimension]) -> Dimension | None:
    """None where free coefficients leave it open. `assumed` gains what must be a pure number."""
    known = [one for term in terms if (one := _of_term(term, assumed)) is not None]
    assumed.extend(ratio for one in known[1:] if (ratio := _times(one, known[0], -1)))
    return known[0] if known else None


def _of_term(term: Term, assumed: list[Dimension]) -> Dimension | None:
    whole: Dimension | None = None if term.coefficient.free else {}
    for factor in term.factors:
        base = _of_base(factor, assumed)
        whole = None if whole is None or base is None else _times(whole, base, factor.power.value)
    return whole


def _of_base(factor: Factor, assumed: list[Dimension]) -> Dimension | None:
    if factor.kind == COLUMN:
        return {factor.column: 1.0}
    inner = _of_sum(factor.inner, assumed)
    if factor.kind in (BRACKET, "abs"):
        return inner
    # Radians are the usual unit of an angle, and the unit inside a logarithm only shifts it.
    usual = factor.kind in ("sin", "cos", "log") and inner and list(inner.values()) == [1]
    if inner and not usual:
        assumed.append(inner)
    return {}


def _times(one: Dimension, other: Dimension, power: float) -> Dimension:
    powers = {at: one.get(at, 0) + power * other.get(at, 0) for at in one | other}
    return {at: value for at, value in powers.items() if abs(value) > 1e-9}
