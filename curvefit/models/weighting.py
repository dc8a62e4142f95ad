"""The weights of a blend: what validation shows, held back by how little it can show.

They minimise  evidence * log(error of the blend) + KL(weights, prior).  With no evidence that is
the prior, and with much it is the best blend on the validation rows.
"""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from curvefit.data.arrays import Floats, Ints

# Weights are whole tenths: finer ones would be noise, and would keep members that add nothing.
SHARES = 10


def blend_weights(misses: Floats, prior: Floats, evidence: float) -> Floats:
    """`misses` are each model's signed errors, `(models, points)`."""
    prior = prior / prior.sum()

    def cost(shares: Ints) -> float:
        weights, used = shares / SHARES, shares > 0
        surprise = weights[used] @ np.log(weights[used] / prior[used])
        return evidence * np.log(blend_error(misses, weights)) + surprise

    best = min(SHARES * np.eye(len(prior), dtype=int), key=cost)
    while (better := min([best, *_neighbours(best)], key=cost)) is not best:
        best = better
    return best / SHARES


def blend_error(misses: Floats, weights: Floats) -> float:
    return float(np.abs(weights @ misses).sum()) + np.finfo(float).tiny


def _neighbours(shares: Ints) -> Iterator[Ints]:
    """Every way to move one share."""
    one = np.eye(len(shares), dtype=int)
    for giver, taker in permutations(range(len(shares)), 2):
        if shares[giver]:
            yield shares - one[giver] + one[taker]
