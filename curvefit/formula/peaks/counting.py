"""How many peaks `peaks(...)` stands for: those that are significant, and then visible."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from curvefit.errors import DataError
from curvefit.formula.fitting.posing import pose
from curvefit.formula.fitting.single import FittedCurve, fit_formula
from curvefit.formula.language.expansion import peak_shape, with_peaks
from curvefit.formula.language.formula import Formula
from curvefit.formula.options import Options
from curvefit.formula.peaks.selection import is_swamped, pruned, significant_peaks
from curvefit.formula.peaks.visibility import broad_peaks, in_place, visible_peaks
from curvefit.formula.results import Points
from curvefit.formula.solve.problem import Problem
from curvefit.formula.starts.binning import binned, can_bin
from curvefit.formula.starts.peaks import Peak, PeakFit, peak_terms
from curvefit.formula.starts.search import with_baseline
from curvefit.text import counted, listed, number

MAX_PEAKS, ROWS_PER_PEAK, MAX_ROWS = 50, 7, 10_000
# Shapes with fixed flanks would take several peaks for one whose flanks differ. So they are counted
# as the shape that lies between them. The size of each is its height.
RIGID, PLIANT = ("gaussian", "lorentzian"), "pseudo_voigt"
# A warning gives the places of so many bumps that were left out.
NAMED = 3


def fit_peaks(formula: Formula, points: Points, options: Options) -> FittedCurve:
    found, fit = count_peaks(formula, points, options)
    options.check(found, points.columns)
    # Left free, a peak that mends the baseline grows without end.
    limits = (pair for peak in _doubtful(fit) for pair in fit.bounds(peak).items())
    bounds = {name: ends for name, ends in limits if name not in (*options.fix, *options.start)}
    options = replace(options, bounds={**bounds, **options.bounds})
    return fit_formula(found, points, options, guess={**fit.values, **options.start})


@np.errstate(all="ignore")
def count_peaks(formula: Formula, points: Points, options: Options) -> tuple[Formula, PeakFit]:
    """`formula` with as many peaks as the data shows, from left to right, and their values."""
    if not (most := min(MAX_PEAKS, len(np.unique(points.columns["x"])) // ROWS_PER_PEAK)):
        raise DataError(f"Counting peaks needs {ROWS_PER_PEAK} values of x. Name one: 'gaussian'.")
    shape = peak_shape(formula)
    empty, slots = _slots(with_peaks(formula, most), most, points, options)
    counter, counted_in = empty, slots
    if shape in RIGID:
        counter, counted_in = _slots(with_peaks(formula, most, PLIANT), most, points, options)
    significant = significant_peaks(with_baseline(counter), counted_in)
    visible = visible_peaks(significant)
    if is_swamped(significant, counted_in):
        visible = pruned(visible, counter.problem.weights)
    visible = _moved(visible, slots, empty.problem)
    kept = in_place(visible)
    tallest = sorted(visible.peaks, key=visible.height, reverse=True)
    lost = [visible.values[peak.center] for peak in tallest if peak not in kept.peaks]
    fit = _moved(kept, slots, empty.problem)
    found, notes = with_peaks(formula, len(fit.peaks)), _notes(fit, lost, significant, most)
    return replace(found, notes=(*found.notes, *notes)), fit


def _slots(
    formula: Formula, count: int, points: Points, options: Options
) -> tuple[PeakFit, list[Peak]]:
    """A fit of the baseline alone, and the `count` peaks that `formula` offers it."""
    posed = pose(formula, points, options)
    # Where a tall peak is known to be noisier, its noise must not pass for further peaks.
    problem = (
        next(posed.objective.stand_ins(posed.plain)) if options.noise != "normal" else posed.plain
    )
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
            values[slot.size] = fit.sign * fit.height(peak)
    return replace(fit, problem=problem, peaks=tuple(slots[: len(ordered)]), values=values)


def _notes(fit: PeakFit, lost: list[float], significant: PeakFit, most: int) -> Iterator[str]:
    if not fit.peaks:
        yield "No peak stands out from the noise, so only the baseline was fitted."
    elif len(significant.peaks) == most:
        yield "There may be more peaks than can be fitted at once. Take a part with --range."
    if lost:
        places = listed([number(x, 4) for x in sorted(lost[:NAMED])])
        yield (
            f"Left out {counted(len(lost), 'bump')}, the tallest near {places}: a spike, or too "
            "weak beside the misfit of other peaks. Try another shape, --range or --noise."
        )
    elif fit.peaks and (dropped := len(significant.peaks) - len(fit.peaks)):
        yield (
            f"Left out {counted(dropped, 'more bump')} that would only mend the baseline or a "
            "peak's shape. Try another of either, or write out the peaks that you expect."
        )
    doubtful = _doubtful(fit)
    if numbers := [str(at) for at, peak in enumerate(fit.peaks, 1) if peak in doubtful]:
        yield (
            f"Perhaps background, being far wider than the others or cut off by the edge: peak "
            f"{listed(numbers)}. Try a baseline such as polynomial(3), or another --range."
        )


def _doubtful(fit: PeakFit) -> set[Peak]:
    return {*broad_peaks(fit), *(peak for peak in fit.peaks if _is_cut_off(fit, peak))}


def _is_cut_off(fit: PeakFit, peak: Peak) -> bool:
    x, width = fit.problem.x, peak.width(fit.values)
    return not x[0] + width < fit.values[peak.center] < x[-1] - width
