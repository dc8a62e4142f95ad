"""What a curve's unexplained part says about where its features are, and how fast it swings."""

from functools import cached_property

import numpy as np
from scipy import fft

from curvefit.data.arrays import Floats, Ints
from curvefit.formula.problem import Problem

SPECTRAL_PEAKS = 12
OVERSAMPLING = 6
# A long gap in x would otherwise make the spectrum's grid any size at all.
MIN_CELLS, CELLS_PER_ROW = 2**15, 2


class Clues:
    """`residuals` are weighted, and in the order of the problem's rows."""

    def __init__(self, problem: Problem, residuals: Floats, rng: np.random.Generator) -> None:
        self.problem = problem
        self.rng = rng
        centred = residuals - np.median(residuals)
        self.signal = centred / (np.abs(centred).max() or 1.0)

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
        return np.cumsum(self.prominence**4 + 1e-30)

    def prominent_rows(self, count: int) -> Ints:
        return np.searchsorted(self._odds, self.rng.random(count) * self._odds[-1])

    def sample(self, size: int) -> Problem:
        """About `size` rows: spread all over, at random so that nothing aliases, and on peaks."""
        rows = len(self.signal)
        if rows <= size:
            return self.problem
        spread = size * 4 // 5
        everywhere = ((np.arange(spread) + self.rng.random(spread)) * rows / spread).astype(int)
        chosen = np.concatenate([[0, rows - 1], everywhere, self.prominent_rows(size - spread)])
        return self.problem.rows(np.unique(chosen))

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
        near = rng.choice(peaks, count, p=odds) + rng.normal(0, 0.7 / span, count)
        # sin² and |sin| swing twice as fast as their angle, and so may a strong harmonic.
        near /= rng.choice([1, 2], count, p=[0.8, 0.2])
        return np.where(rng.random(count) < 0.75, near, blind)

    @cached_property
    def _spectrum(self) -> tuple[Floats, Floats]:
        """The strongest frequencies and their shares. Binning x lets an FFT take uneven rows."""
        x = self.problem.x - self.problem.x[0]
        span = x[-1] or 1.0
        cell = max(self.problem.gap, span / max(MIN_CELLS, CELLS_PER_ROW * len(x)))
        trend = np.vander(x / span, 2)
        swing = self.signal - trend @ np.linalg.lstsq(trend, self.signal)[0]
        binned = np.bincount(np.rint(x / cell).astype(int), swing)
        size = fft.next_fast_len(OVERSAMPLING * len(binned), real=True)
        height = np.append(np.abs(fft.rfft(binned, size)), 0.0) + 1e-30
        peaks = 1 + np.flatnonzero((height[1:-1] >= height[:-2]) & (height[1:-1] >= height[2:]))
        peaks = peaks[np.argsort(-height[peaks])[:SPECTRAL_PEAKS]] if len(peaks) else np.array([1])
        return 2 * np.pi * peaks / (size * cell), height[peaks] / height[peaks].sum()
