"""Free a shape's exponents, then round each constant that the data cannot tell from a plain one.

Rounding goes one constant at a time, the best known first, and each shifts the estimates of the
rest as their covariance says: sequential integer least squares.
"""

from collections.abc import Iterator

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.formula.discovery.candidates import Candidate, Sample
from curvefit.formula.discovery.program import Program
from curvefit.formula.discovery.shapes import (
    BRACKET,
    COEFFICIENT_COSTS,
    COLUMN,
    COLUMN_COST,
    POWER_COSTS,
    TERM_COST,
    Constant,
    Factor,
    Shape,
    Term,
    base_values,
    free,
    power_cost,
    with_constants,
)
from curvefit.formula.discovery.tidying import regroupings, tidy

POWERS = np.array([0.0, *POWER_COSTS, *(-one for one in POWER_COSTS)])
POWER_LENGTHS = np.array([-COLUMN_COST, *map(power_cost, POWERS[1:])])
COEFFICIENTS = np.array([0.0, *COEFFICIENT_COSTS, *(-one for one in COEFFICIENT_COSTS)])
COEFFICIENT_LENGTHS = np.array([-TERM_COST, *2 * list(COEFFICIENT_COSTS.values())])
# A constant further than this many standard errors from a plain number is not that number.
FURTHEST = 3.3
# A coefficient depends on the units, so it is 1 or 2 by law only if it is known this closely.
COEFFICIENT_PRECISION = 0.04
FAILURES_ALLOWED = 3

Rounding = tuple[int, float, Floats]
"""A parameter, its plain value, and the step of all parameters up to and with it."""


def loosened(shape: Shape, sample: Sample, spread: bool, anchored: bool = False) -> Shape:
    """Every coefficient and possible exponent free. With `spread`, each term is also offered the
    columns that it lacks. A bracket's first term is left alone, as it sets the bracket's scale."""
    terms = []
    for at, term in enumerate(shape):
        anchor = anchored and at == 0
        factors = [_loosened_factor(one, sample, spread, anchor) for one in term.factors]
        new = Term(term.coefficient if anchor else free(term.coefficient.value), tuple(factors))
        terms.append(with_all_columns(new, sample) if spread and factors and not anchor else new)
    return tuple(terms)


def _loosened_factor(factor: Factor, sample: Sample, spread: bool, anchor: bool) -> Factor:
    if factor.kind == COLUMN:
        can = factor.column in sample.positive and not anchor
        return factor._replace(power=free(factor.power.value)) if can else factor
    can = factor.kind != "exp" and base_values(factor, sample.columns).min() > 0
    inner = loosened(factor.inner, sample, spread, factor.kind == BRACKET)
    return Factor(factor.kind, inner, free(factor.power.value) if can else factor.power)


def with_all_columns(term: Term, sample: Sample) -> Term:
    """With a free power of every column that is positive throughout."""
    powers = {index: 0.0 for index in sample.positive if sample.x[index].all()}
    others = []
    for factor in term.factors:
        if factor.column in sample.positive:
            powers[factor.column] = powers.get(factor.column, 0) + factor.power.value
        else:
            others.append(factor)
    columns = (Factor(COLUMN, (), free(power), index) for index, power in powers.items())
    return Term(term.coefficient, (*columns, *others))


def simplified(shape: Shape, noise: int, sample: Sample) -> Candidate:
    """The best that rounding and regrouping make of `shape`."""
    best = rounded(tidy(shape), noise, sample)
    for _ in range(3):
        others = [rounded(one, noise, sample) for one in list(regroupings(best.shape))[:4]]
        better = min(others, key=lambda one: one.score, default=best)
        if not better.score < best.score - 0.01:
            break
        best = better
    return best


def rounded(shape: Shape, noise: int, sample: Sample) -> Candidate:
    program = sample.program(shape, noise).descend(12)
    best, failures, refused = sample.scored(program, noise), 0, set[int]()
    while failures < FAILURES_ALLOWED and np.isfinite(best.score):
        jacobian = program.jacobian()
        normal = jacobian @ jacobian.T
        roundings = list(_roundings(program, normal, noise, sample, refused))
        if not roundings:
            break
        for count in dict.fromkeys((len(roundings), (len(roundings) + 1) // 2, 1)):
            trial = _with_roundings(program, normal, roundings[:count], noise, sample)
            if (found := sample.scored(trial, noise)).score < best.score:
                program, best, refused = trial, found, set()
                break
        else:
            refused.add(roundings[0][0])
            failures += 1
    if (neat := tidy(best.shape)) != best.shape:
        return sample.fitted(neat, noise, steps=2)
    return best


def _roundings(
    program: Program, normal: Floats, noise: int, sample: Sample, refused: set[int]
) -> Iterator[Rounding]:
    count = len(program.theta)
    scale = np.sqrt(normal.diagonal()) + 1e-150
    if not (count and np.isfinite(normal).all()):
        return
    variance = sample.floored(program.rss, noise) / max(len(sample.y) - count, 1)
    inverse = np.linalg.inv(normal / np.outer(scale, scale) + 1e-12 * np.eye(count))
    covariance = variance * inverse / np.outer(scale, scale)
    is_power, step = np.array(program.is_power), np.zeros(count)
    saving, open_ = sample.constant_cost(program.rss, noise), np.ones(count, bool)
    open_[list(refused)] = False
    allowed = list(_plain_numbers(program.shape()))
    while open_.any():
        theta, errors = program.moved(step, normal), np.sqrt(np.abs(covariance.diagonal()))
        order = np.where(is_power, errors, 1e3 + errors / (np.abs(theta) + 1e-300))
        at = int(np.flatnonzero(open_)[order[open_].argmin()])
        open_[at] = False
        plain, lengths = (
            (POWERS, POWER_LENGTHS) if is_power[at] else (COEFFICIENTS, COEFFICIENT_LENGTHS)
        )
        distances = np.abs(plain - theta[at]) / errors[at]
        prices = np.where(distances < FURTHEST, lengths + distances**2 / 2, np.inf)
        if not is_power[at]:
            known = errors[at] < COEFFICIENT_PRECISION * abs(theta[at])
            prices[~(known & np.isin(np.abs(plain), allowed[at])) & (plain != 0)] = np.inf
            # One that only seems to vanish, since others can stand in for it, stays.
            prices[0] = np.inf if (open_ & is_power).any() or step.any() else prices[0]
        if prices.min() < saving:
            value, row = float(plain[prices.argmin()]), covariance[at]
            step = step + row * (value - theta[at]) / row[at]
            covariance = covariance - np.outer(row, row) / row[at]
            yield at, value, step


def _plain_numbers(shape: Shape, kind: str = "") -> Iterator[list[float]]:
    """For each free coefficient, the sizes that a law may give it: 2 or π only in an angle or
    between columns, and none to a phase. A free power gets an empty list, to keep the order."""
    for coefficient, factors in shape:
        if coefficient.free and kind in ("sin", "cos"):
            yield list(COEFFICIENT_COSTS) if factors else []
        elif coefficient.free:
            # A column whose power is still free may yet drop out.
            between = kind and sum(not one.power.free for one in factors) > 1
            yield list(COEFFICIENT_COSTS) if between else [1.0]
        for factor in factors:
            yield from [[]] * factor.power.free
            yield from _plain_numbers(factor.inner, factor.kind)


def _with_roundings(
    program: Program, normal: Floats, roundings: list[Rounding], noise: int, sample: Sample
) -> Program:
    """Refitted from where the covariance foresees the rest, or from where they were."""
    trials = []
    for theta in (program.moved(roundings[-1][2], normal), None):
        if theta is None:
            step = np.zeros(len(program.theta))
            for at, value, _ in roundings:
                step[at] = (value - program.theta[at]) * program.is_power[at]
            theta = program.moved(program.compensated(step, normal), normal)
        new = [free(one) for one in theta]
        for at, value, _ in roundings:
            new[at] = Constant(value)
        trials.append(sample.program(tidy(with_constants(program.shape(), iter(new))), noise))
        if trials[0].rss < 4 * program.rss:
            break
    return min(trials, key=lambda one: sample.floored(one.rss, noise)).descend(15)
