"""Which significant peaks a person would count.

Real peaks never have quite the shape asked for. Where the fit shows that, a peak must also be
visible in the curvature, as a shoulder is, or it would only mend a neighbour's shape.
"""

from dataclasses import replace
from itertools import combinations

import numpy as np

from curvefit.data.arrays import Bools, Floats
from curvefit.formula.solve.patterns import has_pattern
from curvefit.formula.starts.peaks import STEPS, Peak, PeakFit

# Centres this close, in widths of the wider peak, make one feature.
CONCENTRIC = 0.4
# Within so many of its widths, a real peak's flanks may differ from its model by this part of it.
FLANK, FLANK_ERROR = 7, 0.05
# A peak this many times wider than most, and lower than this part of the tallest, is background.
BROAD, LOW = 8, 0.1
# Peaks whose widths differ by this factor are not two parts of one shape.
SHARPER = 5
# A peak has left its place if it moves by so many widths, or its width changes by such a factor.
STRAY = 2.5


def visible_peaks(fit: PeakFit) -> PeakFit:
    """Less what only mends a shape or the baseline."""
    if has_pattern(fit.problem, fit.residuals) or _has_concentric(fit):
        while hidden := [peak for peak in fit.peaks if _is_hidden(fit, peak)]:
            fit = fit.without(min(hidden, key=lambda one: _area(fit, one)))
        fit = fit.less([peak for peak in broad_peaks(fit) if _is_low(fit, peak)])
    return fit


def in_place(fit: PeakFit) -> PeakFit:
    """With equal weights a weak peak may leave its place, to serve a strong one or the baseline."""
    usual = _usual_width(fit)
    fences = {name: ends for peak in fit.peaks for name, ends in _fence(fit, peak, usual).items()}
    fit = replace(fit, problem=replace(fit.problem, bounds={**fit.problem.bounds, **fences}))
    while True:
        final = fit.refitted(3 * STEPS, settled=1e-7)
        if spikes := [peak for peak in fit.peaks if _is_spike(final, peak)]:
            fit = fit.less(spikes)
        elif strays := [peak for peak in fit.peaks if _has_strayed(final, peak)]:
            fit = fit.less([min(strays, key=fit.height)])
        else:
            return final


def _fence(fit: PeakFit, peak: Peak, usual: float) -> dict[str, tuple[float, float]]:
    """A tall peak has none: it moves only because the noise's weights had bent it."""
    if not _is_low(fit, peak):
        return {}
    center, reach = fit.values[peak.center], STRAY * max(peak.width(fit.values), usual)
    left, right = np.clip([center - reach, center + reach], *fit.problem.x[[0, -1]])
    return {peak.center: (left, right), **peak.width_limits(fit.values, 0.0, reach)}


def _has_strayed(fit: PeakFit, peak: Peak) -> bool:
    limits = fit.problem.bounds
    fenced = peak.center in limits and (
        fit.values[peak.center] in limits[peak.center]
        or any(abs(fit.values[name]) == np.ptp(limits[name]) for name in peak.widths)
    )
    return fenced or not fit.values[peak.size]


def _is_spike(fit: PeakFit, peak: Peak) -> bool:
    shape = abs(fit.curve([peak.tree]))
    return len(np.unique(fit.problem.x[shape > shape.max() / 5])) < 2


def broad_peaks(fit: PeakFit) -> list[Peak]:
    usual = _usual_width(fit)
    return [peak for peak in fit.peaks if peak.width(fit.values) > BROAD * usual]


def _usual_width(fit: PeakFit) -> float:
    """That of the taller half of the peaks."""
    taller = sorted(fit.peaks, key=fit.height)[len(fit.peaks) // 2 :]
    return float(np.median([peak.width(fit.values) for peak in taller] or [0]))


def _is_low(fit: PeakFit, peak: Peak) -> bool:
    return fit.height(peak) < LOW * fit.tallest


def _area(fit: PeakFit, peak: Peak) -> float:
    return float(abs(fit.curve([peak.tree]).sum()))


def _has_concentric(fit: PeakFit) -> bool:
    return any(
        abs(fit.values[one.center] - fit.values[other.center])
        < CONCENTRIC * max(one.width(fit.values), other.width(fit.values))
        for one, other in combinations(fit.peaks, 2)
    )


def _is_hidden(fit: PeakFit, peak: Peak) -> bool:
    """Whether it has no bend of its own, or could be the error in a neighbour's flank or top."""
    center, width = fit.values[peak.center], peak.width(fit.values)
    x = center + width * np.linspace(-1.2, 1.2, 121)
    # A hump is not hidden by the sharp peaks that stand on it.
    finest = 0.0 if _is_low(fit, peak) else width / SHARPER
    others = [one for one in fit.peaks if one != peak and one.width(fit.values) > finest]
    curves = fit.sign * np.array([fit.curve([one.tree], x) for one in (peak, *others)])
    for other in (one for one in others if curves[0].max() < FLANK_ERROR * fit.height(one)):
        scale = other.width(fit.values)
        beside = abs(fit.values[other.center] - center) < FLANK * scale + 2 * width
        if beside and (width > STRAY * scale or not _crests(curves.sum(axis=0)).any()):
            return True
    if width < fit.problem.gap and curves[:, len(x) // 2].argmax():
        return True
    bends = -np.diff(curves, 2)
    return not (_crests(bends.sum(axis=0)) & (bends.argmax(axis=0) == 0)[1:-1]).any()


def _crests(y: Floats) -> Bools:
    return (y[1:-1] > y[:-2]) & (y[1:-1] >= y[2:])
