"""How many peaks `peaks(...)` stands for: stepwise selection against the local noise.

Peaks are added while they lower χ² by more than noise would anywhere along x, and each is then
tried for removal. Real peaks never have quite the shape asked for. Where the fit shows that, a peak
must also be visible in the curvature, as a shoulder is, or it would only mend a neighbour's shape.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy import ndimage

from curvefit.data.arrays import Bools, Floats
from curvefit.errors import DataError
from curvefit.formula.fitting import Fitted, fit_formula
from curvefit.formula.language.expansion import peak_shape, with_peaks
from curvefit.formula.language.formula import Formula
from curvefit.formula.options import Options
from curvefit.formula.posing import pose
from curvefit.formula.results import Points
from curvefit.formula.solve.patterns import has_pattern, robust_spread
from curvefit.formula.solve.problem import Problem
from curvefit.formula.starts.binning import binned, can_bin
from curvefit.formula.starts.peaks import STEPS, TRIAL_STEPS, Peak, PeakFit, peak_terms
from curvefit.formula.starts.search import with_baseline
from curvefit.text import counted, listed, number

MAX_PEAKS, ROWS_PER_PEAK, MAX_ROWS = 50, 7, 10_000
# Shapes with fixed flanks would take several peaks for one whose flanks differ. So they are counted
# as the shape that lies between them. The size of each is its height.
RIGID, PLIANT = ("gaussian", "lorentzian"), "pseudo_voigt"
# A peak lowers χ² by at least this and 2 log(rows), which noise does about once in 200 spectra.
SIGNIFICANT = 10.0
# A peak that stands alone and is this many times more significant needs no trial without it.
PLAIN = 100
# Peaks that are tried past the last significant one, since two may succeed where one fails.
LOOKAHEAD = 2
# So many in a row are bumps of smoothed noise, if each is like the rest of the residuals and those
# lean to neither side.
CROWD = 6
# The noise is judged over so many rows, and counts as uneven from this many times its usual size.
NOISE_ROWS, UNEVEN = 25, 1.5
# No noise is taken to be less than this part of y's range.
LEAST_NOISE = 1e-6
# Residuals that lean this far to one side show whether there are peaks or dips.
CLEAR_SKEW = 1.0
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


def fit_peaks(formula: Formula, points: Points, options: Options) -> Fitted:
    found, guess = count_peaks(formula, points, options)
    options.check(found, points.columns)
    return fit_formula(found, points, options, guess={**guess, **options.start})


@np.errstate(all="ignore")
def count_peaks(
    formula: Formula, points: Points, options: Options
) -> tuple[Formula, dict[str, float]]:
    """`formula` with as many peaks as the data shows, from left to right, and their values."""
    if not (most := min(MAX_PEAKS, len(np.unique(points.columns["x"])) // ROWS_PER_PEAK)):
        raise DataError(f"Counting peaks needs {ROWS_PER_PEAK} values of x. Name one: 'gaussian'.")
    shape = peak_shape(formula)
    empty, slots = _slots(with_peaks(formula, most), most, points, options)
    counter, counted_in = empty, slots
    if shape in RIGID:
        counter, counted_in = _slots(with_peaks(formula, most, PLIANT), most, points, options)
    significant = _either_way(with_baseline(counter), counted_in)
    visible = _moved(_visible(significant), slots, empty.problem)
    kept = _in_place(visible)
    lost = [visible.values[peak.center] for peak in visible.peaks if peak not in kept.peaks]
    fit = _moved(kept, slots, empty.problem)
    found, notes = with_peaks(formula, len(fit.peaks)), _notes(fit, lost, significant, most)
    return replace(found, notes=(*found.notes, *notes)), fit.values


def _slots(
    formula: Formula, count: int, points: Points, options: Options
) -> tuple[PeakFit, list[Peak]]:
    """A fit of the baseline alone, and the `count` peaks that `formula` offers it."""
    problem = pose(formula, points, options).plain
    if len(problem.y) > 2 * MAX_ROWS and can_bin(problem):
        problem = binned(problem, MAX_ROWS)
    # What is fixed or bounded in a peak waits for the final fit, where its number is known.
    baseline = problem.tree.parts("+")[count:]
    rest = {name for term in baseline for name in term.names}
    fixed = {name: value for name, value in options.fix.items() if name in rest}
    bounds = {name: limits for name, limits in options.bounds.items() if name in rest}
    problem = replace(problem, fixed=fixed, bounds=bounds)
    return PeakFit(problem, baseline), peak_terms(problem)[:count]


def _moved(fit: PeakFit, slots: list[Peak], problem: Problem) -> PeakFit:
    """Its peaks in the first `slots`, from left to right. Those may have another shape."""
    ordered, values = sorted(fit.peaks, key=lambda peak: fit.values[peak.center]), dict(fit.values)
    for peak, slot in zip(ordered, slots, strict=False):
        if peak in slots:
            names = zip(slot.tree.names, peak.tree.names, strict=True)
            values |= {new: fit.values[old] for new, old in names if old in fit.values}
        else:
            values |= slot.placed(fit.values[peak.center], peak.width(fit.values))
            values[slot.size] = fit.sign * _height(fit, peak)
    return replace(fit, problem=problem, peaks=tuple(slots[: len(ordered)]), values=values)


def _notes(fit: PeakFit, lost: list[float], significant: PeakFit, most: int) -> Iterator[str]:
    if not fit.peaks:
        yield "No peak stands out from the noise, so only the baseline was fitted."
    elif len(significant.peaks) == most:
        yield "There may be more peaks than can be fitted at once. Take a part with --range."
    if lost:
        yield (
            f"Left out a bump near {listed([number(x, 4) for x in lost])}: a spike, or too weak "
            "beside the misfit of the other peaks. Try another shape, --range or --noise."
        )
    elif fit.peaks and (dropped := len(significant.peaks) - len(fit.peaks)):
        yield (
            f"Left out {counted(dropped, 'more bump')} that would only mend the baseline or a "
            "peak's shape. Try another of either, or write out the peaks that you expect."
        )
    if broad := [str(fit.peaks.index(peak) + 1) for peak in _broad(fit)]:
        yield (
            f"Far wider than the others, and perhaps background: peak {listed(broad)}. "
            "Try a baseline that can follow it, such as polynomial(3), or --range."
        )


def _either_way(empty: PeakFit, slots: list[Peak]) -> PeakFit:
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
    return _pruned(_added(fit, slots), fit.problem.weights)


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


def _pruned(fit: PeakFit, weights: Floats) -> PeakFit:
    while True:
        fit = _weighted(fit.refitted(), weights)
        count = len(fit.peaks)
        for peak in sorted(fit.peaks, key=lambda one: _strength(fit, one)):
            needed = _threshold(fit) * _inflation(fit, peak)
            if peak in _broad(fit):  # The baseline may cancel it, and all the others lean on it.
                rest = _less(fit, [peak]).refitted(3 * TRIAL_STEPS)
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
    return float((SIGNIFICANT + 2 * np.log(rows)) * (1 + 30 / rows))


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
    for result, order in ((local, slice(None)), (by_height, heights)):
        means = ndimage.uniform_filter1d((rough[order] / size) ** 2, NOISE_ROWS)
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
    return max(1.0, rows * robust_spread(ndimage.uniform_filter1d(fit.residuals, rows)) ** 2)


def _visible(fit: PeakFit) -> PeakFit:
    """Less what only mends a shape or the baseline."""
    if has_pattern(fit.problem, fit.residuals) or _has_concentric(fit):
        while hidden := [peak for peak in fit.peaks if _is_hidden(fit, peak)]:
            fit = fit.without(min(hidden, key=lambda one: _area(fit, one)))
        fit = _less(fit, [peak for peak in _broad(fit) if _is_low(fit, peak)])
    return fit


def _in_place(fit: PeakFit) -> PeakFit:
    """With equal weights a weak peak may leave its place, to serve a strong one or the baseline."""
    usual = _usual_width(fit)
    fences = {name: ends for peak in fit.peaks for name, ends in _fence(fit, peak, usual).items()}
    fit = replace(fit, problem=replace(fit.problem, bounds={**fit.problem.bounds, **fences}))
    while True:
        final = fit.refitted(3 * STEPS, settled=1e-7)
        if spikes := [peak for peak in fit.peaks if _is_spike(final, peak)]:
            fit = _less(fit, spikes)
        elif strays := [peak for peak in fit.peaks if _has_strayed(final, peak)]:
            fit = _less(fit, [min(strays, key=lambda peak: _height(fit, peak))])
        else:
            return final


def _fence(fit: PeakFit, peak: Peak, usual: float) -> dict[str, tuple[float, float]]:
    """A tall peak has none: it moves only because the noise's weights had bent it."""
    if not _is_low(fit, peak):
        return {}
    center, reach = fit.values[peak.center], STRAY * max(peak.width(fit.values), usual)
    widths = dict.fromkeys(peak.widths, (0.0, reach / peak.unit))
    left, right = np.clip([center - reach, center + reach], *fit.problem.x[[0, -1]])
    return {peak.center: (left, right), **widths}


def _has_strayed(fit: PeakFit, peak: Peak) -> bool:
    limits = fit.problem.bounds
    fenced = peak.center in limits and (
        fit.values[peak.center] in limits[peak.center]
        or any(fit.values[name] == limits[name][1] for name in peak.widths)
    )
    return fenced or not fit.values[peak.size]


def _less(fit: PeakFit, peaks: list[Peak]) -> PeakFit:
    return replace(fit, peaks=tuple(one for one in fit.peaks if one not in peaks))


def _is_spike(fit: PeakFit, peak: Peak) -> bool:
    shape = abs(fit.curve([peak.tree]))
    return len(np.unique(fit.problem.x[shape > shape.max() / 5])) < 2


def _broad(fit: PeakFit) -> list[Peak]:
    usual = _usual_width(fit)
    return [peak for peak in fit.peaks if peak.width(fit.values) > BROAD * usual]


def _usual_width(fit: PeakFit) -> float:
    """That of the taller half of the peaks."""
    taller = sorted(fit.peaks, key=lambda peak: _height(fit, peak))[len(fit.peaks) // 2 :]
    return float(np.median([peak.width(fit.values) for peak in taller] or [0]))


def _is_low(fit: PeakFit, peak: Peak) -> bool:
    return _height(fit, peak) < LOW * max(_height(fit, one) for one in fit.peaks)


def _height(fit: PeakFit, peak: Peak) -> float:
    top = np.clip([fit.values[peak.center]], *fit.problem.x[[0, -1]])
    return float(abs(fit.curve([peak.tree], top)[0]))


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
    for other in (one for one in others if curves[0].max() < FLANK_ERROR * _height(fit, one)):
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
