"""Where the search starts: shapes that become a linear regression once y is transformed.

A product is a sum in log y, a saturation in 1/y, and a hypotenuse in y². Each regression is
weighted so that it stands for the errors in y itself.
"""

from collections.abc import Iterator

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.formula.discovery import shapes
from curvefit.formula.discovery.blocks import Blocks, Factors
from curvefit.formula.discovery.candidates import Sample
from curvefit.formula.discovery.moves import choose, realisations
from curvefit.formula.discovery.shapes import COLUMN, Factor, Shape, Term, bracket, column, free

# y is a sum to one of these powers. Zero stands for its exponential.
OUTER_POWERS = (1, -1, 0.5, -0.5, 2, 0)
MOST_TERMS, BEAM, KEPT = 4, 12, 4


def beginnings(sample: Sample, blocks: Blocks, noise: int, outer: float) -> Iterator[Shape]:
    sign = 1.0 if np.median(sample.y) >= 0 else -1.0
    y, weights = sample.y * sign, sample.weights[noise]
    if outer == 1:
        yield (Term(free(np.mean(sample.y))),)
        yield (Term(free(0)), *(Term(free(1), (column(at),)) for at in range(len(sample.x))))
        yield from _sparse_sums(sample.y, weights, sample, blocks)
        return
    # Noise may take a few small values past zero, and those carry next to no weight.
    if (y > 0).mean() < 0.7:
        return
    weights, y = weights * (y > 0), np.where(y > 0, y, y.max())
    if outer == 0:
        yield from _products(np.log(y), weights * y, sign, sample, blocks)
        if y.max() < np.pi / 2:
            yield from _angles(y, weights, sign, sample, blocks)
        found = (Factor("exp", one) for one in _sparse_sums(np.log(y), weights * y, sample, blocks))
    else:
        target = (y / y.max()) ** (1 / outer)
        sign *= y.max()
        inner = _sparse_sums(target, weights * y / target, sample, blocks)
        found = (bracket(*one, power=outer) for one in inner)
    yield from ((Term(free(sign), (factor,)),) for factor in found)


def _products(
    logs: Floats, weights: Floats, sign: float, sample: Sample, blocks: Blocks
) -> Iterator[Shape]:
    """A product of free powers of the columns: alone, and times each family's best block."""
    columns = [at for at in sample.positive if sample.x[at].all()]
    weights = weights / weights.max()
    basis = np.vstack([np.ones_like(logs), sample.logs[columns]]) * weights

    def times(factors: Factors) -> Shape:
        left = logs - np.log(np.abs(shapes.product(factors, sample.columns)))
        level, *powers = np.linalg.lstsq(basis.T, np.nan_to_num(left * weights, posinf=0))[0]
        free_powers = (
            Factor(COLUMN, (), free(p), at) for at, p in zip(columns, powers, strict=True)
        )
        return (Term(free(sign * np.exp(level)), (*free_powers, *factors)),)

    yield times(())
    left, slopes = blocks.screened(weights, basis, logs * weights)
    for block in choose(len(logs) / 2 * np.log(left) + blocks.lengths, blocks):
        yield from map(times, realisations(blocks, block, slopes[block]))
        if not blocks.logged[block]:
            yield times((Factor("exp", (Term(free(slopes[block]), blocks.factors(block)),)),))


def _angles(
    y: Floats, weights: Floats, sign: float, sample: Sample, blocks: Blocks
) -> Iterator[Shape]:
    """y may be an angle whose sine or tangent is a product."""
    for kind, side, slope in (("asin", np.sin(y), np.tan(y)), ("atan", np.tan(y), np.sin(2 * y))):
        if kind in sample.functions:
            inner = _products(np.log(side), weights * slope, 1, sample, blocks)
            yield from ((Term(free(sign), (Factor(kind, one),)),) for one in inner)


def _sparse_sums(
    target: Floats, weights: Floats, sample: Sample, blocks: Blocks
) -> Iterator[Shape]:
    """The best sums of one, two or more plain products, by a beam search that also swaps terms."""
    count = int(np.searchsorted(blocks.family, 1))
    table = np.vstack([blocks.values[:count], np.ones(len(target))]) * (weights / weights.max())
    norms = np.linalg.norm(table, axis=1) + 1e-150
    table /= norms[:, None]
    lengths, goal = np.append(blocks.lengths[:count], 0), target * weights / weights.max()

    def extended(chosen: tuple[int, ...], most: int) -> dict[tuple[int, ...], float]:
        span = np.linalg.qr(table[list(chosen)].T)[0]
        left = goal - span @ (goal @ span)
        dots = table @ np.column_stack([left, span])
        drops = dots[:, 0] ** 2 / (np.maximum(1 - (dots[:, 1:] ** 2).sum(axis=1), 0) + 1e-10)
        rss = np.maximum(left @ left - drops, 1e-12 * (goal @ goal))
        prices = len(goal) / 2 * np.log(rss) + lengths + lengths[list(chosen)].sum()
        prices[list(chosen)] = np.inf
        return {tuple(sorted((*chosen, at))): prices[at] for at in prices.argsort()[:most].tolist()}

    beam: list[tuple[int, ...]] = [()]
    for terms in range(1, min(MOST_TERMS, len(target) // 2, count) + 1):
        found = {new: price for old in beam for new, price in extended(old, BEAM).items()}
        tried = set(beam)
        for _ in range(3):
            beam = sorted(found, key=found.__getitem__)[:BEAM]
            less = {shapes.swapped(one, at) for one in beam for at in range(terms)} - tried
            tried |= less
            for old in sorted(less):
                found |= extended(old, 3)
        beam = sorted(found, key=found.__getitem__)[:BEAM]
        for chosen in beam[:KEPT]:
            coefficients = np.linalg.lstsq(table[list(chosen)].T, goal)[0] / norms[list(chosen)]
            yield tuple(
                Term(free(c / blocks.scales[at]), blocks.factors(at))
                if at < count
                else Term(free(c))
                for at, c in zip(chosen, coefficients, strict=True)
            )
        # A constant is the likeliest term, but alone it explains too little to enter the beam.
        beam += [(count,)] if terms == 1 else []
