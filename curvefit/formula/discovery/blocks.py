"""The building blocks that a shape can gain, with their values on the rows.

A block is a product of columns, or one function of such a product at one of a few scales. There are
thousands, but one matrix product tells which of them would explain the most of the residuals.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, pairwise, product
from typing import Any

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.formula.discovery import shapes
from curvefit.formula.discovery.candidates import CONSTANT_COST, Sample
from curvefit.formula.discovery.shapes import ONE, Constant, Factor, Term, bracket, column, free

Factors = tuple[Factor, ...]
# How many of the shortest products are blocks, and how many also go inside functions.
PRODUCTS, ARGUMENTS = 1500, 400
POWERS = (1, -1, 2, -2, 0.5, -0.5, 3, -3, 4, -4, 1.5, -1.5, 6, -6)
# Waves over a column's range. Half a step off still overlaps the true wave by 90%.
CYCLES = np.arange(0.5, 30, 0.5)
U = column(0)
"""Stands for the product, in a template."""


@dataclass(frozen=True)
class BlockFamily:
    """Blocks of one form. A `logged` one is positive, and enters with a power that is estimated."""

    templates: list[Factor | None]
    arguments: list[Factors]
    units: Floats
    logged: bool = False


def _u(scale: float, fixed: bool = False) -> Term:
    return Term(Constant(scale, not fixed), (U,))


def _of(kind: str, *terms: Term, power: float = 1) -> Factor:
    return Factor(kind, terms, Constant(float(power)))


def _one_plus(term: Term, power: float = 1, one: float = 1) -> Factor:
    return bracket(Term(Constant(float(one))), term, power=power)


def _exp(coefficient: Constant, scale: float) -> Term:
    return Term(coefficient, (_of("exp", _u(scale)),))


def _scaled_forms() -> Iterator[tuple[list[Any], bool]]:
    """For a product whose typical size is 1."""
    minus, scales = Constant(-1.0), (0.3, 1, 3)
    yield [_one_plus(_u(k)) for k in (0.12, 0.4, 1.2, 4)], True
    yield [_one_plus(_exp(minus, -k)) for k in scales], True
    yield [_one_plus(_exp(ONE, k), one=-1) for k in scales], True
    yield [_one_plus(_exp(free(1), k)) for k in (-3, -1, 1, 3)], True
    yield [_of("exp", _u(k)) for k in (-6, -2, -0.7, 0.5, 1.5)], False
    yield [_one_plus(_u(k), -1) for k in scales], False
    yield [_one_plus(_u(k), 0.5) for k in (0.5, 3)], False
    yield [_of("log", _u(k)) for k in (1,)], False
    yield [_of("log", Term(ONE), _u(k)) for k in (0.5, 3)], False
    yield [_of("tanh", _u(k)) for k in (0.5, 1.2, 3)], False
    for kind in ("tanh", "sinh", "cosh"):
        yield [_of(kind, _u(k)) for k in (0.7, 2)], True


def _bounded_forms() -> Iterator[tuple[list[Any], bool]]:
    """For a product whose largest size is 1."""
    yield [_one_plus(_u(-k)) for k in (0.4, 0.7, 0.9, 0.98)], True
    yield [_one_plus(_u(-k), -1) for k in (0.6, 0.9)], False
    yield [_of("asin", _u(0.9))], False


def _angle_forms() -> Iterator[tuple[list[Any], bool]]:
    """For a product that may be an angle as it stands."""
    for kind in ("sin", "cos"):
        yield [_of(kind, _u(k, True)) for k in (0.5, 1, 2, np.pi, 2 * np.pi)], False
        yield [_of(kind, _u(k, True), power=2) for k in (0.5, 1)], False
        yield [_of(kind, _u(k, True)) for k in (0.5, 1)], True
    yield from (([_of("log", _u(1, True))], logged) for logged in (False, True))


def _located_forms(x: Floats) -> Iterator[tuple[list[Any], bool]]:
    """For one column: steps, peaks, wells and waves anywhere along it, and a shifted origin."""
    low, span = float(x.min()), float(np.ptp(x))
    centres = np.quantile(x, np.linspace(0.04, 0.96, 16))
    widths = span * np.array([0.03, 0.08, 0.2])

    def square(scale: float, centre: float) -> Term:
        return Term(free(scale), (bracket(_u(1, True), Term(free(-centre)), power=2),))

    grid = list(product(centres, widths))
    steps = [(m, sign / w) for m, w in grid[::2] for sign in (1, -1) if abs(m / w) < 300]
    rises = [_exp(free(np.exp(-k * m)), k) for m, k in steps]
    shifts = [*(low - span * np.array([0.03, 0.2, 1])), *(low + span * np.array([1.03, 1.2, 2]))]
    yield [_of("exp", square(-0.5 / w**2, m)) for m, w in grid], False
    yield [_one_plus(square(w**-2, m), -1) for m, w in grid], False
    yield [_one_plus(rise, -1) for rise in rises], False
    yield [_one_plus(rise) for rise in rises], True
    yield [_of("exp", Term(free(-one.coefficient.value), one.factors)) for one in rises], False
    yield [_of("exp", _u(k / span)) for k in (-30, -10, -4, -1.5, 1.5, 4, 10)], False
    if low < 0 < low + span:
        for kind in ("sinh", "cosh"):
            yield [_of(kind, _u(k / span)) for k in (3, 6, 12)], False
    wells = [
        (m, k / span) for m in centres[::2] for k in (-12, -4, 4, 12) if abs(m * k) < 300 * span
    ]
    yield [_one_plus(_exp(free(-np.exp(-k * m)), k), 2) for m, k in wells], False
    yield [_of("abs", _u(1, True), Term(free(-m))) for m in centres], False
    origins = [
        bracket(_u(np.sign(low - m), True), Term(free(-m * np.sign(low - m)))) for m in shifts
    ]
    yield origins, True
    yield [one._replace(power=Constant(-1.0)) for one in origins], False
    waves = 2 * np.pi * CYCLES[: max(len(x) // 3, 3)] / span
    phases = np.arange(4) * np.pi / 4
    for band in (waves[:4], waves[4:]):
        yield [_of("sin", _u(float(k)), Term(free(phase))) for k in band for phase in phases], False


def _products(sample: Sample) -> list[Factors]:
    """The shortest first: of powers of the columns, and of a sum or difference with one column."""
    count = len(sample.x)
    powers = POWERS[: {1: 14, 2: 12, 3: 8, 4: 6}.get(count, 5)]
    choices = [
        [(), *((column(at, p),) for p in powers if at in sample.positive or p in (1, 2, 3, 4))]
        for at in range(count)
    ]
    found: list[Factors] = [sum(parts, ()) for parts in product(*choices)]
    for one, other in combinations(range(count), 2):
        beside = [(at, p) for at in sample.positive if at not in (one, other) for p in (1, -1)]
        for sign, power in ((-1.0, 1), (-1.0, 2), (1.0, 1)):
            pair = bracket(
                Term(ONE, (column(one),)), Term(Constant(sign), (column(other),)), power=power
            )
            found += [(pair,), *((pair, column(at, p * power)) for at, p in beside)]
    return sorted(found, key=lambda factors: shapes.cost((Term(ONE, factors),)))[1 : PRODUCTS + 1]


def _filled(factor: Factor, argument: Factors, unit: float) -> Factor:
    """A template with `argument / unit` in place of U."""
    terms = (
        Term(Constant(c.value / unit, c.free), argument)
        if factors == (U,)
        else Term(c, tuple(_filled(one, argument, unit) for one in factors))
        for c, factors in factor.inner
    )
    return factor._replace(inner=tuple(terms))


class Blocks:
    """`values` is `(blocks, rows)`, each row scaled to at most 1 in size, and `squares` its square.

    The first family is that of the plain products.
    """

    def __init__(self, sample: Sample) -> None:
        self.families: list[BlockFamily] = []
        self._parts: list[tuple[Any, ...]] = []
        self._sample = sample
        products = _products(sample)
        table = np.array([shapes.product(one, sample.columns) for one in products])
        self._lengths = {one: shapes.cost((Term(ONE, one),)) for one in products}
        self._add([None], False, products, table, np.ones(len(products)))
        arguments, table = products[:ARGUMENTS], table[:ARGUMENTS]
        for forms, units in (
            (_scaled_forms(), np.median(np.abs(table), axis=1)),
            (_bounded_forms(), np.abs(table).max(axis=1)),
        ):
            for templates, logged in forms:
                self._add(templates, logged, arguments, table, units)
        for templates, logged in _angle_forms():
            few = ARGUMENTS // 2
            self._add(templates, logged, arguments[:few], table[:few], np.ones(len(table[:few])))
        for at, x in enumerate(sample.columns):
            for templates, logged in _located_forms(x):
                self._add(templates, logged, [(column(at),)], x[None], np.ones(1))
        values, scales, lengths, family, template, argument = map(
            np.concatenate, zip(*self._parts, strict=True)
        )
        self.values, self.squares = values, values * values
        self.scales: Floats = scales
        self.lengths: Floats = lengths
        self.family: Ints = family
        self._template, self._argument = template, argument
        self.logged = np.array([one.logged for one in self.families])[family]
        self._parts.clear()

    def _add(
        self,
        templates: list[Any],
        logged: bool,
        arguments: list[Factors],
        table: Floats,
        units: Floats,
    ) -> None:
        lengths = np.array([self._lengths[one] for one in arguments])
        scaled, before = table / units[:, None], len(self._parts)
        for at, template in enumerate(templates):
            whole = (Term(ONE, (template or U,)),)
            if not self._sample.allows(whole):
                continue
            found = shapes.values(whole, [scaled])
            found = np.log(found) if logged else found
            scales = np.abs(found).max(axis=1)
            kept = np.flatnonzero(np.isfinite(scales) & (np.ptp(found, axis=1) > 1e-6 * scales))
            own = shapes.cost(whole) - shapes.COLUMN_COST + CONSTANT_COST * shapes.parameters(whole)
            values = found[kept] / scales[kept, None]
            # Values so small that their squares are subnormal would slow every product down.
            values = np.where(np.abs(values) < 1e-9, 0, values).astype(np.float32)
            labels = (np.full(len(kept), one) for one in (len(self.families), at))
            self._parts.append((values, scales[kept], lengths[kept] + own, *labels, kept))
        if len(self._parts) > before:
            self.families.append(BlockFamily(templates, arguments, units, logged))

    def factors(self, block: int) -> Factors:
        family, at = self.families[self.family[block]], self._argument[block]
        template = family.templates[self._template[block]]
        if template is None:
            return family.arguments[at]
        return (_filled(template, family.arguments[at], float(family.units[at])),)

    def screened(self, weights: Floats, basis: Floats, residuals: Floats) -> tuple[Floats, Floats]:
        """For each block times `weights`: the share of the residuals' sum of squares that would be
        left beside it and `basis`, which is `(columns, rows)`, and its coefficient there."""
        largest = np.abs(weights).max()
        span = orthonormal(basis)
        left = residuals - (span @ residuals) @ span
        norm = np.linalg.norm(left)
        directions = np.vstack([left / norm, span]) * (weights / largest)
        dots = self.values @ _single(directions).T
        whole = self.squares @ _single(weights / largest) ** 2
        # Single precision cannot tell what is left of a block that the basis all but holds.
        apart = (
            np.maximum(whole - np.einsum("ij,ij->i", dots[:, 1:], dots[:, 1:]), 0) + 3e-6 * whole
        )
        slope = dots[:, 0] / (apart + 1e-30)
        share = np.maximum(1 - slope * dots[:, 0], 1e-5) * norm**2 / (residuals @ residuals)
        return np.nan_to_num(share, nan=1.0), slope * norm / largest / self.scales

    def best_of_families(self, prices: Floats) -> Ints:
        starts = np.searchsorted(self.family, np.arange(len(self.families) + 1))
        return np.array([a + prices[a:b].argmin() for a, b in pairwise(starts) if b > a])


def _single(values: Floats) -> Any:
    return np.where(np.abs(values) > 1e-9, values, 0).astype(np.float32)


def orthonormal(basis: Floats) -> Floats:
    """Rows that span the finite rows of `basis`."""
    norms = np.linalg.norm(basis, axis=1)
    usable = np.isfinite(norms) & (norms > 0)
    _, sizes, rows = np.linalg.svd(basis[usable] / norms[usable, None], full_matrices=False)
    return rows[sizes > 1e-7]
