"""Where to draw: rows and frequencies, proposed from what a curve leaves unexplained."""

from functools import cached_property

import numpy as np
from scipy import fft

from curvefit.data.arrays import Floats, Ints
from curvefit.formula.solve.problem import Problem

SPECTRAL_PEAKS = 12
OVERSAMPLING = 6
FREQUENCY_ODDS = (0.45, 0.1, 0.1, 0.1, 0.05, 0.2)
# A long gap in x would otherwise make the spectrum's grid any size at all.
MIN_CELLS, CELLS_PER_ROW = 2**15, 2


class Proposal:
    """`residuals` are weighted, and in the order of the problem's rows."""

    def __init__(self, problem: Problem, residuals: Floats, rng: np.random.Generator) -> None:
        self.problem = problem
        self.rng = rng
        centred = residuals - np.median(residuals)
        self.signal = centred / (np.abs(centred).max() or 1.0)

    @classmethod
    def of_data(cls, problem: Problem, rng: np.random.Generator) -> "Proposal":
        return cls(problem, problem.weights * (problem.y - np.median(problem.y)), rng)

    @cached_property
    def prominence(self) -> Floats:
        """How far each row's neighbourhood stands out, at the width that shows it best."""
        total = np.concatenate([[0.0], np.cumsum(self.signal)])
        best = np.abs(self.signal)
        for width in (3, 9, 27, 81):
            if 8 * width < len(best):
                inner = best[width // 2 : -(width // 2)]
                np.maximum(inner, np.abs(total[width:] - total[:-width]) / width**0.5, out=inner)
        return best

    @cached_property
    def _odds(self) -> Floats:
        return np.cumsum(np.square(self.prominence**2) + 1e-30)

    def prominent_rows(self, count: int) -> Ints:
        return np.searchsorted(self._odds, self.rng.random(count) * self._odds[-1])

    def row_pairs(self, count: int) -> Ints:
        """`(count, 2)`: an anchor, often on a peak, and a row at any scale of distance from it."""
        rng, rows = self.rng, len(self.signal)
        anywhere = rng.integers(rows, size=(2, count))
        anchor = np.where(rng.random(count) < 0.5, self.prominent_rows(count), anywhere[0])
        reach = (rows ** rng.random(count)).astype(int) * rng.choice([-1, 1], count)
        near = np.where((anchor + reach < 0) | (anchor + reach >= rows), -reach, reach) + anchor
        other = np.where(rng.random(count) < 0.6, near.clip(0, rows - 1), anywhere[1])
        return np.column_stack([anchor, other])

    def frequencies(self, count: int) -> Floats:
        """Radians a unit of x: mostly near the spectrum's peaks, else of any size that x shows."""
        rng, span = self.rng, np.ptp(self.problem.x) or 1.0
        blind = np.pi / span * (span / self.problem.gap) ** rng.uniform(-0.1, 1, count)
        peaks, odds = self._spectrum
        one, other = rng.choice(peaks, (2, count), p=odds) + rng.normal(0, 0.7 / span, (2, count))
        # sin² swings twice as fast as its angle, and a product of waves shows as a pair of peaks.
        kinds = [one, one / 2, (one + other) / 2, abs(one - other) / 2, abs(one - other), blind]
        return np.choose(rng.choice(len(kinds), count, p=FREQUENCY_ODDS), kinds)

    @cached_property
    def _spectrum(self) -> tuple[Floats, Floats]:
        """The strongest frequencies and their shares. Binning x lets an FFT take uneven rows."""
        x = self.problem.x - self.problem.x[0]
        span = x[-1] or 1.0
        cell = max(self.problem.gap, span / max(MIN_CELLS, CELLS_PER_ROW * len(x)))
        trend = np.vander(x / span, 2)
        swing = self.signal - trend @ np.linalg.lstsq(trend, self.signal)[0]
        binned = np.bincount(np.rint(x / cell).astype(int), swing).astype(np.float32)
        size = fft.next_fast_len(OVERSAMPLING * len(binned), real=True)
        height = np.append(np.abs(fft.rfft(binned, size)), [0.0]) + 1e-30
        peaks = 1 + np.flatnonzero((height[1:-1] >= height[:-2]) & (height[1:-1] >= height[2:]))
        peaks = peaks[np.argsort(-height[peaks])[:SPECTRAL_PEAKS]] if len(peaks) else np.array([1])
        power = height[peaks].astype(float) ** 1.5
        return 2 * np.pi * peaks / (size * cell), power / power.sum()


def sample(size: int, *proposals: Proposal) -> Problem:
    """About `size` rows: spread all over, at random so that nothing aliases, and on the peaks."""
    problem, rng = proposals[0].problem, proposals[0].rng
    rows, spread = len(problem.y), size * 3 // 4
    if rows <= size:
        return problem
    everywhere = ((np.arange(spread) + rng.random(spread)) * rows / spread).astype(int)
    peaks = [one.prominent_rows((size - spread) // len(proposals)) for one in proposals]
    return problem.rows(np.unique(np.concatenate([[0, rows - 1], everywhere, *peaks])))
