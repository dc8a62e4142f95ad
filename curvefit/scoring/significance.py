"""Whether the best model's lead is more than chance.

Each pair of models gets a t test of d, the difference between their errors at each origin, as
Diebold and Mariano proposed. Neighbouring origins share targets, so the variance of the mean of d
is taken from its slowest movements alone: with c_1 ... c_m its first m cosine coefficients,

    variance = mean(c_j²) / origins,    on m degrees of freedom.

The variance between seeds is added, with Welch's degrees of freedom. The best was picked after
the fact, so Šidák's correction counts every pair of models, not only those that hold the best.
"""

from collections.abc import Mapping

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.scoring.metrics import unit_of

SIGNIFICANCE = 0.05
# With one coefficient the test would have no power at all.
FEWEST_COEFFICIENTS = 2
# Simulation: with fewer, errors that come in long spells raise the false alarms.
SPELLS_A_COEFFICIENT = 4
# Errors this close, relative to their size, differ by float32 rounding alone.
SAME_ERROR = 1e-6


def lead_p_values(
    losses: Mapping[str, Floats], horizon: int
) -> tuple[str, dict[str, float | None]]:
    """The label with the lowest mean loss, and its adjusted p-value against each other label.

    Each value is `(seeds, origins)`, in time order. An origin that is NaN for every model is
    skipped. A p-value is None where there are too few origins, or a model's loss is not finite.
    """
    scored = np.any([~np.isnan(loss).all(axis=0) for loss in losses.values()], axis=0)
    usable = {
        label: loss[:, scored].astype(np.float64)
        for label, loss in losses.items()
        if scored.any() and np.isfinite(loss[:, scored]).all()
    }
    best = min(usable, key=lambda label: usable[label].mean(), default=next(iter(losses)))
    pairs = len(usable) * (len(usable) - 1) // 2
    p_values: dict[str, float | None] = {label: None for label in losses if label != best}
    for label in usable.keys() - {best}:
        if (p := _pair_p_value(usable[label], usable[best], horizon)) is not None:
            p_values[label] = 1 - (1 - p) ** pairs
    return best, p_values


def _pair_p_value(worse: Floats, better: Floats, horizon: int) -> float | None:
    from scipy.special import stdtr

    unit = unit_of(worse.mean())
    worse, better = worse / unit, better / unit
    difference = worse.mean(axis=0) - better.mean(axis=0)
    count = _coefficient_count(difference, horizon)
    if count is None:
        return None
    if difference.mean() <= SAME_ERROR * better.mean():
        return 1.0
    parts = [(_variance_of_mean(difference, count), count)]
    parts += [(_seed_variance(one, count), len(one) - 1) for one in (worse, better) if len(one) > 1]
    variance = sum(part for part, _ in parts)
    if variance == 0:
        return 0.0
    freedom = 1 / sum((part / variance) ** 2 / degrees for part, degrees in parts)
    return float(2 * stdtr(freedom, -difference.mean() / np.sqrt(variance)))


def _coefficient_count(difference: Floats, horizon: int) -> int | None:
    """How many cosines are slow enough to see through the dependence between origins."""
    origins = len(difference)
    # The first bound is Lazarus, Lewis, Stock and Watson's; the second keeps overlap out.
    most = int(min(0.4 * origins ** (2 / 3), origins / (1.5 * horizon)))
    if most < FEWEST_COEFFICIENTS:
        return None
    spells = origins / _memory(difference)
    return int(np.clip(spells / SPELLS_A_COEFFICIENT, FEWEST_COEFFICIENTS, most))


def _memory(values: Floats) -> float:
    """Origins that are worth one independent value: the autocorrelations' sum until they die out.

    That at lag 1 alone would take a smooth wave, whose mean is well known, for a slow drift.
    """
    from scipy.fft import irfft, next_fast_len, rfft

    size = next_fast_len(2 * len(values), real=True)
    covariances = irfft(np.abs(rfft(values - values.mean(), size)) ** 2, size)[: len(values)]
    positive = covariances[: np.argmax(covariances <= 0)]
    return float(2 * positive.sum() / positive[0] - 1) if len(positive) else 1.0


def _variance_of_mean(values: Floats, count: int) -> float:
    """Of the mean along the last axis, averaged over any others."""
    from scipy.fft import dct

    slowest = dct(values, norm="ortho")[..., 1 : count + 1]
    return float(np.mean(slowest**2) / values.shape[-1])


def _seed_variance(loss: Floats, count: int) -> float:
    """What lasting differences between seeds add to the variance of the mean loss.

    Seeds also differ by passing noise, which the variance over time has already counted.
    """
    seeds = len(loss)
    passing = _variance_of_mean(loss - loss.mean(axis=0), count) * seeds / (seeds - 1)
    return max(float(loss.mean(axis=1).var(ddof=1)) - passing, 0.0) / seeds
