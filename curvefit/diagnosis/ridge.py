"""The linear baseline for plain arrays."""

from collections.abc import Callable

import numpy as np

from curvefit.data.arrays import Floats, Ints

FOLDS = 5
# For each example, on inputs of deviation 1: from next to none to more than any signal.
PENALTIES = (1e-8, 1e-5, 1e-3, 1e-2, 1e-1, 1.0, 100.0)

Rule = Callable[[Floats], Floats]


def blocks(count: int) -> Ints:
    """Each example's fold. Neighbours share one, since windows overlap."""
    return np.arange(count) * FOLDS // count


def cross_validated_ridge(x: Floats, y: Floats, folds: Ints | None = None) -> tuple[Floats, Rule]:
    """Each row of `y` as foretold without its fold, and the rule that all the rows give."""
    folds = blocks(len(x)) if folds is None else folds
    held_out = np.empty((len(PENALTIES), *y.shape))
    for fold in np.unique(folds):
        own = folds == fold
        held_out[:, own] = [rule(x[own]) for rule in _rules(x[~own], y[~own])]
    best = int(np.argmin(np.mean((held_out - y) ** 2, axis=(1, 2))))
    return held_out[best], _rules(x, y)[best]


def _rules(x: Floats, y: Floats) -> list[Rule]:
    """One for each penalty."""
    centre, level = x.mean(axis=0), y.mean(axis=0)
    centred = x - centre
    variances, axes = np.linalg.eigh(centred.T @ centred / len(x))
    projected = axes.T @ (centred.T @ (y - level)) / len(x)

    def rule(penalty: float) -> Rule:
        weights = axes @ (projected / (np.abs(variances[:, None]) + penalty))
        return lambda rows: (rows - centre) @ weights + level

    return [rule(penalty) for penalty in PENALTIES]
