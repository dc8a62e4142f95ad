"""Regression on a trend, seasons and other columns, with errors that may be autocorrelated.

The errors are white noise, an autoregression and a random walk, in unknown shares. A cosine
transform makes such errors (nearly) independent, with a variance for each frequency: their
spectrum. Generalised least squares is then weighted least squares, and the spectrum is chosen from
a fixed list by restricted maximum likelihood.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np
from scipy.fft import dct, idct

from curvefit.data.arrays import Bools, Floats, Ints
from curvefit.forecasting.chain.periods import Periods

# An autoregression's coefficient, and its order: twice over, it is smoother.
AUTOREGRESSIONS = ((0.3, 1), (0.6, 1), (0.8, 1), (0.93, 1), (0.5, 2), (0.85, 2))
# The variance of its innovations, and of a random walk's, over that of the white noise.
INNOVATIONS = (0.001, 0.01, 0.05, 0.25, 1, 4, 100)
STEPS = (0, 0.0005, 0.005, 0.03, 0.2, 1, 5, 1000)
# Frequencies are gathered into at most this many bands, which widen in proportion.
BANDS = 64
# In robust standard deviations. Rows beyond it are left out, the worst first.
OUTLIER, OUTLIER_ROUNDS = 5.0, 3
# The harmonics of a season, and of a year of days or weeks, whose detail is mostly holidays.
HARMONICS, YEARLY_HARMONICS = 24, 6
# A season is fitted once it has come round this many times.
FEWEST_CYCLES = 1.8
# Of standardised columns and values. They keep repeated columns and exact data solvable.
RIDGE, LEAST_NOISE = 1e-9, 1e-6


@dataclass(frozen=True)
class Regression:
    """The fit to the rows `used`.

    With the background integrated out, the log likelihood of the columns' coefficients b is
    `score` b - b `precision` b / 2. `coefficients` are those of the background, then the columns.
    `departures` say how far each used row lies from what the others say of it.
    """

    used: Bools
    coefficients: Floats
    precision: Floats
    score: Floats
    log_likelihood: float
    departures: Floats

    def effects(self, columns: Floats) -> Floats:
        """What the `columns` add to each row, beside their usual values."""
        own = self.coefficients[len(self.coefficients) - columns.shape[1] :]
        return (columns - np.median(columns, axis=0)) @ own


@lru_cache(maxsize=8)
def background(rows: int, periods: Periods) -> dict[float, Floats]:
    """Columns `(rows, columns)` for a slope, under 0, and for each season, under its period.

    The columns of a longer season leave out the frequencies of the shorter ones.
    """
    times, room, taken = np.arange(rows), rows // 2, [0.0]
    blocks: dict[float, Floats] = {0.0: times[:, None] / rows}
    lengths = {periods.year if abs(one - periods.year) < 1 else one for one in periods.seasons}
    for period in sorted(lengths | {periods.year} if periods.year > 50 else lengths):
        most = YEARLY_HARMONICS if period == periods.year > 50 else HARMONICS
        wanted = np.arange(1, min(period // 2, most) + 1) / period
        new = [one for one in wanted if np.abs(np.subtract(taken, one)).min() > 0.5 / rows]
        if rows >= FEWEST_CYCLES * period and (new := new[: room // 2]):
            angles = 2 * np.pi * np.outer(times, new)
            # At half a cycle a row, the sine is all zeros.
            blocks[period] = np.hstack([np.cos(angles), np.sin(angles[:, np.less(new, 0.5)])])
            taken, room = taken + new, room - 2 * len(new)
    return blocks


def regress(y: Floats, used: Bools, nuisance: Floats, columns: Floats, robust: bool) -> Regression:
    """`y` is `(rows,)` and near unit size. The mean is fitted too, and is not reported."""
    table = np.column_stack([nuisance, columns, y])
    for _ in range(OUTLIER_ROUNDS * robust):
        fit = _fitted(table, used, nuisance.shape[1])
        surprises = np.abs(fit.departures) + LEAST_NOISE
        usual = 1.48 * np.median(surprises)
        # Two holidays whose large effects differ a little are all that tells of that effect.
        surprises[surprises < np.abs(fit.effects(columns)[used]) / 2] = 0
        bar = max(OUTLIER * usual, surprises.max() / 2)
        # Where many rows are that far out, they are the series' nature.
        if not 0 < (surprises > bar).sum() <= max(len(surprises) // 20, 1):
            return fit
        used = used.copy()
        used[used] = surprises <= bar
    return _fitted(table, used, nuisance.shape[1])


def _fitted(table: Floats, used: Bools, nuisances: int) -> Regression:
    waves = dct(table[used], axis=0, norm="ortho")[1:]
    sizes = np.sqrt(np.mean(waves[:, :-1] ** 2, axis=0))
    sizes[sizes <= 1e-12 * np.abs(table[:, :-1]).max(axis=0)] = np.inf
    design, y = waves[:, :-1] / sizes, waves[:, -1]
    edges, spectra = _spectra(len(y))
    widths, chosen = np.diff(edges, append=len(y)), len(spectra) - 4
    for attempt in range(4):
        spectrum = np.repeat(spectra[chosen], widths)
        weighted = design / spectrum[:, None]
        gram = weighted.T @ design
        gram[np.diag_indices_from(gram)] += RIDGE * (1 / spectrum).sum()
        inverse = np.linalg.inv(gram)
        solution = inverse @ (y @ weighted)
        residuals = y - design @ solution
        freedom = np.add.reduceat(1 - ((weighted @ inverse) * design).sum(axis=1), edges)
        squares = np.add.reduceat(residuals**2 + LEAST_NOISE**2, edges)
        costs = np.log(spectra) @ freedom + freedom.sum() * np.log((1 / spectra) @ squares)
        if attempt == 3 or (best := int(np.argmin(costs))) == chosen:
            break
        chosen = best

    total = max(freedom.sum(), 1)
    variance = squares @ (1 / spectra[chosen]) / total
    whitened = idct(np.append(0, residuals / spectrum), norm="ortho")
    # The variance and the spectrum are estimates too, which Student's t would allow for.
    caution = variance * (1 + 14 / total)
    precision, score = _marginal(gram / caution, y @ weighted / caution, nuisances)
    own = np.where(np.isinf(sizes), 0, sizes)[nuisances:]
    return Regression(
        used,
        solution / sizes,
        precision * np.outer(own, own),
        score * own,
        float(-(np.log(spectrum).sum() + len(y) * np.log(variance)) / 2),
        whitened / np.mean(1 / spectrum) * len(y) / total,
    )


def _marginal(gram: Floats, score: Floats, nuisances: int) -> tuple[Floats, Floats]:
    explained = np.linalg.solve(gram[:nuisances, :nuisances], gram[:nuisances, nuisances:]).T
    return (
        gram[nuisances:, nuisances:] - explained @ gram[:nuisances, nuisances:],
        score[nuisances:] - explained @ score[:nuisances],
    )


@lru_cache(maxsize=64)
def _spectra(frequencies: int) -> tuple[Ints, Floats]:
    """The first frequency of each band, and each spectrum on the bands: `(spectra, bands)`."""
    edges = np.unique(np.geomspace(1, frequencies + 1, BANDS)[:-1].astype(int)) - 1
    middles = (edges + np.append(edges[1:], frequencies) + 1) / 2
    cosines = np.cos(np.pi * middles / (frequencies + 1))
    cycles = [
        size / (1 + coefficient**2 - 2 * coefficient * cosines) ** order
        for (coefficient, order), size in product(AUTOREGRESSIONS, INNOVATIONS)
    ]
    walks = [size / (2 - 2 * cosines) for size in STEPS]
    return edges, np.array([1 + cycle + walk for cycle, walk in product([*cycles, 0], walks)])
