"""The shapes that are one change away from a fitted one, the most promising first.

A block can join any sum, or multiply any term. To first order, either adds the block times a known
weight to the curve, so a linear regression foresees what each would gain: a score test.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.formula.discovery import shapes
from curvefit.formula.discovery.blocks import Blocks, Factors
from curvefit.formula.discovery.candidates import Candidate, Sample
from curvefit.formula.discovery.rounding import loosened, with_all_columns
from curvefit.formula.discovery.shapes import (
    BRACKET,
    COLUMN,
    ONE,
    Constant,
    Factor,
    Place,
    Shape,
    Term,
    bracket,
    column,
    edited,
    free,
    sums,
    swapped,
)
from curvefit.formula.discovery.tidying import tidy

STARTING_POWERS = np.array([-2, -1, -0.5, 0.5, 1, 2])
# Plain products are tried this many at a place, and each other family once.
PRODUCTS_A_PLACE = 4
# A power below this bends so little that it may stand in for a logarithm.
NEARLY_LOG = 0.3
LOOKALIKES = (("tanh", "erf", "atan", "sin"), ("asin", "sinh"))

Proposal = tuple[float, Callable[[], Iterator[Shape]]]
"""A foreseen score, and how to make the shapes that it stands for."""


def growths(parent: Candidate, sample: Sample, blocks: Blocks) -> Iterator[Shape]:
    proposals = list(_proposals(parent.shape, parent.noise, sample, blocks))
    if len(parent.shape) > 1:
        whole = (Term(free(1), (bracket(*parent.shape),)),)
        proposals += _proposals(whole, parent.noise, sample, blocks, outermost=True)
    for _, make in sorted(proposals, key=lambda one: one[0]):
        yield from make()


def _proposals(
    shape: Shape, noise: int, sample: Sample, blocks: Blocks, outermost: bool = False
) -> Iterator[Proposal]:
    program = sample.program(shape, noise)
    program.jacobian()
    basis = sample.program(loosened(shape, sample, spread=False), noise).jacobian()
    logs = sample.logs[[at for at in sample.positive if sample.x[at].all()]]
    for place, terms in sums(shape):
        compiled = program.terms[place]
        sites = [(at, one.slope * one.value) for at, one in enumerate(compiled)]
        for at, weights in sites if outermost else [(-1, compiled[0].slope), *sites]:
            weights = np.nan_to_num(weights, posinf=0, neginf=0)
            if not weights.any():
                continue
            around = basis if at < 0 else np.vstack([basis, weights, weights * logs])
            left, slopes = blocks.screened(weights, around, program.residuals)
            prices = len(sample.y) / 2 * np.log(left) + blocks.lengths
            if at < 0:
                prices[blocks.logged] = np.inf
            for block in choose(prices, blocks):
                if at < 0:
                    make = partial(_added, shape, place, blocks, block, slopes[block])
                else:
                    site = (shape, place, at, terms[at], weights)
                    make = partial(_multiplied, site, sample, blocks, block, slopes[block])
                yield prices[block], make
        if outermost:
            return


def choose(prices: Floats, blocks: Blocks) -> list[int]:
    products = prices[: np.searchsorted(blocks.family, 1)].argsort()[:PRODUCTS_A_PLACE]
    chosen = dict.fromkeys([*products.tolist(), *blocks.best_of_families(prices).tolist()])
    return [block for block in chosen if np.isfinite(prices[block])]


def _added(shape: Shape, place: Place, blocks: Blocks, block: int, slope: float) -> Iterator[Shape]:
    """It starts small, as the foreseen coefficient holds only once the others have moved too."""
    yield edited(
        shape, place, lambda terms: (*terms, Term(free(slope / 20), blocks.factors(block)))
    )


def _multiplied(
    site: tuple[Shape, Place, int, Term, Floats],
    sample: Sample,
    blocks: Blocks,
    block: int,
    slope: float,
) -> Iterator[Shape]:
    shape, place, at, term, weights = site
    for factors in realisations(blocks, block, slope):
        new = joined(term, factors, weights, sample)
        yield edited(shape, place, lambda terms, new=new: swapped(terms, at, new))  # type: ignore[misc]


def realisations(blocks: Blocks, block: int, slope: float) -> Iterator[Factors]:
    """Factors whose log is about `slope` times the block."""
    factors = blocks.factors(block)
    if blocks.logged[block]:
        power = STARTING_POWERS[np.abs(STARTING_POWERS - slope).argmin()]
        yield (factors[0]._replace(power=Constant(float(power))),)
        return
    yield factors
    yield (
        Factor(
            "exp", (Term(free(np.clip(slope, *np.array([-3, 3]) / blocks.scales[block])), factors),)
        ),
    )
    small = float(np.clip(slope, *np.array([-0.5, 0.5]) / blocks.scales[block]))
    for power in (1, -1):
        yield (bracket(Term(ONE), Term(free(small * power), factors), power=power),)


def joined(term: Term, factors: Factors, weights: Floats, sample: Sample) -> Term:
    """`term` times `factors`, with its coefficient and powers set to change it the least."""
    values, term = shapes.product(factors, sample.columns), with_all_columns(term, sample)
    if not (np.isfinite(values).all() and values.min() > 0):
        squares = (weights / np.abs(weights).max()) ** 2
        scale = (squares @ values) / (squares @ values**2)
        return Term(free(term.coefficient.value * scale), (*term.factors, *factors))
    columns = [one for one in term.factors if one.kind == COLUMN and one.power.free]
    design = np.vstack([np.ones_like(values), sample.logs[[one.column for one in columns]]])
    weights = np.abs(weights) / np.abs(weights).max()
    level, *slopes = np.linalg.lstsq((design * weights).T, np.log(values) * weights)[0]
    moved = (
        one._replace(power=free(one.power.value - s))
        for one, s in zip(columns, slopes, strict=True)
    )
    coefficient = free(term.coefficient.value * np.exp(-level))
    return Term(coefficient, (*moved, *term.factors[len(columns) :], *factors))


def variations(shape: Shape, sample: Sample) -> Iterator[Shape]:
    """Changes that no regression foresees: a part less, a constant more, another function."""
    for place, terms in sums(shape):
        for new in _varied_sum(terms, sample):
            yield edited(shape, place, lambda _, new=new: new)  # type: ignore[misc]
    yield from _wrapped(shape, sample)


def _varied_sum(terms: Shape, sample: Sample) -> Iterator[Shape]:
    if all(term.factors for term in terms):
        typical = np.median(np.abs(shapes.values(terms, sample.columns)))
        yield (*terms, Term(free(typical / 100)))
    for at, term in enumerate(terms):
        if len(terms) > 1:
            yield swapped(terms, at)
        for position, factor in enumerate(term.factors):
            if factor.kind == COLUMN and abs(factor.power.value) < NEARLY_LOG:
                yield tidy(swapped(terms, at, *_as_logarithm(term, position, sample)))
            before = shapes.product((factor,), sample.columns)
            for new in _varied_factor(factor, sample):
                after = shapes.product(new, sample.columns)
                coefficient = free(term.coefficient.value * np.median(before / after))
                varied = Term(coefficient, swapped(term.factors, position, *new))
                yield swapped(terms, at, with_all_columns(varied, sample) if not new else varied)


def _as_logarithm(term: Term, position: int, sample: Sample) -> Iterator[Term]:
    """A small power of a column is a straight line in its logarithm."""
    factor, rest = term.factors[position], swapped(term.factors, position)
    power, centre = factor.power.value, sample.logs[factor.column].mean()
    size = term.coefficient.value * np.exp(power * centre)
    yield Term(free(size * (1 - power * centre)), rest)
    yield Term(free(size * power), (*rest, Factor("log", (Term(ONE, (column(factor.column),)),))))


def _varied_factor(factor: Factor, sample: Sample) -> Iterator[Factors]:
    yield ()
    mirrored = tuple(Term(free(-c.value), factors) for c, factors in factor.inner)
    if factor.kind == COLUMN:
        x = sample.columns[factor.column]
        shift = Term(free(np.abs(x).min() / 4 + np.ptp(x) / 100))
        yield (Factor(BRACKET, (Term(ONE, (factor._replace(power=ONE),)), shift), factor.power),)
    elif factor.kind != "exp":
        for power in {factor.power.value * 2, factor.power.value / 2} & set(STARTING_POWERS):
            yield (factor._replace(power=Constant(float(power))),)
    else:
        # exp(u) is the limit of (1 + u/n)^n, and of 1/(1 + exp(-u)) and exp(u) - 1 far out.
        smallest = shapes.product((factor,), sample.columns)
        yield (bracket(Term(ONE), *mirrored, power=-1),)
        yield (
            bracket(
                Term(ONE), Term(free(smallest.max() * 3), (Factor("exp", mirrored),)), power=-1
            ),
        )
    if factor.kind in ("sinh", "cosh"):
        # Its two exponentials may have rates of their own.
        second = Term(free(1 if factor.kind == "cosh" else -1), (Factor("exp", mirrored),))
        yield (Factor(BRACKET, (Term(ONE, (Factor("exp", factor.inner),)), second), factor.power),)
    for group in LOOKALIKES:
        if factor.kind in group:
            yield from ((factor._replace(kind=kind),) for kind in group if kind != factor.kind)
    if factor.kind in ("sin", "cos") and not factor.inner[0].factors:
        yield from _without_phase(factor)


def _without_phase(factor: Factor) -> Iterator[Factors]:
    yield from ((factor._replace(kind=kind, inner=factor.inner[1:]),) for kind in ("sin", "cos"))


def _wrapped(shape: Shape, sample: Sample) -> Iterator[Shape]:
    """The whole curve inside a function that starts out nearly straight."""
    curve = shapes.values(shape, sample.columns)
    unit = 2 * float(curve[np.abs(curve).argmax()])
    if not unit:
        return
    small = tuple(Term(free(c.value / unit), factors) for c, factors in shape)
    for kind in ("tanh", "asin", "atan", "sin"):
        yield (Term(free(unit), (Factor(kind, small),)),)
    yield (Term(free(unit), (Factor("log", (Term(ONE), *small)),)),)
    yield (Term(free(unit), (Factor("exp", small),)), Term(free(-unit)))
    if (curve / unit).min() > 0:
        inverse = Term(free(1), (bracket(*small, power=-1),))
        yield (Term(free(unit), (bracket(Term(free(0.3)), inverse, power=-1),)),)
        yield (Term(free(unit), (Factor(BRACKET, small, free(1)),)),)
