"""Reasons not to take a discovered formula for the law."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.errors import DataError
from curvefit.formula.discovery import shapes
from curvefit.formula.discovery.candidates import Candidate, Sample
from curvefit.formula.results import Points

# A smoother whose error is below this share of the formula's does clearly better.
CLEARLY_BETTER = 0.75
LEAST_ROWS_TO_SMOOTH, MOST_ROWS_TO_SMOOTH = 20, 800
# A formula whose description is within this many nats of the best's, and whose error is within this
# factor, is as good as far as the data can tell.
RIVAL_MARGIN, RIVAL_ERROR = 6.0, 1.5
# It parts from the best where they differ by this many deviations of the noise.
APART = 3.0
MOST_RIVALS = 3


@dataclass(frozen=True)
class Parting:
    """Where `rivals` are furthest from the recommended formula. `point` is `(predictors,)`."""

    rivals: list[Candidate]
    point: Floats


def smoother_share(best: Candidate, sample: Sample) -> float:
    """The error that is left by a curve of no fixed shape, as a share of the formula's."""
    weights = sample.weights[best.noise]
    residuals = (sample.y - shapes.values(best.shape, sample.columns)) * weights
    if best.exact or len(residuals) < LEAST_ROWS_TO_SMOOTH:
        return 1.0
    if len(sample.x) > 1:
        return _thin_plate_share(sample.x.T[:MOST_ROWS_TO_SMOOTH], residuals[:MOST_ROWS_TO_SMOOTH])
    from curvefit.formula.fitting.spline import fit_spline

    try:
        spline = fit_spline(Points({"x": sample.x[0]}, sample.y, 1 / weights)).fit
    except DataError:
        return 1.0
    # Each as its error on a new point, which grows with the parameters that it spent.
    rows = len(residuals)
    own = np.sqrt(residuals @ residuals) / (rows - best.parameters)
    return float(np.sqrt(spline.rss) / max(spline.dof, 1) / own)


def _thin_plate_share(x: Floats, residuals: Floats) -> float:
    """A thin-plate spline through the residuals of four rows in five, tried on the fifth."""
    from scipy.interpolate import RBFInterpolator

    places = (x - x.mean(axis=0)) / x.std(axis=0)
    folds, shares = np.arange(len(x)) % 5, [1.0]
    for smoothing in (0.01, 1.0):
        left = residuals.copy()
        try:
            for fold in (folds == one for one in range(5)):
                spline = RBFInterpolator(places[~fold], residuals[~fold], smoothing=smoothing)
                left[fold] -= spline(places[fold])
        except np.linalg.LinAlgError:
            continue
        shares.append(float(np.linalg.norm(left) / np.linalg.norm(residuals)))
    return min(shares)


@np.errstate(all="ignore")
def parting(
    best: Candidate, others: Sequence[Candidate], sample: Sample, rng: np.random.Generator
) -> Parting | None:
    """Looks as far as half a range past the data. A positive column stays positive."""
    low, high = sample.x.min(axis=1), sample.x.max(axis=1)
    lowest = np.where(low >= 0, np.maximum(low / 2, low - (high - low) / 2), low - (high - low) / 2)
    places = rng.uniform(lowest, high + (high - low) / 2, (4000, len(low))).T
    curve = shapes.values(best.shape, places)
    weights = sample.weights[best.noise]
    noise = np.std((sample.y - shapes.values(best.shape, sample.columns)) * weights)
    noise = noise * (np.abs(curve) if best.noise else np.median(1 / weights))
    # Next to a pole any two formulas part, but nobody can measure there.
    sensible = np.abs(curve - sample.y.mean()) < 10 * np.ptp(sample.y)
    gaps: dict[Candidate, Floats] = {}
    for one in others:
        # With one more constant any formula can be made to part, so that must be nearly earned.
        margin = RIVAL_MARGIN / (3 if one.parameters > best.parameters else 1)
        looser = np.exp((one.misfit - best.misfit) / len(sample.y))
        if best.exact or one.score > best.score + margin or looser > RIVAL_ERROR:
            continue
        gap = np.abs(shapes.values(one.shape, places) - curve)
        gap = np.where(sensible & (gap < 10 * np.ptp(sample.y)), gap / noise, 0)
        is_new = all(np.abs(gap - known).max() > 1 for known in gaps.values())
        if gap.max() > APART and is_new and len(gaps) < MOST_RIVALS:
            gaps[one] = gap
    if not gaps:
        return None
    return Parting(list(gaps), places[:, np.log1p(list(gaps.values())).sum(axis=0).argmax()])
