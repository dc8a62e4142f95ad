"""Start values for a sum of peaks, which are added one at a time where the residuals show one."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import fft

from curvefit.data.arrays import Floats
from curvefit.formula.language.expression import Node, evaluate, join
from curvefit.formula.language.functions import FRACTION
from curvefit.formula.solve.problem import Problem
from curvefit.formula.starts.descent import descend

Values = dict[str, float]
# Places at which a new peak is tried, and the steps that tell them apart.
CANDIDATES, TRIAL_STEPS, STEPS = 3, 4, 30
# Each width that the matched filter tries is this many times the last.
WIDTH_RATIO = 1.6
# Peaks are refitted together if they lie within so many of their joint widths, and one is at most
# so many times wider.
REACH, WIDER = 3, 8


@dataclass(frozen=True)
class Peak:
    """A term of a sum, and what each of its parameters does."""

    tree: Node
    size: str
    center: str
    widths: tuple[str, ...]
    fractions: tuple[str, ...]
    unit: float = 1.0
    """The standard deviation of a Gaussian as wide as it is at a width of 1."""
    tails: tuple[str, ...] = ()
    """The widths whose sign says to which side the peak tails."""

    def width_limits(
        self, values: Values, low: float, high: float
    ) -> dict[str, tuple[float, float]]:
        """`low` and `high` are about standard deviations. A tail keeps to its side."""
        low, high = low / self.unit, high / self.unit
        return {name: (-high, -low) if values[name] < 0 else (low, high) for name in self.widths}

    def placed(self, center: float, width: float) -> Values:
        """`width` is about a standard deviation."""
        widths = dict.fromkeys(self.widths, width / self.unit / np.sqrt(len(self.widths)))
        return {self.size: 1.0, self.center: center} | widths | dict.fromkeys(self.fractions, 0.5)

    def width(self, values: Values) -> float:
        return self.unit * float(np.hypot.reduce([values[name] for name in self.widths], initial=0))


def peak_terms(problem: Problem) -> list[Peak]:
    """The terms that are a bump in x, with a size, a centre and widths of their own."""
    terms = problem.tree.parts("+")
    uses = Counter(name for term in terms for name in term.names)
    linear = {name for name, flag in zip(problem.free, problem.linear, strict=True) if flag}
    found = []
    for term in terms:
        own = [name for name in term.names if name not in problem.columns]
        sizes, centers = ([n for n in own if n in kind] for kind in (linear, problem.locations))
        unshared = all(uses[name] == 1 and name in problem.free for name in own)
        unbounded = all(problem.bounds.get(name) in (None, term.limits.get(name)) for name in own)
        if not (
            unshared and unbounded and len(sizes) == len(centers) == len(term.names) - len(own) == 1
        ):
            continue
        fractions = tuple(name for name, limits in term.limits.items() if limits == FRACTION)
        widths = tuple(name for name in own if name not in (*sizes, *centers, *fractions))
        tails = tuple(
            n
            for n in widths
            if any(one.op == "exgauss" and one.args[2].name == n for one in term.walk())
        )
        peak = Peak(term, sizes[0], centers[0], widths, fractions, tails=tails)
        if widths and term.uses([next(iter(problem.columns))]) and _is_bump(peak, problem):
            found.append(replace(peak, unit=_unit(peak, problem)))
    return found


def _is_bump(peak: Peak, problem: Problem) -> bool:
    for width in (1e-3, 1e3):
        x = dict.fromkeys(problem.columns, width * np.array([-8, -0.2, 0, 0.2, 8]))
        values = {name: np.float64(value) for name, value in peak.placed(0.0, width).items()}
        y = evaluate(peak.tree, values | x)
        if not ((y[1:4] / y[2]).min() > 0.5 and abs(y[[0, 4]] / y[2]).max() < 0.1):
            return False
    return True


def _unit(peak: Peak, problem: Problem) -> float:
    x = np.linspace(-8, 8, 1601)
    values = {name: np.float64(value) for name, value in peak.placed(0.0, 1.0).items()}
    y = abs(evaluate(peak.tree, values | dict.fromkeys(problem.columns, x)))
    return float(np.ptp(x[y > np.nanmax(y) / 2]) / np.sqrt(8 * np.log(2)))


@dataclass(frozen=True)
class PeakFit:
    """`peaks` on a `baseline`, at `values`. `problem` gives the data, and its tree is not used.

    `sign` is 1 for peaks alone, -1 for dips alone and 0 for either.
    """

    problem: Problem
    baseline: tuple[Node, ...]
    peaks: tuple[Peak, ...] = ()
    values: Values = field(default_factory=dict)
    sign: int = 0

    @cached_property
    def residuals(self) -> Floats:
        curve = self.curve([*self.baseline, *(peak.tree for peak in self.peaks)])
        return self.problem.weights * (self.problem.y - curve)

    @property
    def rss(self) -> float:
        return float(np.nan_to_num(self.residuals @ self.residuals, nan=np.inf))

    def curve(self, terms: Sequence[Node], x: Floats | None = None) -> Floats:
        known = {**self.problem.fixed, **self.values}
        columns = self.problem.columns if x is None else dict.fromkeys(self.problem.columns, x)
        values = {name: np.float64(value) for name, value in known.items()} | dict(columns)
        zero = np.zeros(len(self.problem.y if x is None else x))
        return sum((evaluate(term, values) for term in terms), zero)

    def adding(self, peak: Peak) -> "PeakFit":
        """With one more peak: where the residuals show one, or as half of a peak near there."""
        places = list(_places(self.problem, self.residuals, self.sign))
        starts = [peak.placed(*place) for place in places]
        # Beside another peak, a tail to the left would only mend that one's flank.
        if peak.tails and all(self._distance(one, *places[0]) > REACH for one in self.peaks):
            starts.append(starts[0] | {name: -starts[0][name] for name in peak.tails})
        if self.peaks:
            old = min(self.peaks, key=lambda one: self._distance(one, places[0][0], 0.0))
            center, width = self.values[old.center], old.width(self.values)
            halves = old.placed(center - width / 2, 0.8 * width)
            starts.append(halves | peak.placed(center + width / 2, 0.8 * width))
        trials = [replace(self, peaks=(*self.peaks, peak), values=self.values | s) for s in starts]
        trials = [trial.refitted(TRIAL_STEPS, trial.near(peak)) for trial in trials]
        best = min(trials, key=lambda trial: trial.rss)
        return best.refitted(STEPS, best.near(peak))

    def without(self, peak: Peak, steps: int = STEPS) -> "PeakFit":
        near = [one for one in self.near(peak) if one != peak]
        return self.less([peak]).refitted(steps, near)

    def less(self, peaks: Sequence[Peak]) -> "PeakFit":
        """Without these, and not refitted."""
        return replace(self, peaks=tuple(one for one in self.peaks if one not in peaks))

    @cached_property
    def tallest(self) -> float:
        return max(map(self.height, self.peaks))

    def height(self, peak: Peak) -> float:
        """As far as the data reaches."""
        top = np.clip([self.values[peak.center]], *self.problem.x[[0, -1]])
        return float(abs(self.curve([peak.tree], top)[0]))

    def near(self, peak: Peak) -> list[Peak]:
        center, width = self.values[peak.center], peak.width(self.values)
        close = (one for one in self.peaks if self._distance(one, center, width) < REACH)
        return [one for one in close if width / WIDER < one.width(self.values) < width * WIDER]

    def refitted(
        self, steps: int = STEPS, peaks: Sequence[Peak] | None = None, settled: float = 1e-4
    ) -> "PeakFit":
        """The baseline and these peaks move, and the others stay."""
        peaks = self.peaks if peaks is None else peaks
        if not (terms := [*self.baseline, *(peak.tree for peak in peaks)]):
            return self
        held = self.curve([peak.tree for peak in self.peaks if peak not in peaks])
        bounds = {name: limits for peak in peaks for name, limits in self.bounds(peak).items()}
        part = replace(
            self.problem,
            tree=join("+", terms),
            y=self.problem.y - held,
            bounds={**bounds, **self.problem.bounds},
        )
        point = np.array([[self.values.get(name, 0.0) for name in part.free]])
        found = descend(part, point, steps, settled)[0][0]
        return replace(self, values=self.values | dict(zip(part.free, found.tolist(), strict=True)))

    def _distance(self, peak: Peak, center: float, width: float) -> float:
        return abs(self.values[peak.center] - center) / (peak.width(self.values) + width)

    def bounds(self, peak: Peak) -> Mapping[str, tuple[float, float]]:
        """A peak stays in sight, so that it cannot turn into a baseline or slip between rows."""
        x, span = self.problem.x, float(np.ptp(self.problem.x))
        narrowest = self.problem.gap / (5 if len(peak.widths) == 1 else 100)
        return {
            peak.size: (-np.inf if self.sign < 1 else 0, np.inf if self.sign > -1 else 0),
            peak.center: (x[0] - span / 20, x[-1] + span / 20),
            **peak.width_limits(self.values, narrowest, span / 2),
            **peak.tree.limits,
        }


def grown(fit: PeakFit, peaks: Sequence[Peak]) -> PeakFit:
    """`fit` with all of `peaks`. Each is then taken out and placed anew, while that helps."""
    for peak in peaks:
        fit = fit.adding(peak)
    fit = fit.refitted()
    for _ in peaks:
        rest, weakest = min(
            ((fit.without(peak, TRIAL_STEPS), peak) for peak in peaks), key=lambda one: one[0].rss
        )
        if not (moved := rest.adding(weakest).refitted()).rss < 0.999 * fit.rss:
            break
        fit = moved
    return fit


def _places(problem: Problem, residuals: Floats, sign: int) -> Iterator[tuple[float, float]]:
    """The centres and widths of the Gaussians that would explain the most, by a matched filter."""
    x, rows = problem.x, np.arange(len(residuals))
    widths = 0.7 * WIDTH_RATIO ** np.arange(np.log(max(len(x) / 4, 2)) / np.log(WIDTH_RATIO))
    size = fft.next_fast_len(2 * len(x), real=True)
    lags = np.minimum(np.arange(size), size - np.arange(size))
    bells = np.exp(-((lags / widths[:, None]) ** 2) / 2)

    def filtered(signal: Floats, kernels: Floats) -> Floats:
        return fft.irfft(fft.rfft(signal, size) * fft.rfft(kernels), size)[:, : len(x)]

    weights = problem.weights / problem.weights.max()
    energy = filtered(weights**2, bells**2).clip(1e-13)
    scores = filtered(weights * np.nan_to_num(residuals), bells) / np.sqrt(energy)
    scores = scores * sign if sign else abs(scores)
    for _ in range(CANDIDATES):
        scale, row = np.unravel_index(scores.argmax(), scores.shape)
        left, right = np.interp([row - widths[scale], row + widths[scale]], rows, x)
        yield float(x[row]), max(float(right - left) / 2, problem.gap / 2)
        alike = abs(np.arange(len(widths)) - scale) <= 3
        scores[np.ix_(alike, abs(rows - row) < 2.5 * widths[scale])] = -np.inf
