"""Stepwise selection of peaks against the local noise.

Peaks are added while they lower χ² by more than noise would anywhere along x, and each is then
tried for removal.
"""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from curvefit.data.arrays import Floats
from curvefit.formula.peaks.visibility import broad_peaks
from curvefit.formula.solve.patterns import has_pattern, robust_spread
from curvefit.formula.starts.peaks import TRIAL_STEPS, Peak, PeakFit
from curvefit.formula.starts.search import with_baseline

# A peak lowers χ² by at least this and 2 log(rows), which noise does about once in 200 spectra.
SIGNIFICANT = 10.0
# So few independent values tell the noise so poorly that a peak must lower χ² twice as much.
FEW = 30
# Means of neighbours that vary this many times more than independent noise would are correlated.
CORRELATED = 3
# A peak that stands alone and is this many times more significant needs no trial without it.
PLAIN = 100
# Peaks that are tried past the last significant one, since two may succeed where one fails.
LOOKAHEAD = 2
# So many in a row are bumps of smoothed noise, if each is like the rest of the residuals and those
# lean to neither side.
CROWD = 6
# With next to no noise, every flaw of shape earns a peak. Among more than this, trials for removal
# are slow, so they wait until the peaks that no person would count have gone.
MOST_TRIED = 30
# The noise is judged over so many rows, and counts as uneven from this many times its usual size.
NOISE_ROWS, UNEVEN = 25, 1.5
# In a short spectrum it is judged over fewer, so that there are this many stretches.
NOISE_STRETCHES = 8
# No noise is taken to be less than this part of y's range.
LEAST_NOISE = 1e-6
# Residuals that lean this far to one side show whether there are peaks or dips.
CLEAR_SKEW = 1.0


def significant_peaks(empty: PeakFit, slots: list[Peak]) -> PeakFit:
    """Peaks or dips, whichever explain more for their number."""
    skew = _skew(empty)
    first = _selected(replace(empty, sign=-1 if skew < 0 else 1), slots)
    if not abs(skew) < CLEAR_SKEW or not first.peaks:
        return first
    second = _selected(replace(empty, sign=-first.sign), slots[: len(first.peaks) + 1])

    def cost(fit: PeakFit) -> float:
        rss = replace(fit, problem=first.problem).rss
        return rss + _threshold(fit) * len(fit.peaks) + SIGNIFICANT * (fit.sign < 0)

    return min(first, second, key=cost)


def _skew(fit: PeakFit) -> float:
    centred = fit.residuals - fit.residuals.mean()
    centred /= abs(centred).max()
    return float(np.mean(centred**3) / np.std(centred) ** 3)


def _selected(fit: PeakFit, slots: list[Peak]) -> PeakFit:
    """Its problem's weights make the residuals' noise 1."""
    added = _added(fit, slots)
    return added if is_swamped(added, slots) else pruned(added, fit.problem.weights)


def is_swamped(fit: PeakFit, slots: list[Peak]) -> bool:
    """Whether many slots are all taken, and yet the curve is missed. Such a fit is not pruned."""
    return len(fit.peaks) == len(slots) > MOST_TRIED and has_pattern(fit.problem, fit.residuals)


def _added(fit: PeakFit, slots: list[Peak]) -> PeakFit:
    weights, fits, significant, outstanding = fit.problem.weights, [], 0, 0
    for count, peak in enumerate(slots, 1):
        before = _weighted(fit, weights)
        fit = before.adding(peak)
        if (score := (before.rss - fit.rss) / _threshold(fit)) > 1:
            significant = count
            if score > min(_inflation(fit, peak), PLAIN) or fit.sign * _skew(fit) > CLEAR_SKEW / 2:
                outstanding = count
            fit = min(fit, with_baseline(fit), key=lambda one: one.rss)
        fits.append(fit)
        if count >= significant + LOOKAHEAD:
            break
        if count >= outstanding + CROWD:
            return fits[outstanding + LOOKAHEAD - 1]
    return fit


def pruned(fit: PeakFit, weights: Floats) -> PeakFit:
    while True:
        fit = _weighted(fit.refitted(), weights)
        count = len(fit.peaks)
        for peak in sorted(fit.peaks, key=lambda one: _strength(fit, one)):
            needed = _threshold(fit) * _inflation(fit, peak)
            if peak in broad_peaks(fit):
                # The baseline may cancel it, and all the others lean on it.
                rest = fit.less([peak]).refitted(3 * TRIAL_STEPS)
            elif fit.near(peak) == [peak] and _strength(fit, peak) ** 2 > PLAIN * needed:
                continue
            else:
                rest = fit.without(peak, 3 * TRIAL_STEPS)
            if rest.rss - fit.rss < needed:
                fit = rest
        if len(fit.peaks) == count:
            return fit


def _threshold(fit: PeakFit) -> float:
    """Higher for few rows, which tell the noise less well."""
    rows = len(fit.problem.y)
    return float((SIGNIFICANT + 2 * np.log(rows)) * (1 + FEW / rows))


def _strength(fit: PeakFit, peak: Peak) -> float:
    return float(np.linalg.norm(fit.problem.weights * fit.curve([peak.tree])))


def _weighted(fit: PeakFit, weights: Floats) -> PeakFit:
    """The noise is judged from second differences, which peaks not yet fitted barely touch."""
    problem = replace(fit.problem, weights=weights)
    rough = np.pad(np.diff(replace(fit, problem=problem).residuals, 2), 1, "edge") / np.sqrt(6)
    size = abs(rough).max() or 1.0
    local, by_height = np.zeros((2, len(rough)))
    # It may vary along x, and with the height of the peaks, as that of counts does.
    heights = np.argsort(abs(fit.curve([peak.tree for peak in fit.peaks])), kind="stable")
    rows = int(np.clip(len(rough) // NOISE_STRETCHES, NOISE_STRETCHES, NOISE_ROWS))
    for result, order in ((local, slice(None)), (by_height, heights)):
        means = ndimage.uniform_filter1d((rough[order] / size) ** 2, rows)
        result[order] = size * np.sqrt(means.clip(0))
    usual = max(np.median(local), LEAST_NOISE * np.ptp(weights * problem.y)) or 1.0
    local = np.maximum(local, by_height)
    noise = np.where(local > UNEVEN * usual, local, usual)
    return replace(fit, problem=replace(problem, weights=weights / noise))


def _inflation(fit: PeakFit, peak: Peak) -> float:
    """How much more the residuals vary over a peak's width than independent noise would."""
    x = fit.problem.x
    under = np.sum(abs(x - fit.values[peak.center]) < 2.5 * peak.width(fit.values))
    rows = int(np.clip(under, 1, max(1, len(x) // 15)))
    found = rows * robust_spread(ndimage.uniform_filter1d(fit.residuals, rows)) ** 2
    return found * (1 + FEW * rows / len(x)) if found > CORRELATED else max(1.0, found)
